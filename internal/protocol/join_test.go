package protocol_test

import (
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol/join"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// joins is what the promises of a join are judged by.
type joins struct {
	blank *machine
	// addsItself means that the distribution adds and promotes its learner, as kubeadm does.
	addsItself bool
	// made holds the members that joins have added, and stay those whose hosts were told that they stay.
	made, stay map[raft.ID]bool
}

// expectJoins adds a blank machine, and returns it.
func (w *world) expectJoins() *machine {
	w.joins = joins{blank: w.addBlank(), addsItself: w.chance(0.4), made: map[raft.ID]bool{}, stay: map[raft.ID]bool{}}
	return w.blank
}

func (w *world) joinRequest(old *machine) op.Request {
	request := op.Request{Cluster: "model", New: w.blank.name}
	if w.faults.runs > 1 {
		request.JoinTimeout = op.Duration(time.Minute) // a pause can last as long
	}
	switch w.random.IntN(4) {
	case 0:
		return request
	case 1:
		request.New = old.name
	}
	request.Host, request.Gone, request.Reset = old.name, old.off, !old.off && w.chance(0.5)
	request.AllowSingle = true
	return request
}

// joins reports whether the process works on a join, or undoes one.
func (p *process) joins() bool { return p.abandonsJoin || p.job.Plan.Goal == op.AddMember }

func (p *process) abandonJoin(
	ctx context.Context, findings observed.Findings, by claims.Holder, force bool,
) (op.Report, error) {
	p.abandonsJoin, by.Run = true, p.name
	return join.Abandon(ctx, p.seams(), p, findings, by, force)
}

func (w *world) startJoin(request op.Request) {
	r := w.newRun(request)
	go func() {
		if r.ended = r.replace(); r.terminated {
			r.ended = terminated
		}
		w.log("%s ends: %s (%v)", r.job.Holder.Run, r.ended, r.cause)
	}()
}

// replace takes the steps of workflows.ReplaceController, or of JoinController.
func (r *run) replace() string {
	if r.cause = r.planWith(r.world.planJoin); r.cause != nil {
		return refused
	}
	whole := r.job
	switch {
	case whole.Plan.Idle:
		return string(whole.Plan.IdleOutcome())
	case whole.Plan.Goal == op.AddMember:
		return r.join()
	}
	parts := whole.Plan.Parts
	for i, part := range parts {
		if part.Idle {
			continue
		}
		r.job = op.Job{Request: whole.Pinned(), Plan: part, Holder: whole.Holder}
		if i == 0 && !parts[1].Idle {
			r.job.Then = &parts[1].Subject
		}
		if ended := r.part(i == 1 && !parts[0].Idle); ended != string(op.Joined) && ended != string(op.Removed) {
			r.job.Plan, _ = whole.Plan.JoinAndRemoval()
			_, _ = r.execute(op.FreeClaim, onJoin(join.Join.FreeClaim))
			return ended
		}
	}
	return string(op.Replaced)
}

func (r *run) part(second bool) string {
	agreed := r.job.Plan
	if agreed.Goal == op.AddMember {
		r.job.Holder.Round = 4
		return r.join()
	}
	r.job.Request.Reset = r.job.Request.Reset || agreed.Wipe
	if second {
		r.successor = r.world.machine(r.job.Request.New)
		if r.cause = r.plan(); r.cause != nil || !r.job.Plan.Honours(agreed, r.afterJoin) {
			return "refused after the join"
		}
	}
	return r.carryOut()
}

func (w *world) planJoin(findings observed.Findings) (op.Plan, *reason.Reason) {
	found, why := admit.Find(findings)
	if why != nil {
		return op.Plan{}, why
	}
	var old *op.Plan
	findings, wanted, why := found.Removal()
	if wanted {
		old = &op.Plan{}
		*old, why = identify.Plan(findings)
	}
	if why != nil {
		return op.Plan{}, why
	}
	draft, why := found.Begin(old)
	if why != nil {
		return op.Plan{}, why
	}
	m := w.machine(found.Host.Key)
	return draft.Complete(joining.Inspection{
		Host: joining.System{Source: m.address, LastJoin: m.lastJoin}, AddsItself: w.addsItself,
	})
}

func joinOf(on removal.Removal) join.Join {
	return join.Join{Cluster: on.Cluster, Newcomers: on.Cluster.Members.(*process), Job: on.Job}
}

func onJoin(step func(join.Join, context.Context) (op.Report, error)) activity {
	return func(on removal.Removal, ctx context.Context) (op.Report, error) { return step(joinOf(on), ctx) }
}

func (r *run) join() string {
	awaiting := func(step func(join.Join, context.Context, func(joining.Wait)) (op.Report, error)) activity {
		return onJoin(func(j join.Join, ctx context.Context) (op.Report, error) {
			return step(j, ctx, func(joining.Wait) {})
		})
	}
	concluding := func(step op.Step, do func(join.Join, context.Context, bool) (op.Report, error)) (op.Report,
		*op.Refusal) {
		return r.conclude(step, func(on removal.Removal, ctx context.Context, last bool) (op.Report, error) {
			return do(joinOf(on), ctx, last)
		})
	}
	modelled := map[op.Step]activity{
		op.ClaimJoin: onJoin(join.Join.Claim), op.PrepareHost: onJoin(join.Join.Prepare),
		op.AddLearner: onJoin(join.Join.AddLearner), op.StartHost: onJoin(join.Join.Start),
		op.AwaitVote: awaiting(join.Join.AwaitVote), op.AwaitReady: awaiting(join.Join.AwaitReady),
	}
	for _, step := range op.UpToFinish {
		var report op.Report
		if r.job.Plan.Needs(step) {
			report, r.cause = r.execute(step, modelled[step])
		}
		if report.Membership != nil {
			r.afterJoin = *report.Membership
		}
		if r.cause == nil {
			continue
		}
		report, failed := concluding(op.UndoJoin, join.Join.Undo)
		if failed != nil || report.Left != nil {
			return string(codes.UndoFailed)
		}
		return string(report.Standing)
	}
	if _, r.cause = concluding(op.FinishJoin, join.Join.Finish); r.cause != nil {
		return string(codes.WorkLeft)
	}
	if member, _ := admit.Added(*r.job.Plan.Join, r.job.Plan.Membership, r.afterJoin); member.Learner ||
		!r.world.stay[member.ID] {
		r.world.broke(9, "%s has joined %s, which does not stay or has no vote", r.job.Holder.Run, member)
	}
	return string(op.Joined)
}

// checkAllHealthy demands that each pinned member served not long ago, during this attempt.
func (p *process) checkAllHealthy(ctx context.Context, does string) {
	for i, e := range slices.Backward(p.world.eras) {
		down := func(member raft.Member) bool { return !slices.Contains(e.serving, member.ID) }
		if p.dead.Load() || ctx.Err() != nil || !slices.ContainsFunc(p.job.Plan.Membership.Members, down) {
			return
		}
		if i <= p.began || time.Since(e.began) > oldestProof {
			break
		}
	}
	p.world.broke(2, "%s %s with no fresh proof that all voters are healthy", p.name, does)
}

// checkWithdrawal holds that an undo removes only what a join has added, and nothing that was told that it stays.
func (w *world) checkWithdrawal(p *process, member raft.Member) {
	if !w.made[member.ID] || w.stay[member.ID] {
		w.broke(1, "%s removed member %s", p.name, member)
	}
}

// checkSuccessor holds that a healthy controller goes only once its successor has the vote.
func (w *world) checkSuccessor(p *process, did string) {
	if p.run != nil && p.run.successor != nil && !w.stay[p.run.successor.Data] && w.disturbed == 0 {
		w.broke(2, "%s %s its controller, and %s has not joined", p.name, did, p.run.successor.name)
	}
}

// halfJoined says how a machine is neither blank, nor a voter that stays, nor one that never was a newcomer.
func (w *world) halfJoined(m *machine) string {
	member, listed := w.memberAt(m)
	switch {
	case listed && w.made[member.ID] && (member.Learner || !w.stay[member.ID]):
		return "has a member whose join is not complete"
	case !listed && m.installed && m.state != joining.Joined:
		return "has the cluster's keys, and no member"
	}
	return ""
}

// concludeJoins holds the results to the truth, and then takes the documented way out.
func (w *world) concludeJoins(endings map[string]int) {
	told := w.commands > 0 || slices.ContainsFunc(w.runs, func(r *run) bool {
		return slices.Contains([]string{
			terminated, string(codes.UndoFailed), string(codes.WorkLeft), string(codes.LeaveUnknown),
		}, r.ended)
	})
	check := func(promise int, what string) {
		for _, m := range w.machines {
			if defect := w.halfJoined(m); defect != "" {
				w.broke(promise, "%s: %s %s", what, m.name, defect)
			}
		}
	}
	if !told {
		check(5, "no result says so")
	}
	if r := w.runs[0]; w.faults.runs == 1 && r.ended != string(op.Joined) && r.ended != string(op.Replaced) {
		w.broke(6, "after mere crashes the run ended as %s: %v", r.ended, r.cause)
	}
	if len(w.broken) > 0 {
		return
	}

	for _, m := range w.machines {
		w.repair(m)
	}
	w.noteDisturbance()
	w.settle()
	if hold := w.claim.Hold; hold != nil {
		switch {
		case hold.Phase() == claims.Leaving:
			endings["way out: remove again"]++
			w.start(op.Request{Cluster: "model", Host: hold.Subject.Name, MemberID: hold.Subject.MemberID, AllowSingle: true})
		case hold.Join != nil && !hold.Undoing && w.chance(0.5):
			endings["way out: join again"]++
			w.startJoin(op.Request{Cluster: "model", New: hold.Subject.Name})
		}
		w.settle()
	}
	if w.claim.Hold != nil {
		endings["way out: unlock"]++
		w.unlock(len(w.members) == 1)
		w.settle()
	}
	if check(6, "there is no way out"); w.claim.Hold != nil || !w.quorum() {
		w.broke(6, "there is no way out: quorum is %t, and the hold is %v", w.quorum(), w.claim.Hold)
	}
}
