package failure

import (
	"errors"

	"go.temporal.io/sdk/temporal"
)

const starvedType = "WorkerStarved"

// Last returns the error of a step's last attempt.
func Last(err error) error { return temporal.NewNonRetryableApplicationError(err.Error(), "", nil) }

// Starved returns the error with which a step asks to be run again, with more time between its heartbeats.
func Starved() error {
	return temporal.NewNonRetryableApplicationError("its worker keeps missing heartbeats", starvedType, nil)
}

// IsStarved recognises the error of [Starved].
func IsStarved(err error) bool {
	failed, ok := errors.AsType[*temporal.ApplicationError](err)
	return ok && failed.Type() == starvedType
}
