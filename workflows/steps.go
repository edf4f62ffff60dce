package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// heartbeatTimeout is how soon a dead worker's step moves on. A slow worker may be taken for dead,
// which is safe, since every step can run beside its own retry, and costs the step none of its attempts.
const heartbeatTimeout = 2 * time.Second

// dryRunHeartbeatTimeout is longer, since dry runs come in bursts and leave nothing half done.
const dryRunHeartbeatTimeout = 30 * time.Second

const longestBackoff = 5 * time.Second

// options bounds a step by attempts, and not by a deadline: deadlines run on while an embedded
// server is down.
func (r *run) options(step op.Step) workflow.ActivityOptions {
	attempts, longest := int32(8), 15*time.Minute
	switch step {
	case op.CollectFacts, op.DiagnoseMachine:
		attempts = 4
	case op.TakeSnapshot, op.Identify, op.PlanJoin:
		attempts = 6
	case op.PlanRecovery, op.RebuildData:
		longest = 12 * time.Hour // a whole database may cross a slow link
	case op.AwaitVote, op.AwaitReady:
		longest += r.job.Request.JoinWait()
	case op.Backup, op.PrepareHost, op.Repoint, op.StopSurvivors, op.ReplaceData:
		longest = time.Hour
	case op.Drain, op.DeleteMachine, op.ReleaseMachine:
		longest += r.job.Request.DrainWait()
	case op.Undo, op.UndoJoin, op.UndoRecovery:
		attempts = cmp.Or(r.undoAttempts, 12)
	case op.Cleanup, op.FinishJoin, op.ResetClaim:
		attempts = 12
	case op.StartMembers:
		attempts, longest = 12, time.Hour
	}
	heartbeat := heartbeatTimeout
	if r.job.Request.DryRun {
		heartbeat = dryRunHeartbeatTimeout
	}
	return workflow.ActivityOptions{
		Summary:             r.shown().Step(step),
		StartToCloseTimeout: longest,
		HeartbeatTimeout:    heartbeat,
		// An undo must not begin while the step that it undoes still runs.
		WaitForCancellation: true,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval: 100 * time.Millisecond, MaximumInterval: longestBackoff,
			MaximumAttempts: attempts + op.SpareAttempts,
		},
	}
}

// execute runs one activity, and keeps the status current.
func (r *run) execute(ctx workflow.Context, step op.Step, output any, input ...any) *Refusal {
	index := r.beginStep(ctx, step)
	configured := workflow.WithActivityOptions(ctx, r.options(step))
	err := workflow.ExecuteActivity(configured, string(step), input...).Get(ctx, output)
	if failure.IsStarved(err) {
		configured = workflow.WithHeartbeatTimeout(configured, op.PatientHeartbeat)
		err = workflow.ExecuteActivity(configured, string(step), input...).Get(ctx, output)
	}
	refusal := r.refusalOf(ctx, step, err)
	r.endStep(ctx, index, refusal)
	return refusal
}

func (r *run) refusalOf(ctx workflow.Context, step op.Step, err error) *Refusal {
	if err == nil {
		return nil
	}
	if result, refused := failure.Result(err); refused {
		return result.Refusal
	}
	// A cancelled step is not retried, so one whose worker has died ends in a time-out.
	if temporal.IsCanceledError(err) || ctx.Err() != nil {
		return r.cancelled()
	}
	attempts := int(r.options(step).RetryPolicy.MaximumAttempts)
	facts := reason.StepFailed{Subject: r.subject(), Step: step, Attempts: attempts - op.SpareAttempts, Error: err.Error()}
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		facts.Error = failed.Message()
	} else if temporal.IsTimeoutError(err) {
		facts.Error, facts.WorkerLost, facts.Attempts = "", true, attempts
	}
	return r.refuse(facts)
}

func (r *run) cancelled() *Refusal { return r.refuse(reason.RunCancelled{Subject: r.subject()}) }

func (r *run) subject() claims.Subject {
	if r.status.Result.Plan == nil {
		return r.job.Request.Subject()
	}
	return r.job.Plan.Subject
}

// stage is a part of a plan that has yet to run.
type stage func() *Refusal

// inOrder runs stages until one refuses, or the run is cancelled.
func (r *run) inOrder(ctx workflow.Context, stages ...stage) *Refusal {
	for _, next := range stages {
		if ctx.Err() != nil {
			return r.cancelled()
		}
		if refusal := next(); refusal != nil {
			return refusal
		}
	}
	return nil
}

// step is the stage of one activity, if the plan needs it.
func (r *run) step(ctx workflow.Context, step op.Step) stage {
	return func() *Refusal {
		if !r.job.Plan.Needs(step) {
			return nil
		}
		_, refusal := r.change(ctx, step, r.job)
		return refusal
	}
}

// together is the stage of activities that run side by side. The first to refuse cancels the rest.
func (r *run) together(ctx workflow.Context, steps ...op.Step) stage {
	return func() (first *Refusal) {
		shared, cancel := workflow.WithCancel(ctx)
		defer cancel()
		running := len(steps)
		for _, step := range steps {
			workflow.Go(shared, func(ctx workflow.Context) {
				if refusal := r.step(ctx, step)(); refusal != nil {
					first = cmp.Or(first, refusal)
					cancel()
				}
				if running--; running > 0 && r.job.Plan.Needs(step) {
					r.publish(ctx)
				}
			})
		}
		steady, _ := workflow.NewDisconnectedContext(ctx)
		_ = workflow.Await(steady, func() bool { return running == 0 }) // a disconnected wait cannot fail
		return first
	}
}
