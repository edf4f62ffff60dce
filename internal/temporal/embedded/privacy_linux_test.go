package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// sockets lists what a process has open in a table of /proc/net, as that table's rows.
func sockets(t *testing.T, pid int, table string, inodeColumn int) (rows [][]string) {
	fds, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	check(t, err)
	held := map[string]bool{}
	for _, fd := range fds {
		link, _ := os.Readlink(fd) // it may have been closed since
		held[link] = true
	}
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table))
	if !errors.Is(err, fs.ErrNotExist) { // a kernel without IPv6
		check(t, err)
	}
	for line := range strings.Lines(string(data)) {
		if row := strings.Fields(line); len(row) > inodeColumn && held["socket:["+row[inodeColumn]+"]"] {
			rows = append(rows, row)
		}
	}
	return rows
}

func TestOnlyWayInIsAPrivateSocketAndNothingGoesOut(t *testing.T) {
	var calls atomic.Int32
	outside := httptest.NewUnstartedServer(http.NotFoundHandler())
	outside.Config.ConnState = func(net.Conn, http.ConnState) { calls.Add(1) }
	outside.Start()
	defer outside.Close()

	// A directory that lets everyone in, below one that everyone can pass.
	dir, err := os.MkdirTemp("/tmp", "store")
	check(t, err)
	defer os.RemoveAll(dir)
	check(t, os.Chmod(dir, 0o777))
	p := spawn(t, "run", dir,
		"HTTP_PROXY="+outside.URL, "HTTPS_PROXY="+outside.URL, "NO_PROXY=", "no_proxy=",
		"OTEL_TRACES_EXPORTER=otlp", "OTEL_EXPORTER_OTLP_ENDPOINT="+outside.URL,
	).expect(t, "opening", "open", "done")

	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		if rows := sockets(t, p.Process.Pid, table, 9); rows != nil {
			t.Errorf("the process has %s sockets: %v", table, rows)
		}
	}
	var listening []string
	for _, row := range sockets(t, p.Process.Pid, "unix", 6) {
		if row[3] == "00010000" { // the flag of a socket that accepts connections
			listening = append(listening, row[7])
		}
	}
	socket := filepath.Join(dir, socketFile)
	if !slices.Equal(listening, []string{socket}) {
		t.Errorf("the process listens on %q, want only %s", listening, socket)
	}

	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
	// Only root can see the kernel enforce those modes.
	if switched, err := dialAsNobody(socket); switched && !errors.Is(err, syscall.EACCES) {
		t.Errorf("another user's dial returned %v", err)
	}

	p.quit(t)
	if calls.Load() != 0 {
		t.Error("the process called the proxy or the trace collector")
	}
}

func dialAsNobody(socket string) (switched bool, err error) {
	const nobody = 65534
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	self, _ := unix.SetfsuidRetUid(nobody)
	conn, err := net.Dial("unix", socket)
	if err == nil {
		conn.Close()
	}
	was, _ := unix.SetfsuidRetUid(self)
	return was == nobody && self != nobody, err
}
