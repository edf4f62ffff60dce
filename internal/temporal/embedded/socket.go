package embedded

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// listenSocket replaces the socket in dir. The caller holds the store's lock.
func listenSocket(dir string) (net.Listener, error) {
	return atSocket(dir, func(path string) (net.Listener, error) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
		if err != nil {
			return nil, err
		}
		listener.SetUnlinkOnClose(false) // path may be a short-lived alias
		if err := os.Chmod(path, fileMode); err != nil {
			return nil, errors.Join(err, listener.Close())
		}
		return listener, nil
	})
}

func dialSocket(dir string) (net.Conn, error) {
	return atSocket(dir, func(path string) (net.Conn, error) { return net.Dial("unix", path) })
}

// atSocket calls use with a path to dir's socket that fits a socket address, which holds about 100 bytes.
// A longer path is reached through a private link that lasts for the call; the socket itself stays in dir.
func atSocket[T any](dir string, use func(path string) (T, error)) (none T, err error) {
	if path := filepath.Join(dir, socketFile); len(path) < len(syscall.RawSockaddrUnix{}.Path) {
		return use(path)
	}
	short, err := os.MkdirTemp("/tmp", "unseat-") // $TMPDIR can be too long as well
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(short)
	alias := filepath.Join(short, "store")
	if err := os.Symlink(dir, alias); err != nil {
		return none, err
	}
	return use(filepath.Join(alias, socketFile))
}
