package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// State says in a sentence where a run that ended short has left the cluster.
func State(state reason.RunState, subject claims.Subject) string {
	name := subject.String()
	switch state {
	case reason.StateNotRemoved:
		return "The member was not removed by this run."
	case reason.StateUndone:
		return "This run did not remove " + name +
			". It has undone its changes and freed the claim; evicted pods stay evicted."
	case reason.StateIsolated:
		return "This run did not remove " + name + ". Its data is corrupt, so it stays stopped and its alarm disarmed. " +
			"The rest is undone; evicted pods stay evicted."
	case reason.StateUndoFailed:
		return "This run did not remove " + name + ". Its host may be stopped, its node cordoned, and the claim held."
	case reason.StateTakenOver:
		return "Another run has taken over the removal of " + name + ", and with it the undo."
	case reason.StateLeaveUnknown:
		return name + " may or may not be removed. The claim is kept, so that no other removal can begin."
	case reason.StateCleanupLeft:
		return name + " is out of the cluster for good. Some of the cleanup is left."
	case reason.StateReleaseFailed:
		return "Some finalizers may have been dropped. An Event of each Machine records it."
	case reason.StateReleaseCutShort:
		return "Some finalizers may have been dropped."
	case reason.StateMachinesLeft:
		return "Not all of the Machines are gone."
	}
	return Untouched
}

// Untouched is the state of a run that has changed nothing.
const Untouched = "Nothing was changed."

// BatchState is the state of a batch that stopped at one of its parts, which is in the given state.
func BatchState(parts []op.Plan, stop int, state string) string {
	names := func(parts []op.Plan) string {
		var names []string
		for _, part := range parts {
			names = append(names, part.Subject.Name)
		}
		return strings.Join(names, ", ")
	}
	var sentences []string
	if stop > 0 {
		sentences = append(sentences, "Removed: "+names(parts[:stop])+".")
	}
	sentences = append(sentences, fmt.Sprintf("Stopped at %s: %s", parts[stop].Subject, state))
	if rest := parts[stop+1:]; len(rest) > 0 {
		sentences = append(sentences, "Not begun: "+names(rest)+".")
	}
	return strings.Join(sentences, " ")
}

// CutShortState is the state of a run that was ended from outside at a step.
func CutShortState(step op.Step) string {
	return fmt.Sprintf("Nothing was undone. The run had reached %s.", step)
}

// UnfollowedState is the state of a run that goes on. The step is empty if none was seen to begin.
func UnfollowedState(step op.Step) string {
	state := "The run has not ended, and its host may be cordoned or stopped."
	if step != "" {
		state += " It had reached " + string(step) + "."
	}
	return state
}
