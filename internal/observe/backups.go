package observe

import (
	"context"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Backups lists the cluster's backups on the hosts that have answered, the newest first. If no host shows which
// cluster this is, it lists those of any.
func (o Observer) Backups(ctx context.Context, findings observed.Findings) ([]op.SavedBackup, error) {
	return o.cluster.ListBackups(ctx, findings.Snapshot.Hosts(findings.Facts), findings.Snapshot.Etcd.ClusterID)
}

// SaveBackup saves a snapshot that belongs to no removal, of the member with the newest data.
func (o Observer) SaveBackup(ctx context.Context, findings observed.Findings) (op.BackupFile, error) {
	host, why := quorum.BackupSource(findings)
	if why != nil {
		return op.BackupFile{}, why
	}
	return o.cluster.SaveBackup(ctx, host, raft.Identity{ClusterID: findings.Snapshot.Etcd.ClusterID})
}
