// Package rebuild makes the data of a new etcd membership from that of one member, or from a backup.
//
// It does in one go what a start with --force-new-cluster and a snapshot restore each do in part, with etcd's own
// libraries. So the hosts need no tool, and no member is ever started with a flag that must come off again.
package rebuild

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/store/backup"
)

// quiet is the logger of etcd's libraries, which would end the process for a write that fails.
var quiet = zap.NewNop().WithOptions(zap.WithFatalHook(zapcore.WriteThenPanic))

// Data is a database on this machine. Its file has no name, so no Secret outlasts the process.
type Data struct {
	file *os.File
	// original holds the hash of each block as it was read.
	original [][sha256.Size]byte
	contents recovering.Contents
	// index is that of the last entry which has been applied, and term is Raft's.
	index, term uint64
	// proposed holds the members that the log adds without knowing that to be committed.
	proposed []raft.ID
	founding recovering.Founding
	// snapshot is the content of the new members' first snapshot file.
	snapshot []byte
}

// OfMember reads a member's database, and applies all that its log has beyond that.
//
// That includes entries which the member does not know to be committed. The leader may have acknowledged them, and
// any others may take effect, since no client was told that they had failed.
func OfMember(ctx context.Context, files Files) (*Data, error) {
	source := &transfer{ReadCloser: files.Open(ctx, Database)}
	defer source.Close()
	return load(func(file *os.File) error {
		_, err := io.Copy(file, source)
		return cmp.Or(source.failure, err)
	}, func(index uint64) (log, error) { return files.logAfter(ctx, index) })
}

// OfBackup reads a snapshot, and also returns the SHA-256 of its file.
func OfBackup(snapshot io.ReadCloser) (data *Data, sum string, err error) {
	source := &transfer{ReadCloser: snapshot}
	defer source.Close()
	data, err = load(func(file *os.File) (err error) {
		var size int64
		if size, sum, err = backup.Copy(file, source); errors.Is(err, backup.ErrHash) {
			err = recovering.Damage(err.Error() + ", so it is damaged, cut short, or no etcd snapshot")
		}
		return cmp.Or(source.failure, err, file.Truncate(size))
	}, func(uint64) (log, error) { return log{}, nil })
	return data, sum, err
}

func load(fill func(*os.File) error, logAfter func(index uint64) (log, error)) (*Data, error) {
	file, err := os.CreateTemp("", "unseat-")
	if err != nil {
		return nil, err
	}
	d := &Data{file: file}
	for _, step := range []func() error{
		func() error { return os.Remove(file.Name()) },
		func() error { return fill(file) },
		func() (err error) { d.original, _, err = d.hashes(); return err },
		func() error { return check(d.path()) },
		func() error {
			return d.edit(func(store backend.Backend) error {
				d.index, d.term = schema.ReadConsistentIndex(store.ReadTx())
				rest, err := logAfter(d.index)
				if err != nil {
					return err
				}
				return d.replay(store, rest)
			})
		},
	} {
		if err := step(); err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

// Contents says what the data held before [Data.Found].
func (d *Data) Contents() recovering.Contents { return d.contents }

// Close frees the file.
func (d *Data) Close() { _ = d.file.Close() } // nothing in it is needed any more

func (d *Data) path() string { return fmt.Sprintf("/dev/fd/%d", d.file.Fd()) }

// edit opens the database as etcd does, whose libraries report every failure by a panic.
func (d *Data) edit(change func(backend.Backend) error) (err error) {
	defer recoverInto(&err, func(cause string) error { return fmt.Errorf("edit the database: %s", cause) })
	config := backend.DefaultBackendConfig(quiet)
	config.Path, config.UnsafeNoFsync, config.MmapSize = d.path(), true, 0
	// A timer would commit in a goroutine of its own, where a full disk would end the process.
	config.BatchInterval = 1<<63 - 1
	store := backend.New(config)
	err = change(store)
	return cmp.Or(err, store.Close())
}

func recoverInto(err *error, word func(cause string) error) {
	if cause := recover(); cause != nil {
		*err = word(fmt.Sprint(cause))
	}
}

// survivingFaults turns a read outside a mapped file into a panic, until what it returns is called.
func survivingFaults() (restore func()) {
	before := debug.SetPanicOnFault(true)
	return func() { debug.SetPanicOnFault(before) }
}
