package connect

import (
	"context"
	"errors"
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

// ListBackups returns the backups on those of the controllers that have answered, and in the inventory's folder here,
// the newest first. An error does not keep it from returning the others.
func (c *Cluster) ListBackups(ctx context.Context, hosts []hostinfo.Host, cluster raft.ID) ([]op.SavedBackup, error) {
	var stores []backup.Store
	var failures []error
	if c.inventory.BackupDir != "" {
		stores = append(stores, backup.Here(c.inventory.BackupDir))
	}
	for i, host := range hosts {
		// The facts tell which hosts have any, so the others cost no round trip.
		if len(host.Backups) == 0 || slices.ContainsFunc(hosts[:i], host.SameMachine) {
			continue
		}
		if l, err := c.link(ctx, host); err != nil {
			failures = append(failures, err)
		} else {
			stores = append(stores, backup.OnHost(host, l.conn))
		}
	}
	var found []op.SavedBackup
	for _, store := range stores {
		files, err := store.List(ctx, cluster)
		failures = append(failures, err)
		for _, file := range files {
			found = append(found, op.SavedBackup{
				Host: store.Host, Path: file.Path, Taken: file.Taken, Before: file.Before,
				Age: op.Duration(time.Since(file.Taken).Truncate(time.Second)),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b op.SavedBackup) int { return b.Taken.Compare(a.Taken) })
	return found, errors.Join(failures...)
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
