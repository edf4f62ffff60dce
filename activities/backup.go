package activities

import (
	"context"
	"fmt"

	"github.com/unseat/unseat/internal/cluster"
)

// Backup saves a verified snapshot of a survivor's etcd.
func (a *Activities) Backup(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (cluster.Report, error) {
		r := try.removal(job)
		etcd, err := r.Unchanged(ctx)
		if err != nil {
			return cluster.Report{}, err
		}
		survivor, err := r.Survivor(etcd)
		if err != nil {
			return cluster.Report{}, err
		}
		file, err := try.Backup(ctx, survivor, cluster.Identity{ClusterID: etcd.ClusterID, MemberID: job.Plan.Subject.MemberID})
		if err != nil {
			return cluster.Report{}, err
		}
		return cluster.Report{Backup: &file, Changes: []string{fmt.Sprintf("saved a snapshot of %s as %s on %s", etcd.Store(), file.Path, file.Host)}}, nil
	})
}
