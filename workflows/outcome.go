package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// mostLeaves bounds how often a leave whose fate is unknown is taken up again.
const mostLeaves = 3

// turnBack undoes a round that failed. If it finds that the member has left after all, it returns
// nil, and the run goes forward.
func (r *run) turnBack(ctx workflow.Context, cause *Refusal) *Refusal {
	result, subject := &r.status.Result, r.job.Plan.Subject
	for leaves := 1; ; leaves++ {
		report, failed := r.change(ctx, op.Undo, r.job)
		switch {
		case report.Standing == op.HasLeft:
			return nil
		case report.Standing == op.TakenOver:
			result.State = fmt.Sprintf("Another run has taken over the removal of %s, and with it the undo.", subject)
			if cause.Code == codes.Busy {
				return cause
			}
			return op.Refuse(codes.Busy, "another run has taken over the removal of %s", subject).Because(cause.Message).
				Then("See where the cluster stands:\n%s", op.Command("members", "", r.job.Plan.Selector...))
		case report.Left != nil:
			return r.undoFailed(cause, report.Left)
		case report.Standing == op.Undone:
			r.mayReplan = true
			result.State = fmt.Sprintf("This run did not remove %s. It has undone its changes and freed the claim; evicted pods stay evicted.", subject)
			return cause
		case failed != nil && !r.began(op.EtcdLeave):
			return r.undoFailed(cause, failed)
		case failed != nil:
			return r.leaveUnknown(cause, "the undo could not find out: "+failed.Message)
		case leaves == mostLeaves:
			return r.leaveUnknown(cause, "a request was sent, and was neither confirmed nor rejected")
		}
		if cause = r.step(ctx, op.EtcdLeave, true)(); cause == nil {
			return nil
		}
	}
}

func (r *run) undoFailed(cause, failed *Refusal) *Refusal {
	subject := r.job.Plan.Subject
	r.status.Result.State = fmt.Sprintf("This run did not remove %s. Its host may be stopped, its node cordoned, and the claim held.", subject)
	return op.Refuse(codes.UndoFailed, "the removal of %s stopped, and could not be undone: %s", subject, failed.Message).
		Because("it stopped because "+cause.Message).Because(cause.Evidence...).
		Then("Mend that, then put the host back or finish the removal:\n%s\n%s", r.job.Restore(), r.job.Again())
}

func (r *run) leaveUnknown(cause *Refusal, why string) *Refusal {
	subject := r.job.Plan.Subject
	r.status.Result.State = fmt.Sprintf("%s may or may not be removed. The claim is kept, so that no other removal can begin.", subject)
	return op.Refuse(codes.LeaveUnknown, "it is not known whether %s has left %s: %s", subject, r.job.Plan.Membership.Store(), cause.Message).
		Because(why).Because(cause.Evidence...).
		Then("Bring the other controllers back to health, then finish the removal:\n%s", r.job.Again())
}

// cleanUp runs once the member is gone. Whatever happens, the removal stands.
func (r *run) cleanUp(ctx workflow.Context) *Refusal {
	rest, machineLeft := r.deleteMachine(ctx)
	report, failed := r.change(ctx, op.Cleanup, rest)

	result, plan := &r.status.Result, r.job.Plan
	takenOver := failed != nil && failed.Code == codes.Busy
	if takenOver && plan.Goal != op.RemoveMember {
		return failed
	}
	result.Outcome, result.State, result.FollowUps = Removed, "", plan.FollowUps
	if plan.Goal == op.CleanUp {
		result.Outcome = AlreadyRemoved
	}
	if failed != nil {
		if failed.Next = "Mend that."; takenOver {
			failed.Next = "Another run has taken over the cleanup. Wait for it, and see whether anything is left."
		}
		report.Left = explain.Unfinished(r.job, failed)
	}
	if report.Left = cmp.Or(machineLeft, report.Left); report.Left != nil {
		result.State = fmt.Sprintf("%s is out of the cluster for good. Some of the cleanup is left.", plan.Subject)
	}
	return report.Left
}

func (r *run) began(step op.Step) bool {
	return slices.ContainsFunc(r.status.Steps[r.firstStep:], func(begun op.StepStatus) bool { return begun.Step == step })
}
