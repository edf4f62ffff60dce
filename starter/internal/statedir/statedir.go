// Package statedir lays out the folder in which unseat keeps one store for each cluster.
package statedir

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/unseat/unseat/internal/host/inventory"
)

// Default returns unseat's folder in the XDG state folder.
func Default() (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "unseat"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the state: %w; give --state-dir", err)
	}
	return filepath.Join(home, ".local", "state", "unseat"), nil
}

// Store is the folder of one cluster's store.
type Store string

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

const maxNameLength = 32

// For returns the store of an inventory's cluster. The name is not enough, since every k0sctl.yaml
// starts out with the same one.
func For(root string, inv *inventory.Inventory) Store {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", inv.Name, origin(inv)))
	name := unsafeInName.ReplaceAllString(inv.Name, "_")
	return Store(filepath.Join(root, fmt.Sprintf("%.*s-%x", maxNameLength, name, sum[:6])))
}

// origin is the inventory's files or, if it came through a pipe, its controllers. With no hosts, it is the kubeconfig.
func origin(inv *inventory.Inventory) []string {
	var parts []string
	for _, file := range inv.Files {
		// Links are followed in the folder only: the file itself may be one that moves with each edit.
		dir, err := filepath.EvalSymlinks(filepath.Dir(file))
		if info, statErr := os.Stat(file); err == nil && statErr == nil && info.Mode().IsRegular() && !isDescriptor(file) {
			parts = append(parts, filepath.Join(dir, filepath.Base(file)))
		}
	}
	if len(parts) == 0 {
		for _, host := range inv.Hosts {
			if host.Role != inventory.Worker {
				parts = append(parts, fmt.Sprint(host.Endpoint.Address, ":", host.Endpoint.Port))
			}
		}
	}
	if len(inv.Hosts) == 0 {
		parts = append(parts, inv.Kubeconfig+" "+inv.Context)
	}
	slices.Sort(parts)
	return parts
}

func isDescriptor(file string) bool {
	return file == "/dev/stdin" || strings.HasPrefix(file, "/dev/fd/") || strings.HasPrefix(file, "/proc/self/fd/")
}

// All returns every folder under root that may hold a store.
func All(root string) ([]Store, error) {
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var stores []Store
	for _, entry := range entries {
		if entry.IsDir() {
			stores = append(stores, Store(filepath.Join(root, entry.Name())))
		}
	}
	return stores, err
}

// Log returns the path of the store's log.
func (s Store) Log() string { return filepath.Join(string(s), "unseat.log") }

func (s Store) workerLock() *flock.Flock {
	return flock.New(filepath.Join(string(s), "worker.lock"), flock.SetPermissions(0o600))
}

// Attend tells other processes that this one runs a worker on the store, until it calls leave or dies.
func (s Store) Attend() (leave func() error, err error) {
	lock := s.workerLock()
	return lock.Unlock, lock.RLock()
}

// Attended reports whether any process runs a worker on the store.
func (s Store) Attended() (bool, error) {
	lock := s.workerLock()
	vacant, err := lock.TryLock()
	return !vacant, errors.Join(err, lock.Unlock())
}
