package removal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/store/backup"
)

// SaveBackup saves a verified snapshot of a survivor. It deletes no other: that waits until the member has left.
// began is when the step's first attempt was scheduled.
func (r Removal) SaveBackup(ctx context.Context, began time.Time) (report op.Report, err error) {
	held := background.Start(func() (protocol.API, error) { return r.apiIfHeld(ctx) })
	etcd, err := r.Unchanged(ctx)
	if err == nil {
		_, err = held()
	}
	if err != nil {
		return report, err
	}
	survivor, err := r.Survivor(etcd)
	if err != nil {
		return report, err
	}
	file, err := r.Cluster.Backups.SaveBackup(ctx, survivor, r.identity())
	if err != nil {
		return report, err
	}
	saved := func(path string) {
		report.Changes = append(report.Changes,
			fmt.Sprintf("saved a snapshot of %s as %s on %s", etcd.Store(), path, file.Host))
	}
	if r.Retry {
		// An earlier attempt may have been killed with its file in place. The backup stands without this.
		_, stored, _ := r.listBackups(ctx, file)
		for _, other := range stored {
			ofThisStep := other.Before == r.target() && !other.Taken.Before(began.Truncate(time.Millisecond))
			if ofThisStep && other.Path != file.Path {
				saved(other.Path)
			}
		}
	}
	saved(file.Path)
	if report.Backup = &file; file.Volatile {
		report.Notes = []string{fmt.Sprintf(
			"backup %s on %s is in memory or on an overlay, so a restart may lose it: copy it to a disk",
			file.Path, file.Host)}
	}
	return report, nil
}

func (r Removal) listBackups(ctx context.Context, beside op.BackupFile) (protocol.BackupStore, []backup.Stored, error) {
	store, err := r.Cluster.Backups.BackupStore(ctx, beside, r.Plan.Others)
	if err != nil {
		return nil, nil, err
	}
	stored, err := store.List(ctx, r.Plan.Membership.ClusterID)
	return store, stored, err
}

// pruneBackups deletes the backups that this removal's own displaces. A failure is only noted: too
// many backups harm no one.
func (r Removal) pruneBackups(ctx context.Context, api protocol.API, members raft.Membership) (report op.Report) {
	if r.Backup == nil {
		return report
	}
	store, stored, err := r.listBackups(ctx, *r.Backup)
	if paths := backup.Displaced(stored, r.Backup.Path, members); len(paths) > 0 {
		// While the claim is still ours, the list cannot have the backup of a later run in it.
		if r.stillHolds(ctx, api) != nil {
			return report
		}
		for _, path := range paths {
			report.Changes = append(report.Changes,
				fmt.Sprintf("deleted backup %s on %s, to keep %d", path, r.Backup.Host, backup.Kept))
		}
		// No retry could tell what was there, so the record comes first.
		r.record(report.Changes)
		err = store.Delete(ctx, paths)
	}
	if err != nil {
		report.Remarks = []op.Remark{reason.BackupsNotPruned{Failure: reason.FailureOf(err)}}
	}
	return report
}

// dropBackup deletes the backup of a run that was undone, so that refused runs cannot fill a disk.
func (r Removal) dropBackup(ctx context.Context, report *op.Report) {
	if r.Backup == nil {
		return
	}
	store, stored, err := r.listBackups(ctx, *r.Backup)
	if slices.ContainsFunc(stored, func(file backup.Stored) bool { return file.Path == r.Backup.Path }) {
		err = store.Delete(ctx, []string{r.Backup.Path})
	} else if err == nil && !r.Retry {
		return // it is on another worker's disk
	}
	if err != nil {
		report.Remarks = append(report.Remarks, reason.BackupNotDropped{Failure: reason.FailureOf(err)})
		return
	}
	report.BackupDropped = true
	report.Changes = append(report.Changes,
		fmt.Sprintf("deleted this run's own backup %s on %s, since it removed nothing", r.Backup.Path, r.Backup.Host))
}
