package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Policy is what a cluster's owner demands of every request.
type Policy struct {
	RequireApproval bool
	// Forbid lists the options, by their names in JSON, that a request may not set.
	Forbid []string
}

// Permit refuses a request that the policy forbids.
func (p Policy) Permit(request op.Request) *reason.Reason {
	for _, option := range request.Options() {
		if slices.Contains(p.Forbid, option.Field) {
			return reason.Of(reason.ForbiddenByPolicy{Option: option.Field})
		}
	}
	return nil
}
