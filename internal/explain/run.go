package explain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) runRefusal(facts reason.Facts) *op.Refusal {
	return cmp.Or(requestRefusal(facts), w.approvalRefusal(facts), w.endingRefusal(facts), w.starterRefusal(facts))
}

func (w Writer) approvalRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.ApprovalTimedOut:
		return say("nobody approved %s within %s", f.Subject.Operation(), time.Duration(f.Waited)).
			Then("To ask again:\n%s", w.RemoveCommand(f.Again))
	case reason.PlanRejected:
		refusal := say("%s rejected %s", f.Answer.Approver, f.Subject.Operation())
		if f.Answer.Reason != "" {
			refusal.Because(f.Answer.Reason)
		}
		return refusal.Then("To ask again:\n%s", w.RemoveCommand(f.Again))
	case reason.AgreedPlanChanged:
		how := "confirmed"
		if f.Approved {
			how = "approved"
		}
		return say("the plan for %s is no longer the one that was %s", f.Subject, how).
			Because(fmt.Sprintf("plan %s was %s, and fresh facts give plan %s", f.Agreed, how, f.Fresh)).
			Then("Look at the new plan:\n%s", w.RemoveCommand(f.Again))
	}
	return nil
}

func (w Writer) endingRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.StepFailed:
		if f.WorkerLost {
			f.Error = "its worker stopped answering"
		}
		return say("%s failed for %s in cluster %s after %d attempts: %s", f.Step, f.Subject, w.Cluster, f.Attempts, f.Error).
			Then("Fix that, then run the same command again.")
	case reason.RunCancelled:
		return say("%s was cancelled", f.Subject.Operation()).
			Then("To %s it after all, run the same command again.", f.Subject.Change.Verb())
	case reason.RunTakenOver:
		return say("another run has taken over %s", f.Subject.Operation()).Because(f.Stopped.Message).
			Then("See where the cluster stands:\n%s", w.MembersCommand())
	case reason.RunNotUndone:
		return say("the removal of %s stopped, and could not be undone: %s", f.Subject, f.Undo.Message).
			Because("it stopped because "+f.Stopped.Message).Because(f.Stopped.Evidence...).
			Then("Fix that, then put the host back or finish the removal (add --gone if the host is dead):\n%s\n%s",
				w.RestoreCommand(f.Subject.Name, f.Subject.MemberID), w.RemoveCommand(f.Again))
	case reason.LeaveUnsettled:
		why := "a request was sent, and was neither confirmed nor rejected"
		if f.Undo != nil {
			why = "the undo could not find out: " + f.Undo.Message
		}
		return say("it is not known whether %s has left %s: %s", f.Subject, f.Store, f.Stopped.Message).
			Because(why).Because(f.Stopped.Evidence...).
			Then("Bring the other controllers back to health, then finish the removal:\n%s", w.RemoveCommand(f.Again))
	case reason.CleanupFailed:
		cause := *f.Failed
		cause.Next = "Fix that."
		if cause.Code == codes.Cancelled {
			cause.Message, cause.Next = "the wait for its Machine was cancelled", "The Machine's deletion goes on."
		}
		if f.TakenOver {
			cause.Next = "Another run has taken over the cleanup. Wait for it, and see whether anything is left."
		}
		return w.unfinished(f.Subject, f.Again, &cause)
	}
	return nil
}

// WithRest returns the refusal that stopped a batch, with the commands for the removals that were not begun.
func (w Writer) WithRest(refusal op.Refusal, rest []op.Request) *op.Refusal {
	if len(rest) > 0 {
		refusal.Next += "\nAfter that, in this order:"
	}
	for _, request := range rest {
		command := w.RemoveCommand(request)
		refusal.Next += "\n" + command
		if refusal.Commands != nil {
			refusal.Commands = append(slices.Clip(refusal.Commands), command)
		}
	}
	return &refusal
}

// StillUndoing says that an undo has not given up, and how to make it.
func (w Writer) StillUndoing(subject claims.Subject, patience time.Duration) string {
	undo := "put " + subject.Name + " back"
	if subject.Change == claims.Join || subject.Change == claims.Recovery {
		undo = "undo " + subject.Operation()
	}
	return fmt.Sprintf("still trying to %s, for %.0f more minutes at least; to give up:\n%s",
		undo, patience.Minutes(), w.Command("cancel", ""))
}

// Replanned is the note of a run that started over after a refusal.
func Replanned(after *op.Refusal) string { return "planned again, because " + after.Message }
