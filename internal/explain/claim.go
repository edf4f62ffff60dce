package explain

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) claimRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.ClaimHeldForOther:
		held := f.Hold.Subject
		if held.Change == claims.Join {
			return w.joinHeld(f.Hold)
		}
		finish := w.RemoveCommand(op.Request{Host: held.Name, MemberID: held.MemberID})
		if f.Hold.Holder.IsCommand() {
			return say("%s has not finished putting %s back", f.Hold.Holder, held).Because(f.Hold.String()).
				Then("Finish that removal, or put its host back:\n%s\n%s", finish, w.RestoreCommand(held.Name, held.MemberID))
		}
		refusal := say("%s is being removed by %s", held, f.Hold.Holder).Because(f.Hold.String())
		if f.Hold.Phase() == claims.Leaving {
			return refusal.Then("Wait for that run. If it was abandoned, finish it:\n%s", finish)
		}
		return refusal.Then("Wait for that run. If it was abandoned, finish it or put its host back:\n%s\n%s",
			finish, w.RestoreCommand(held.Name, held.MemberID))
	case reason.ClaimLost:
		refusal := say("this run no longer holds the claim for %s", f.Subject)
		if f.Hold != nil {
			refusal = say("%s; %s does", refusal.Message, f.Hold.Holder).Because(f.Hold.String())
		}
		return refusal.Then("See where the cluster stands:\n%s", w.MembersCommand())
	}
	return nil
}
