package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// mostLeaves bounds how often a leave whose fate is unknown is taken up again.
const mostLeaves = 3

// turnBack undoes a round that failed. If it finds that the member has left after all, it returns
// nil, and the run goes forward.
func (r *run) turnBack(ctx workflow.Context, cause *Refusal) *Refusal {
	for leaves := 1; ; leaves++ {
		report, failed := r.undo(ctx, op.Undo)
		switch {
		case report.Standing == op.HasLeft:
			return nil
		case report.Standing == op.TakenOver:
			return r.takenOver(cause)
		case report.Left != nil:
			return r.undoFailed(cause, report.Left)
		case report.Standing == op.Undone:
			r.mayReplan = true
			if r.stand(Before, reason.StateUndone); r.job.Plan.StopsToIsolate() {
				r.stand(Before, reason.StateIsolated)
			}
			return cause
		case failed != nil && !r.began(op.EtcdLeave):
			return r.undoFailed(cause, failed)
		case failed != nil || leaves == mostLeaves:
			return r.leaveUnknown(cause, failed)
		}
		if _, cause = r.change(ctx, op.EtcdLeave, r.job); cause == nil {
			return nil
		}
	}
}

func (r *run) takenOver(cause *Refusal) *Refusal {
	r.stand(Unknown, reason.StateTakenOver)
	if cause.Code == codes.Busy {
		return cause
	}
	return r.refuse(reason.RunTakenOver{Subject: r.job.Plan.Subject, Stopped: cause})
}

func (r *run) undoFailed(cause, undo *Refusal) *Refusal {
	r.stand(Before, reason.StateUndoFailed)
	return r.refuse(reason.RunNotUndone{Subject: r.job.Plan.Subject, Stopped: cause, Undo: undo, Again: r.job.Pinned()})
}

func (r *run) leaveUnknown(cause, undo *Refusal) *Refusal {
	plan := r.job.Plan
	r.stand(Unknown, reason.StateLeaveUnknown)
	return r.refuse(reason.LeaveUnsettled{
		Subject: plan.Subject, Store: plan.Membership.Store(), Stopped: cause, Undo: undo, Again: r.job.Pinned(),
	})
}

// cleanUp runs once the member is gone. Whatever happens, the removal stands.
func (r *run) cleanUp(ctx workflow.Context) *Refusal {
	r.status.Result.Side = After
	sansLeft := r.updateSANs(ctx)
	rest, machineLeft := r.deleteMachine(ctx)
	report, failed := r.change(ctx, op.Cleanup, rest)

	result, plan := &r.status.Result, r.job.Plan
	takenOver := failed != nil && failed.Code == codes.Busy
	if takenOver && plan.Goal != op.RemoveMember {
		if plan.Goal == op.RemoveWorker {
			result.Side = Unknown // a worker's cleanup is its whole removal
		}
		return failed
	}
	result.Outcome, result.State, result.FollowUps = Removed, "", slices.Concat(report.FollowUps, plan.FollowUps)
	if plan.Goal == op.CleanUp {
		result.Outcome = AlreadyRemoved
	}
	if failed != nil {
		report.Left = r.refuse(reason.CleanupFailed{
			Subject: plan.Subject, Failed: failed, TakenOver: takenOver, Again: r.job.Pinned(),
		})
	}
	if report.Left = cmp.Or(machineLeft, report.Left, sansLeft); report.Left != nil {
		r.stand(After, reason.StateCleanupLeft)
	}
	return report.Left
}

func (r *run) began(step op.Step) bool {
	steps := r.status.Steps[r.firstStep:]
	return slices.ContainsFunc(steps, func(begun op.StepStatus) bool { return begun.Step == step })
}
