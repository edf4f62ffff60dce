package reason

// RunState is where a run that ended short has left the cluster.
type RunState int

// The states of a run.
const (
	// StateUntouched means that nothing was changed.
	StateUntouched RunState = iota
	// StateNotRemoved means that something was changed, but not the membership.
	StateNotRemoved
	StateUndone
	// StateIsolated is StateUndone for a corrupt member, which is not started again.
	StateIsolated
	StateUndoFailed
	StateTakenOver
	StateLeaveUnknown
	StateCleanupLeft
	// StateReleaseFailed means that the release of Machines ended with no report.
	StateReleaseFailed
	// StateReleaseCutShort means that it was ended from outside.
	StateReleaseCutShort
	StateMachinesLeft
)
