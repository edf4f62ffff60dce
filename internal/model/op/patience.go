package op

import "time"

// SpareAttempts is added to the limit in each step's retry policy. Temporal counts an attempt that missed a heartbeat
// like one that failed. So a step counts its own failures, against what remains of the limit without these.
const SpareAttempts = 500

// PatientHeartbeat is the heartbeat time-out of a step whose worker has kept missing the usual one.
const PatientHeartbeat = 15 * time.Second

// StopWaitingSignal ends a long wait of a run that was cancelled earlier, since Temporal cancels a run only once.
const StopWaitingSignal = "stopWaiting"

// Waits reports whether the run is in a long wait that a cancellation would end.
func (s Status) Waits() bool {
	return s.Detail != "" && (s.Step.Undoes() || s.Step == DeleteMachine || s.Step == ReleaseMachine)
}
