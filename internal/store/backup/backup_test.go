package backup_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/store/backup"
)

var (
	member = raft.Identity{ClusterID: 0xc1, MemberID: 3}
	noon   = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
)

// database streams as etcd does: in chunks of 32 KiB, and then its hash.
type database struct {
	chunks int
	size   int64
	// spoil may change what is sent last.
	spoil func(hash []byte) ([]byte, error)
}

func (d database) Size(context.Context) (int64, error) { return d.size, nil }

func (d database) Snapshot(_ context.Context, w io.Writer) (err error) {
	hash, chunk := sha256.New(), make([]byte, 32<<10)
	both := io.MultiWriter(hash, w)
	for n := range d.chunks {
		chunk[0] = byte(n)
		if _, err := both.Write(chunk); err != nil {
			return err
		}
	}
	tail := hash.Sum(nil)
	if d.spoil != nil {
		tail, err = d.spoil(tail)
	}
	_, writeErr := w.Write(tail)
	return errors.Join(err, writeErr)
}

func save(t testing.TB, dir string, source database, of raft.Identity, at time.Time) op.BackupFile {
	t.Helper()
	file, err := backup.Take(t.Context(), source, backup.Here(dir), of, at)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	var got []string
	for _, entry := range entries {
		got = append(got, filepath.Join(dir, entry.Name()))
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestASnapshotIsWholeAndPrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), `it's a "new" $(folder) *`)
	file := save(t, dir, database{chunks: 5}, member, noon)
	wantFiles(t, dir, filepath.Join(dir, "etcd-c1-20260102T120000.000Z-before-3.db"))
	stored, err := os.ReadFile(file.Path)
	if err != nil || len(stored) != 5<<15+sha256.Size || file.Size != int64(len(stored)) ||
		file.SHA256 != fmt.Sprintf("%x", sha256.Sum256(stored)) {
		t.Errorf("%+v does not describe its %d bytes: %v", file, len(stored), err)
	}
	for path, want := range map[string]os.FileMode{dir: 0o700, file.Path: 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is not of mode %v: %v", path, want, err)
		}
	}
}

func TestAFailedSnapshotLeavesNothingAndCostsNothing(t *testing.T) {
	dir := t.TempDir()
	var earlier []string
	for n := range 3 {
		earlier = append(earlier, save(t, dir, database{chunks: 1}, member, noon.Add(time.Duration(n)*time.Hour)).Path)
	}
	spoilt := func(spoil func([]byte) ([]byte, error)) database { return database{chunks: 3, spoil: spoil} }
	for name, test := range map[string]struct {
		source database
		want   string
	}{
		"a flipped bit": {spoilt(func(hash []byte) ([]byte, error) { hash[7] ^= 1; return hash, nil }), "does not match"},
		"cut short":     {spoilt(func([]byte) ([]byte, error) { return nil, nil }), "does not match"},
		"empty":         {database{}, "does not match"},
		"a broken link": {spoilt(func([]byte) ([]byte, error) { return nil, io.ErrUnexpectedEOF }), "unexpected EOF"},
		"no space":      {database{chunks: 1000, size: 1 << 60}, "BackupFailed: the backup cannot be written to " + dir},
	} {
		_, err := backup.Take(t.Context(), test.source, backup.Here(dir), member, noon.AddDate(0, 0, 1))
		if why, refused := errors.AsType[*reason.Reason](err); refused {
			err = explain.Writer{}.Refusal(why)
		}
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
		wantFiles(t, dir, earlier...)
	}
}

func TestSavingDeletesNoBackup(t *testing.T) {
	dir := t.TempDir()
	other := save(t, dir, database{chunks: 1}, raft.Identity{ClusterID: 0xc12, MemberID: 3}, noon).Path
	copied := filepath.Join(dir, "etcd-c1-my-own-copy.db")
	for _, path := range []string{copied, filepath.Join(dir, "etcd-c1-killed.db.partial")} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var paths []string
	var want []backup.Stored
	for n := range 5 {
		at := noon.AddDate(0, 0, n)
		paths = append(paths, save(t, dir, database{chunks: 1}, member, at).Path)
		want = append(want, backup.Stored{Path: paths[n], Taken: at, Before: member.MemberID})
	}
	wantFiles(t, dir, append(paths, other, copied)...)
	if got, err := backup.Here(dir).List(t.Context(), member.ClusterID); err != nil || !slices.Equal(got, want) {
		t.Errorf("the list is %v, want %v: %v", got, want, err)
	}
}

func TestWhichBackupsARemovalDisplaces(t *testing.T) {
	// Each backup is a digit for its member and a letter for its run, the oldest first. Member 9 stays.
	members := raft.Membership{Members: []raft.Member{{ID: 9}}}
	for _, c := range []struct{ name, stored, own, want string }{
		{"the first three stay", "1a 2a 3a", "3a", ""},
		{"the oldest removal's goes", "1a 2a 3a 4a", "4a", "1a"},
		{"refused runs for another member do not count", "1a 9a 9b 9c 2a", "2a", "9b 9a"},
		{"refused runs for the same member do not count", "1a 2a 3a 3b 3c", "3c", "3b 3a"},
		{"an earlier removal counts once", "1a 2a 2b 2c 3a", "3a", "2b 2a"},
		{"a worker whose clock is behind keeps its own", "4a 1a 2a 3a", "4a", "1a"},
		{"those taken on request neither go nor count", "0a 0b 1a 2a 0c 3a 4a", "4a", "1a"},
		{"a store that lacks the run's own loses none", "1a 2a 3a 4a", "5a", ""},
	} {
		var stored []backup.Stored
		for path := range strings.FieldsSeq(c.stored) {
			stored = append(stored, backup.Stored{Path: path, Before: raft.ID(path[0] - '0')})
		}
		if got := strings.Join(backup.Displaced(stored, c.own, members), " "); got != c.want {
			t.Errorf("%s: %q go, want %q", c.name, got, c.want)
		}
	}
}

// overtaken is a database whose snapshot a late attempt interrupts.
type overtaken struct {
	database
	late func()
}

func (o overtaken) Snapshot(ctx context.Context, w io.Writer) error {
	// More than a pipe holds has been sent by now, so the file exists.
	defer o.late()
	return o.database.Snapshot(ctx, w)
}

func TestAnAttemptThatALateOneDisturbsIsRetried(t *testing.T) {
	dir := t.TempDir()
	var late op.BackupFile
	source := overtaken{database{chunks: 64}, func() {
		late, _ = backup.Take(t.Context(), database{chunks: 1}, backup.Here(dir), member, noon.Add(time.Second))
	}}
	_, err := backup.Take(t.Context(), source, backup.Here(dir), member, noon)
	if _, final := errors.AsType[*reason.Reason](err); err == nil || final {
		t.Errorf("got %v, want an error that is no refusal", err)
	}
	wantFiles(t, dir, late.Path)
}

func BenchmarkTwoGigabytes(b *testing.B) {
	const size = 2 << 30
	b.SetBytes(size)
	b.ReportAllocs()
	for b.Loop() {
		save(b, b.TempDir(), database{chunks: size >> 15, size: size}, member, noon)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapSys)/(1<<20), "heap-MiB")
}
