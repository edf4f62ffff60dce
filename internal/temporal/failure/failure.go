// Package failure carries a refusal through Temporal, as an error that is never retried.
package failure

import (
	"errors"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

// Of returns the error for a result that has a refusal. The refusal's code is the error's type,
// and the result is its details.
func Of(result op.Result) error {
	return temporal.NewNonRetryableApplicationError(message(result), string(result.Refusal.Code), nil, result)
}

// message says all that a person needs, since the Temporal CLI prints neither the type nor the
// details. It prints this raw, so no host's text may hold an escape sequence.
func message(result op.Result) string {
	refusal := result.Refusal
	lines := []string{refusal.Error()}
	for _, line := range refusal.Evidence {
		lines = append(lines, "- "+line)
	}
	lines = slices.DeleteFunc(append(lines, result.State, refusal.Next), func(line string) bool { return line == "" })
	return printable.Mask(strings.Join(lines, "\n"))
}

// Result finds the result in an error that Of made, or in the cancellation of a run.
func Result(err error) (op.Result, bool) {
	var result op.Result
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok && failed.NonRetryable() {
		_ = failed.Details(&result) // someone else's error has no refusal
	} else if cancelled, ok := errors.AsType[*temporal.CanceledError](err); ok {
		_ = cancelled.Details(&result)
	}
	return result, result.Refusal != nil
}
