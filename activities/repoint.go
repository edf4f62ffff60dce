package activities

import (
	"context"

	"github.com/unseat/unseat/internal/model/op"
)

// Repoint moves one wave of what depends on the target to another address.
func (a *Activities) Repoint(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.removal(ctx, job).Repoint(ctx, try.last())
	})
}

// UpdateSANs brings the configuration of the controllers that stay in line with the inventory.
func (a *Activities) UpdateSANs(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.removal(ctx, job).UpdateSANs(ctx, try.last())
	})
}
