package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// DatabaseFile names the file that holds a whole store, once the last process has closed it.
// While a store is open, and after a crash, its newest writes are beside it in DatabaseFile+"-wal".
const DatabaseFile = "temporal.db"

const (
	lockFile   = "temporal.lock"
	socketFile = "temporal.sock"

	dirMode  fs.FileMode = 0o700
	fileMode fs.FileMode = 0o600
)

// makePrivate creates dir, or shuts all but user out of it. The directory's mode is the store's only
// access control, so anything of ours that another user could have planted there is refused.
func makePrivate(dir string, user int) error {
	if err := os.MkdirAll(dir, dirMode); err != nil {
		return err
	}
	if err := restrict(dir, user, dirMode); err != nil {
		return err
	}
	for _, name := range []string{DatabaseFile, DatabaseFile + "-wal", DatabaseFile + "-shm", lockFile, socketFile} {
		if err := restrict(filepath.Join(dir, name), user, fileMode); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func restrict(path string, user int, mode fs.FileMode) error {
	// A link and its target must both be ours.
	for _, stat := range []func(string) (fs.FileInfo, error){os.Lstat, os.Stat} {
		info, err := stat(path)
		if err != nil {
			return err
		}
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != user {
			return fmt.Errorf("%s belongs to another user (uid %d)", path, owner)
		}
	}
	return os.Chmod(path, mode)
}
