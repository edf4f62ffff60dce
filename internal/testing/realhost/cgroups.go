//go:build linux

package realhost

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// cgroupPrefix and the name of the sandbox's folder make the name of a rig's cgroups.
const cgroupPrefix = "unseat-real-"

// hierarchies returns the cgroup trees in which systemd tracks processes. Where the controllers
// have trees of their own, the hosts get those read-only.
func hierarchies() []string {
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.procs"); err == nil {
		return []string{"/sys/fs/cgroup"}
	}
	return []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"}
}

// cgroups returns the named group of this rig in each hierarchy. With no name, it returns the rig's own.
func cgroups(name string) []string {
	dir, _ := sandbox.Dir() // Run has made it
	var groups []string
	for _, hierarchy := range hierarchies() {
		groups = append(groups, filepath.Join(hierarchy, cgroupPrefix+filepath.Base(dir), name))
	}
	return groups
}

// claimCgroups makes this rig's cgroups, and holds a lock on them for as long as the program lives.
func claimCgroups() (release func(), err error) {
	// No other rig may sweep between the making of our group and its lock.
	turn := directoryLock(hierarchies()[0])
	if err := turn.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", turn.Path(), err)
	}
	defer turn.Close()
	sweep()

	own := cgroups("")
	if err := os.Mkdir(own[0], 0o755); err != nil {
		return nil, err
	}
	alive := directoryLock(own[0])
	if err := alive.Lock(); err != nil {
		return nil, fmt.Errorf("lock %s: %w", own[0], err)
	}
	return func() {
		_ = removeCgroups(own...) // what stays is swept by the next rig
		_ = alive.Close()
	}, nil
}

// sweep removes all that a killed rig leaves: its empty cgroups, and its sandbox's empty folder.
func sweep() {
	groups, _ := filepath.Glob(filepath.Join(hierarchies()[0], cgroupPrefix+"*"))
	for _, group := range groups {
		alive := directoryLock(group)
		if free, _ := alive.TryLock(); !free {
			continue
		}
		name := filepath.Base(group)
		_ = syscall.Rmdir(filepath.Join(os.TempDir(), strings.TrimPrefix(name, cgroupPrefix)))
		// The first hierarchy goes last, since a later sweep finds the others by it.
		for _, hierarchy := range slices.Backward(hierarchies()) {
			if removeCgroups(filepath.Join(hierarchy, name)) != nil {
				break
			}
		}
		_ = alive.Close()
	}
}

func directoryLock(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_RDONLY))
}

// removeCgroups removes groups and all below them. The kernel refuses one that still has a process.
func removeCgroups(groups ...string) error {
	for _, group := range groups {
		entries, err := os.ReadDir(group)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		for _, entry := range entries {
			if entry.IsDir() {
				err = errors.Join(err, removeCgroups(filepath.Join(group, entry.Name())))
			}
		}
		if err := errors.Join(err, os.Remove(group)); err != nil {
			return err
		}
	}
	return nil
}
