//go:build lab

package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// smallDisk mounts a disk of 64 MiB, which only the lab's sandbox sees. fill leaves so many bytes of it free.
func (s scene) smallDisk() (dir string, fill func(free int64), empty func()) {
	s.t.Helper()
	dir = filepath.Join(s.Home(), "disk")
	s.must(os.Mkdir(dir, 0o700))
	s.must(syscall.Mount("none", dir, "tmpfs", 0, "size=64m"))
	s.t.Cleanup(func() { s.must(syscall.Unmount(dir, syscall.MNT_DETACH)) })
	filler := filepath.Join(dir, "filler")
	fill = func(free int64) {
		if err := os.WriteFile(filler, make([]byte, 64<<20), 0o600); !errors.Is(err, syscall.ENOSPC) && err != nil {
			s.t.Fatal(err)
		}
		info, err := os.Stat(filler)
		s.must(err)
		s.must(os.Truncate(filler, info.Size()-free))
	}
	return dir, fill, func() { s.must(os.Remove(filler)) }
}

func TestAStateFolderThatFillsUpIsNamedAtOnce(t *testing.T) {
	s := newScene(t, lab.Spec{})
	dir, fill, empty := s.smallDisk()
	for _, free := range []int64{0, 8 << 20} {
		fill(free)
		s.remove("cp3", "--state-dir", dir).refused(codes.StoreUnusable, dir, "is full", "--state-dir")
		s.wantUntouched("cp3")
		empty()
	}

	stop := s.hold("cp3", "systemctl stop")
	removal := s.start("remove", "cp3", "--yes", "--state-dir", dir)
	s.must(stop.Await())
	fill(0)
	s.must(stop.Release())
	removal.wait().refused(codes.StoreUnusable, dir, "is full", "unseat restore cp3")
	empty()
	s.remove("cp3", "--state-dir", dir).succeeded()
	s.wantRemoved("cp3")
}

func TestADamagedStoreIsNamedWithTheWayOut(t *testing.T) {
	s := newScene(t, lab.Spec{})
	removal, stop := s.heldAtStop(s.start)
	removal.kill()
	s.must(stop.Release())
	s.unseat("status").succeeded() // it moves the write-ahead log into the database
	stores, err := filepath.Glob(filepath.Join(s.Home(), "state", "unseat", "*", "temporal.db"))
	if s.must(err); len(stores) != 1 {
		t.Fatalf("the stores are %v", stores)
	}
	whole, err := os.ReadFile(stores[0])
	s.must(err)

	var refusal *op.Refusal
	const page = 4096
	for _, damaged := range [][]byte{
		bytes.Repeat([]byte("not a database"), page),
		whole[:len(whole)/2],
		append(bytes.Clone(whole[:8*page]), make([]byte, len(whole)-8*page)...),
	} {
		s.must(os.WriteFile(stores[0], damaged, 0o600))
		refusal = s.remove("cp3").refused(codes.StoreUnusable, filepath.Dir(stores[0]), "is damaged")
	}
	_, move, _ := strings.Cut(refusal.Next, "\n")
	s.must(s.Command("sh", "-c", move).Run())
	s.remove("cp3").is(op.Removed, s.id("cp3")).says("took the claim over")
	s.wantRemoved("cp3")
}
