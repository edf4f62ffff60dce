package activities

import (
	"context"
	"errors"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// mostLost is how many attempts a step loses to missed heartbeats before it asks for more time between them.
const mostLost = 3

// number counts from the step's first attempt, also after the step has been given more time.
func (try *attempt) number() int {
	if try.info.HeartbeatTimeout == op.PatientHeartbeat {
		return mostLost + int(try.info.Attempt)
	}
	return int(try.info.Attempt)
}

// countsFailures is false for a step that an earlier release has scheduled.
func (try *attempt) countsFailures() bool {
	return try.info.RetryPolicy != nil && try.info.RetryPolicy.MaximumAttempts > op.SpareAttempts
}

// last reports whether a failure of this attempt ends the step.
func (try *attempt) last() bool {
	policy := try.info.RetryPolicy
	if try.countsFailures() && try.failures+1 >= policy.MaximumAttempts-op.SpareAttempts {
		return true
	}
	return policy != nil && try.info.Attempt >= policy.MaximumAttempts
}

// starved reports whether the step may never end within one of its worker's spells. A drain does not need to, since
// each attempt goes on from the last one's progress.
func (try *attempt) starved() bool {
	lost := try.info.Attempt - 1 - try.failures
	return lost >= mostLost && try.countsFailures() && try.info.HeartbeatTimeout < op.PatientHeartbeat &&
		try.step() != op.Drain
}

// fail counts a failure, and returns the error for Temporal. Its causes would only repeat it in the history.
func (try *attempt) fail(ctx context.Context, err error) error {
	if try.last() {
		return failure.Last(err)
	}
	try.mu.Lock()
	try.failures++
	try.mu.Unlock()
	try.record(context.WithoutCancel(ctx))
	return errors.New(err.Error())
}
