package activities

import (
	"context"

	"github.com/unseat/unseat/internal/cluster"
)

// Backup saves a verified snapshot of a survivor's etcd.
func (a *Activities) Backup(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (cluster.Report, error) {
		return try.removal(ctx, job).SaveBackup(ctx, try.info.ScheduledTime)
	})
}
