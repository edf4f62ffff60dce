package connect

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/store/backup"
	"github.com/unseat/unseat/internal/store/rebuild"
)

// FindBackup returns the backup that a request names: a file on this machine that it may name, or else one of
// unseat's own on a controller or in the inventory's folder, by its path or its file's name.
func (c *Cluster) FindBackup(ctx context.Context, name string, findings observed.Findings) (recovering.Backup, error) {
	found := recovering.Backup{Path: name}
	found.ClusterID, found.Taken = backup.Origin(name)
	if c.mayRead(name) {
		return found, nil
	}
	hosts := findings.Snapshot.Hosts(findings.Facts)
	// A host that has begun an empty cluster shows another ID than its backups have.
	saved, err := c.ListBackups(ctx, hosts, 0)
	i := slices.IndexFunc(saved, func(file op.SavedBackup) bool {
		return file.Path == name || path.Base(file.Path) == name
	})
	switch {
	case i < 0 && err != nil:
		return found, err
	case i < 0:
		return found, reason.Of(reason.BackupNotFound{Name: name, Backups: findings.Snapshot.Backups})
	}
	found.Path = saved[i].Path
	if at := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return host.String() == saved[i].Host }); at >= 0 {
		found.Host = &hosts[at]
	}
	return found, nil
}

// mayRead reports whether a file is on this machine, and a request may have it read. On a fleet that is only one in
// the inventory's folder for backups.
func (c *Cluster) mayRead(file string) bool {
	inFolder := c.inventory.BackupDir != "" && filepath.Dir(file) == filepath.Clean(c.inventory.BackupDir)
	if !c.trustsRequests && !inFolder {
		return false
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

// ReadBackup reads a backup, and also returns its file's SHA-256.
func (c *Cluster) ReadBackup(ctx context.Context, file recovering.Backup) (protocol.Data, string, error) {
	source, err := c.openBackup(ctx, file)
	if err != nil {
		return nil, "", err
	}
	read, sum, err := rebuild.OfBackup(source)
	return data{read, c}, sum, err
}

func (c *Cluster) openBackup(ctx context.Context, file recovering.Backup) (io.ReadCloser, error) {
	if file.Host != nil {
		return c.download(ctx, *file.Host, file.Path), nil
	}
	if !c.mayRead(file.Path) {
		return nil, fmt.Errorf("the backup %s cannot be reached from this worker", file.Path)
	}
	source, err := os.Open(file.Path)
	if err != nil {
		return nil, recovering.Damage(err.Error())
	}
	return source, nil
}
