package op

import "slices"

// Side says on which side of the leave a run is. The leave is the point of no return: the member's removal from
// the datastore, the start of a worker's cleanup, the release of a Machine, or in a recovery the replacement of
// the first survivor's data.
type Side string

// The sides of the leave. In a batch, and with several Machines, After applies to all and Before to at least one.
const (
	// Before means that the run has not removed its subject, and has not found it removed.
	Before Side = "before"
	// After means that the subject is out for good, by this run or by an earlier one.
	After Side = "after"
	// Unknown means that a request to remove it may yet take effect, or that another run has taken over.
	Unknown Side = "unknown"
)

// Side returns the side on which a plan finds its subject.
func (p Plan) Side() Side {
	if p.Goal == ReplaceMember {
		_, removal := p.JoinAndRemoval()
		return removal.Side()
	}
	if len(p.Parts) > 0 {
		return SideOfBatch(After, p.Parts)
	}
	if p.Idle || p.Goal == CleanUp || p.Recovery != nil && p.Recovery.Finishes != nil {
		return After
	}
	return Before
}

// SideOfBatch returns the side of a batch whose latest removal is on one side, with other parts still to do.
func SideOfBatch(latest Side, rest []Plan) Side {
	if latest == After && slices.ContainsFunc(rest, func(part Plan) bool { return part.Side() == Before }) {
		return Before
	}
	return latest
}
