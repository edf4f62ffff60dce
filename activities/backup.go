package activities

import (
	"context"

	"github.com/unseat/unseat/internal/model/op"
)

// Backup saves a verified snapshot of a survivor's etcd.
func (a *Activities) Backup(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.removal(ctx, job).SaveBackup(ctx, try.info.ScheduledTime)
	})
}
