package protocol_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// run takes a plan's steps as workflows.RemoveController does, and retries as Temporal does.
type run struct {
	world *world
	job   op.Job
	// current is the attempt that a cancellation reaches. There is none from the leave on.
	current               *process
	cancelled, terminated bool
	steps                 int
	// lockedOut is what it gets in the place of an API server, as with a bad kubeconfig.
	lockedOut error
	// successor is the machine that must vote before a healthy controller goes.
	successor *machine
	afterJoin raft.Membership

	// ended is the outcome, the standing that an undo found, or one of the endings below.
	ended string
	cause *op.Refusal
}

const (
	refused    = "refused before the claim"
	terminated = "terminated"
)

// writer words what leaves a step, as an activity does.
var writer = explain.Writer{Cluster: "model"}

func (w *world) newRun(request op.Request) *run {
	name := string(rune('A' + len(w.runs)))
	r := &run{world: w, job: op.Job{Request: request, Holder: claims.Holder{Workflow: name, Run: name}}}
	w.runs = append(w.runs, r)
	w.log("%s starts: %s", name, writer.RemoveCommand(request))
	return r
}

func (w *world) start(request op.Request) *run {
	r := w.newRun(request)
	go func() {
		ended := r.remove()
		for ended == string(op.Undone) && r.cause.Code == codes.MembershipChanged &&
			request.Replan && r.job.Holder.Round < 3 {
			r.job.Request.MemberID = r.job.Plan.Subject.MemberID
			r.job.Holder.Round++
			ended = r.remove()
		}
		if r.ended = ended; r.terminated {
			r.ended = terminated
		}
		w.log("%s ends: %s (%v)", r.job.Holder.Run, r.ended, r.cause)
		w.checkEnding(r)
	}()
	return r
}

type activity func(removal.Removal, context.Context) (op.Report, error)

func (r *run) remove() string {
	if r.cause = r.plan(); r.cause != nil {
		return refused
	}
	return r.carryOut()
}

func (r *run) carryOut() string {
	plan := r.job.Plan
	if plan.Idle {
		return string(op.AlreadyRemoved)
	}
	cordon := func(r removal.Removal, ctx context.Context) (op.Report, error) {
		_, err := r.Drain(ctx, nil, func(nodedrain.Progress) {})
		return op.Report{}, err
	}
	// The model has neither backups nor Machines.
	modelled := map[op.Step]activity{
		op.TakeClaim: removal.Removal.Claim,
		op.Drain:     cordon,
		op.HandOver:  removal.Removal.HandOver,
		op.StopHost:  removal.Removal.StopAndCheck,
		op.EtcdLeave: removal.Removal.Leave,
	}
	for _, step := range op.UpToLeave {
		if r.cancelled {
			r.cause = &op.Refusal{Code: codes.Cancelled, Message: "cancelled"}
		} else if step == op.Repoint {
			r.cause = r.repoint()
		} else if do := modelled[step]; do != nil && plan.Needs(step) {
			_, r.cause = r.execute(step, do)
		}
		if r.cause != nil {
			if ended := r.undo(step == op.EtcdLeave && plan.Needs(step)); ended != "" {
				return ended
			}
			break
		}
	}
	return r.cleanUp()
}

func (r *run) plan() *op.Refusal { return r.planWith(identify.Plan) }

func (r *run) planWith(decide func(observed.Findings) (op.Plan, *reason.Reason)) *op.Refusal {
	var plan op.Plan
	request := r.job.Request
	_, refusal := r.execute(op.Identify, func(on removal.Removal, ctx context.Context) (op.Report, error) {
		p := on.Cluster.Members.(*process)
		findings, err := p.look(ctx, request)
		if err == nil && len(findings.Stranded()) > 0 {
			if _, err = p.recovery().Revive(ctx, findings); err == nil {
				findings, err = p.look(ctx, request)
			}
		}
		if err != nil {
			return op.Report{}, err
		}
		made, refusal := decide(findings)
		if refusal != nil {
			return op.Report{}, refusal
		}
		if p == r.current {
			plan = r.world.withEdits(made, request)
		}
		return op.Report{}, nil
	})
	if refusal == nil {
		r.job.Plan, r.job.Done = plan, op.Done{}
	}
	return refusal
}

// undo returns nothing if the member has left after all.
func (r *run) undo(mayHaveSent bool) string {
	for leaves := 1; ; leaves++ {
		report, failed := r.conclude(op.Undo, removal.Removal.Undo)
		switch {
		case report.Standing == op.HasLeft:
			return ""
		case report.Left != nil:
			return string(codes.UndoFailed)
		case report.Standing == op.TakenOver, report.Standing == op.Undone:
			return string(report.Standing)
		case failed != nil && !mayHaveSent:
			return string(codes.UndoFailed)
		case failed != nil, leaves == 3:
			return string(codes.LeaveUnknown)
		}
		mayHaveSent = true
		if _, r.cause = r.execute(op.EtcdLeave, removal.Removal.Leave); r.cause == nil {
			return ""
		}
	}
}

// conclude executes a step that is told which attempt is its last.
func (r *run) conclude(
	step op.Step, do func(removal.Removal, context.Context, bool) (op.Report, error),
) (op.Report, *op.Refusal) {
	first := r.steps
	return r.execute(step, func(on removal.Removal, ctx context.Context) (op.Report, error) {
		return do(on, ctx, r.steps-first == attempts(step))
	})
}

func (r *run) cleanUp() string {
	var sansLeft *op.Refusal
	if r.job.Plan.Needs(op.UpdateSANs) {
		_, sansLeft = r.conclude(op.UpdateSANs, removal.Removal.UpdateSANs)
	}
	report, failed := r.conclude(op.Cleanup, removal.Removal.Cleanup)
	if r.cause = failed; failed == nil {
		r.cause = cmp.Or(report.Left, sansLeft)
	}
	if failed != nil && failed.Code == codes.Busy && r.job.Plan.Goal != op.RemoveMember {
		return string(op.TakenOver)
	}
	if r.cause != nil {
		return string(codes.WorkLeft)
	}
	return string(op.Removed)
}

func attempts(step op.Step) int {
	if step.Undoes() || step == op.Cleanup || step == op.FinishJoin {
		return 12
	}
	return 8
}

// execute tries a step until it succeeds, refuses, or runs out of attempts.
func (r *run) execute(step op.Step, do activity) (op.Report, *op.Refusal) {
	steady := slices.Contains([]op.Step{
		op.Repoint, op.EtcdLeave, op.Undo, op.UpdateSANs, op.Cleanup, op.UndoJoin, op.FinishJoin, op.FreeClaim,
	}, step)
	var err error
	for attempt := range attempts(step) {
		if r.terminated || r.cancelled && !steady {
			return op.Report{}, &op.Refusal{Code: codes.Cancelled, Message: "cancelled"}
		}
		r.steps++
		var report op.Report
		job := r.job
		p, ended := r.world.spawn(fmt.Sprintf("%s/%d %s", job.Holder.Run, r.steps, step), r, func(p *process) (err error) {
			p.job = job
			report, err = do(removal.Removal{Cluster: p.seams(), Job: job, Retry: attempt > 0}, p.ctx)
			return err
		})
		if !steady {
			r.current = p
		}
		select {
		case err = <-ended:
		case <-p.lost:
			err = errors.New("its worker stopped answering")
		}
		r.current = nil
		if err == nil {
			r.job.Done = r.job.With(step, report)
			return writer.Report(report), nil
		}
		r.world.log("%s failed: %v", p.name, err)
		if refusal, final := errors.AsType[*reason.Reason](err); final {
			return op.Report{}, writer.Refusal(refusal)
		}
		// No two runs wake in the same instant, which keeps a seed repeatable.
		r.world.sleep(min(100*time.Millisecond<<attempt, 5*time.Second) + time.Duration(job.Holder.Run[0]))
	}
	return op.Report{}, &op.Refusal{Code: codes.Failed, Message: fmt.Sprintf("%s: %v", step, err)}
}

func (p *process) recovery() removal.Recovery {
	return removal.Recovery{Cluster: p.seams(), Look: p.look, Name: "model", AbandonJoin: p.abandonJoin}
}

// restore and unlock are the operator's commands. Each returns where its end is told.
func (w *world) restore(host string) <-chan error {
	return w.command("restore "+host, func(p *process) error {
		_, err := p.recovery().Restore(p.ctx, op.Request{Cluster: "model", Host: host})
		return err
	})
}

func (w *world) unlock(force bool) <-chan error {
	w.forced = w.forced || force
	return w.command(fmt.Sprintf("unlock (force: %t)", force), func(p *process) error {
		_, err := p.recovery().Unlock(p.ctx, force, func(holder claims.Holder) (runs, known bool) {
			for _, r := range w.runs {
				runs = runs || r.job.Holder.Run == holder.Run && r.ended == ""
			}
			return runs, true
		})
		return err
	})
}

func (w *world) command(name string, work func(*process) error) <-chan error {
	w.commands++
	_, ended := w.spawn(fmt.Sprintf("operator/%d %s", w.commands, name), nil, func(p *process) error {
		err := work(p)
		w.log("%s ends: %v", p.name, err)
		return err
	})
	return ended
}
