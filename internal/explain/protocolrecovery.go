package explain

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) recoveryRefusal(facts reason.Facts) *op.Refusal {
	const again = "Run the same command again."
	switch f := facts.(type) {
	case reason.ClaimChangedHands:
		return say("the claim of cluster %s has just changed hands", w.Cluster).Then(again)
	case reason.ClaimReadRaced:
		return say("cluster %s changed while its claim was being read", w.Cluster).Then(again)
	case reason.RemovalJustBegan:
		return say("%s has just begun to remove %s", f.Holder, f.Subject).Then(again)
	case reason.ClaimUnreadable:
		return say("the claim of cluster %s cannot be read: %s", w.Cluster, f.Problem).
			Then("Make an API server reachable, then run the same command again.")
	case reason.RemovalMayCommit:
		forcing := w
		forcing.Selector = append([]string{"--force"}, w.Selector...)
		return say("a request to remove %s was sent, and its fate is unknown", f.Hold.Subject).
			Because(f.Hold.String(), riskOfForcing(f.Hold.Subject)).
			Then("Finish that removal:\n%s\n"+
				"Or restart %s on every other controller in turn, check the members, and accept the risk:\n%s",
				w.commandToFinish(f.Hold.Subject), f.Store,
				forcing.Command("unlock", ""))
	case reason.HolderStillRuns:
		return say("%s still runs", f.Hold.Holder).Because(f.Hold.String()).
			Then("Cancel it, so that it undoes its work:\n%s", w.Command("cancel", ""))
	case reason.HolderMayRun:
		return say("%s is on another Temporal server, and may still run", f.Hold.Holder).Because(f.Hold.String()).
			Then("Ask its owner. Forcing puts its host back, and ends that run as Busy:\n%s",
				w.Command("unlock", "", "--force"))
	case reason.HoldNotUndone:
		return w.holdNotUndone(f)
	case reason.TooLateToRestore:
		return say("the member of %s has left the cluster, and that cannot be undone", f.Subject).
			Then("Finish the removal with --reset, and join the host again:\n%s", w.RemoveCommand(f.Finish))
	}
	return nil
}

func (w Writer) holdNotUndone(f reason.HoldNotUndone) *op.Refusal {
	cause := w.Refusal(f.Failure.Cause)
	if cause == nil {
		cause = w.Refusal(reason.Of(reason.UndoGaveUp{Error: f.Failure.Error}))
	}
	if f.Subject.Change == claims.Join {
		return say("%s could not be undone, so the claim is still held: %s", f.Subject.Operation(), cause.Message).
			Because(cause.Evidence...).
			Then("%s\nOr free the claim, and leave the host as it is:\n%s", cause.Next, w.Command("unlock", "", "--force"))
	}
	return say("%s could not be put back, so the claim is still held: %s", f.Subject, cause.Message).
		Because(cause.Evidence...).
		Then("%s\nOr finish the removal (add --gone if the host is dead):\n%s\n"+
			"Or free the claim, and leave the host as it is:\n%s",
			cause.Next, w.commandToFinish(f.Subject), w.Command("unlock", "", "--force"))
}

// riskOfForcing says what an operator accepts by forcing a claim whose removal request may still commit.
func riskOfForcing(subject claims.Subject) string {
	return "a request to remove " + subject.String() + " may still commit; if it does during another removal, " +
		"the cluster loses two members and can lose its quorum"
}

func (w Writer) commandToFinish(subject claims.Subject) string {
	return w.RemoveCommand(op.Request{Host: subject.Name, MemberID: subject.MemberID})
}
