package op

import (
	"slices"

	"github.com/unseat/unseat/internal/plumbing/lists"
)

// UpToLeave lists in order the steps that follow a plan's approval and end with the leave. If one of them
// fails before the member has left, the run undoes them all. Backup and Drain run side by side.
//
// The plan's text and the model check follow this list, and a test holds the workflow to it.
var UpToLeave = []Step{TakeClaim, Repoint, Backup, Drain, CheckMachine, HandOver, StopHost, EtcdLeave}

// afterLeave lists in order the steps that only go forward.
var afterLeave = []Step{UpdateSANs, DeleteMachine, Cleanup}

// Steps returns the steps that carry out the plan, in order. A batch has none but those of its parts.
func (p Plan) Steps() []Step {
	switch {
	case p.Idle || len(p.Parts) > 0:
		return nil
	case p.Goal == AddMember:
		return append(lists.Filter(UpToFinish, p.Needs), FinishJoin)
	case p.Goal == RecoverQuorum:
		return append(lists.Filter(UpToReplace, p.Needs), StartMembers, ResetClaim)
	case p.Goal == ReleaseMachines:
		return []Step{ReleaseMachine}
	}
	return slices.DeleteFunc(slices.Concat([]Step{Isolate}, UpToLeave, afterLeave), func(step Step) bool {
		return !p.Needs(step)
	})
}

// Needs reports whether the removal of one host has this step.
func (p Plan) Needs(step Step) bool {
	if p.Goal == AddMember {
		return p.joinNeeds(step)
	}
	if p.Goal == RecoverQuorum {
		return p.recoveryNeeds(step)
	}
	switch step {
	case TakeClaim, Cleanup:
		return true
	case Isolate:
		return p.Corrupt
	case Repoint:
		return p.Moves != nil
	case UpdateSANs:
		return len(p.SANs) > 0
	case Backup:
		return p.Backup
	case Drain:
		return p.Node != nil
	case CheckMachine, DeleteMachine:
		return p.Machine != nil
	case HandOver:
		return p.Leads && !p.Corrupt
	case StopHost:
		if p.StopsToIsolate() {
			return false
		}
		// A host that is sick, or must vote on its own removal, is stopped after the leave. Before it, this step
		// only has to deal with an address that the host shares with other controllers.
		return p.Host != nil && (p.Order != LeaveFirst || len(p.Host.SharedAddresses(p.Others)) > 0)
	case EtcdLeave:
		return p.Goal == RemoveMember
	}
	return false
}

// StopsToIsolate reports whether the host is stopped before all else, and stays so even if the run is undone.
func (p Plan) StopsToIsolate() bool { return p.Corrupt && p.Host != nil && p.Order == StopFirst }
