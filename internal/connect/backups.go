package connect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/store/backup"
)

// SaveBackup saves a snapshot of the given host's member: on that host, unless the inventory names a folder here.
func (c *Cluster) SaveBackup(ctx context.Context, host hostinfo.Host, before raft.Identity) (op.BackupFile, error) {
	client, err := c.etcd(ctx, host)
	if err != nil {
		return op.BackupFile{}, err
	}
	store, err := c.backupStore(ctx, host)
	if err != nil {
		return op.BackupFile{}, err
	}
	return backup.Take(ctx, client, store, before, time.Now())
}

// BackupStore returns the store that holds a backup, which is on one of these hosts or on this machine.
func (c *Cluster) BackupStore(
	ctx context.Context, file op.BackupFile, hosts []hostinfo.Host,
) (protocol.BackupStore, error) {
	if i := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return host.String() == file.Host }); i >= 0 {
		return c.backupStore(ctx, hosts[i])
	}
	if c.inventory.BackupDir != "" {
		return backup.Here(c.inventory.BackupDir), nil
	}
	return nil, fmt.Errorf("the backups on %s cannot be reached from this worker", file.Host)
}

func (c *Cluster) backupStore(ctx context.Context, host hostinfo.Host) (backup.Store, error) {
	if c.inventory.BackupDir != "" {
		return backup.Here(c.inventory.BackupDir), nil
	}
	l, err := c.link(ctx, host)
	if err != nil {
		return backup.Store{}, err
	}
	return backup.OnHost(host, l.conn), nil
}
