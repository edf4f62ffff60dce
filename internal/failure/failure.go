// Package failure carries a refusal through Temporal, as an error that is never retried.
package failure

import (
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/internal/cluster"
)

// Of returns the error for a result that has a refusal. The refusal's code is the error's type,
// and the result is its details.
func Of(result cluster.Result) error {
	return temporal.NewNonRetryableApplicationError(result.Refusal.Message, string(result.Refusal.Code), nil, result)
}

// Result finds the result in an error that Of made, or in the cancellation of a run.
func Result(err error) (cluster.Result, bool) {
	var result cluster.Result
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok && failed.NonRetryable() {
		_ = failed.Details(&result) // someone else's error has no refusal
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		_ = cancelled.Details(&result)
	}
	return result, result.Refusal != nil
}
