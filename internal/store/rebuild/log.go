package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/recovering"
)

// Database is the name by which [Files] opens a member's database.
const Database = "db"

// Files are those of one member.
type Files struct {
	// Segments names the files of its log, the oldest first.
	Segments []string
	// Open opens one of those, or the [Database]. A read fails with [fs.ErrNotExist] if there is no such file.
	Open func(ctx context.Context, name string) io.ReadCloser
}

// Position returns how far the member's log goes. Most often that takes only the log's last segment.
func (f Files) Position(ctx context.Context) (recovering.Log, error) {
	for _, name := range slices.Backward(f.Segments) {
		read := log{after: math.MaxUint64}
		if err := read.segment(ctx, f, name); err != nil || read.end.Last > 0 {
			read.end.Changing = read.lastChange > read.committed
			return read.end, err
		}
	}
	return recovering.Log{}, recovering.Damage("it has no write-ahead log with an entry in it")
}

// log is the part of a write-ahead log that comes after an index.
type log struct {
	after     uint64
	entries   []*raftpb.Entry
	end       recovering.Log
	committed uint64
	// lastChange is the index of the last change of members.
	lastChange uint64
	// crc is that with which the next segment must begin.
	crc uint32
}

// logAfter reads all entries after an index, be they committed or not.
func (f Files) logAfter(ctx context.Context, index uint64) (log, error) {
	read, first := log{after: index}, 0
	for i, name := range f.Segments {
		var sequence, begins uint64
		if _, err := fmt.Sscanf(name, "%016x-%016x.wal", &sequence, &begins); err == nil && begins <= index+1 {
			first = i
		}
	}
	for _, name := range f.Segments[first:] {
		if err := read.segment(ctx, f, name); err != nil {
			return read, err
		}
	}
	if reaches := index + uint64(len(read.entries)); reaches < max(read.committed, read.end.Last) {
		return read, recovering.Damage(fmt.Sprintf("its database and its log have nothing between entries %d and %d",
			reaches, max(read.committed, read.end.Last)))
	}
	return read, nil
}

// largestSegment bounds what one record can make the decoder allocate. etcd begins a new segment after 64 MB.
const largestSegment = 1 << 30

func (l *log) segment(ctx context.Context, f Files, name string) error {
	file := &transfer{ReadCloser: f.Open(ctx, name)}
	defer file.Close()
	decoder := wal.NewDecoder(distro.Segment(file, largestSegment))
	var err error
	for record := new(walpb.Record); err == nil; {
		if err = decoder.Decode(record); err == nil {
			err = l.take(record, decoder)
		}
	}
	l.crc = decoder.LastCRC()
	// A write that a crash has torn was never acknowledged. etcd drops it too.
	torn := errors.Is(err, io.ErrUnexpectedEOF) && name == f.Segments[len(f.Segments)-1]
	if file.failure != nil || errors.Is(err, io.EOF) || torn {
		return file.failure
	}
	return recovering.Damage(fmt.Sprintf("the segment %s of its log is damaged: %v", name, err))
}

func (l *log) take(record *walpb.Record, decoder wal.Decoder) error {
	switch record.GetType() {
	case wal.CrcType:
		if l.crc != 0 && l.crc != record.GetCrc() {
			return errors.New("it does not follow the one before")
		}
		decoder.UpdateCRC(record.GetCrc())
	case wal.StateType:
		var state raftpb.HardState
		err := proto.Unmarshal(record.GetData(), &state)
		l.committed = state.GetCommit()
		return err
	case wal.SnapshotType:
		var snapshot walpb.Snapshot
		err := proto.Unmarshal(record.GetData(), &snapshot)
		// One that the leader has sent stands for entries that this log never had.
		if snapshot.GetIndex() > l.end.Last || snapshot.GetTerm() > l.end.Term {
			l.end, l.entries = recovering.Log{Term: snapshot.GetTerm(), Last: snapshot.GetIndex()}, nil
		}
		return err
	case wal.EntryType:
		entry := new(raftpb.Entry)
		err := proto.Unmarshal(record.GetData(), entry)
		l.append(entry)
		return err
	}
	return nil
}

// append drops all entries from this one's index on, as a new leader has.
func (l *log) append(entry *raftpb.Entry) {
	l.end = recovering.Log{Term: entry.GetTerm(), Last: entry.GetIndex()}
	if entry.GetType() != raftpb.EntryNormal {
		l.lastChange = entry.GetIndex()
	}
	switch position := entry.GetIndex() - l.after - 1; {
	case entry.GetIndex() <= l.after:
		l.entries = nil
	case position <= uint64(len(l.entries)):
		l.entries = append(l.entries[:position], entry)
	}
}

// transfer tells a failure to read a file from damage in what was read.
type transfer struct {
	io.ReadCloser
	failure error
}

func (t *transfer) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		t.failure = recovering.Damage(err.Error())
	case !errors.Is(err, io.EOF):
		t.failure = cmp.Or(t.failure, err)
	}
	return n, err
}
