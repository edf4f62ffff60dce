package explain

import (
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// batchPlanRefusal words why a batch has no plan.
func (w Writer) batchPlanRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.BatchReadsDiffer:
		changes := f.Before.Diff(f.After)
		return say("the membership of cluster %s changed while it was read: %s", f.Cluster, changes[0]).
			Because(changes...).Then("Run the same command again.")
	case reason.BatchNamesHostTwice:
		return say("%s and %s are the same host", f.First, f.Second).Then("Name it once.")
	case reason.BatchMemberNotPinned:
		return w.pinsDisagree("%s is member %s, which the request does not pin", f.Subject.Name, f.Subject.MemberID)
	case reason.BatchHostUnproved:
		return w.pinsDisagree("the host of %s has no pinned member's data, and may be a successor", f.Name)
	case reason.BatchPinUnmatched:
		return w.pinsDisagree("none of the hosts is member %s, or was", f.MemberID)
	case reason.LaterPartRefused:
		return w.Refusal(f.Cause).Because("this is judged as after the removal of " + strings.Join(f.After, ", "))
	}
	return nil
}

func (w Writer) pinsDisagree(format string, args ...any) *op.Refusal {
	return say("the names and the IDs disagree: "+format, args...).
		Then("Look them up, and correct the one that is wrong:\n%s", w.MembersCommand())
}
