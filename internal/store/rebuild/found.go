package rebuild

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/snap"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v2store"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
)

// Found makes the data that of a new membership. Call it once.
func (d *Data) Found(founding recovering.Founding) error {
	d.founding, d.index, d.term = founding, d.index+1, max(d.term+1, founding.Term)
	return d.edit(func(store backend.Backend) error {
		members := schema.NewMembershipBackend(quiet, store)
		for _, id := range slices.Concat(founding.Removed, d.contents.Removed, d.proposed) {
			members.MustDeleteMemberFromBackend(types.ID(id))
		}
		for _, old := range d.contents.Members {
			members.MustDeleteMemberFromBackend(types.ID(old.ID))
		}
		for _, member := range founding.Members {
			members.MustSaveMemberToBackend(&membership.Member{
				ID: types.ID(member.ID), RaftAttributes: membership.RaftAttributes{PeerURLs: member.PeerURLs},
				Attributes: membership.Attributes{Name: member.Name},
			})
		}
		// They name members that are gone. etcd raises each again if its cause remains.
		alarms := schema.NewAlarmBackend(quiet, store)
		raised, err := alarms.GetAllAlarms()
		for _, alarm := range raised {
			alarms.MustDeleteAlarm(alarm)
		}

		tx := store.BatchTx()
		tx.LockOutsideApply()
		// etcd takes its revision to be at least the compacted one, and ends each watch from before that.
		mvcc.UnsafeSetScheduledCompact(tx, founding.Revision)
		mvcc.UnsafeSetFinishedCompact(tx, founding.Revision)
		schema.UnsafeUpdateConsistentIndexForce(tx, d.index, d.term)
		schema.MustUnsafeSaveConfStateToBackend(quiet, tx, d.voters())
		tx.Unlock()
		store.ForceCommit()

		// etcd up to 3.5 reads its members from the snapshot file, in the form of its old key store.
		legacy := v2store.New("/0", "/1")
		clusterIn(store).Store(legacy)
		var saveErr error
		d.snapshot, saveErr = legacy.SaveNoCopy()
		return cmp.Or(err, saveErr)
	})
}

func (d *Data) voters() *raftpb.ConfState {
	state := new(raftpb.ConfState)
	for _, member := range d.founding.Members {
		state.Voters = append(state.Voters, uint64(member.ID))
	}
	slices.Sort(state.Voters)
	return state
}

// smallFile is more than a new log or a snapshot file has in it. The rest of a log is room, which etcd makes again.
const smallFile = 1 << 20

// filesOf returns a new member's log and snapshot file by name, each in gzip. Neither has any of the keys.
func (d *Data) filesOf(member raft.ID) (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "unseat-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	snapshot := &raftpb.Snapshot{
		Data: d.snapshot, Metadata: &raftpb.SnapshotMetadata{Index: &d.index, Term: &d.term, ConfState: d.voters()},
	}
	if err := cmp.Or(snap.New(quiet, dir).SaveSnap(snapshot), d.writeLog(filepath.Join(dir, "wal"), member)); err != nil {
		return nil, err
	}
	snapshots, _ := filepath.Glob(filepath.Join(dir, "*.snap")) // the patterns are valid
	segments, _ := filepath.Glob(filepath.Join(dir, "wal", "*.wal"))
	files := map[string][]byte{}
	for _, path := range append(snapshots, segments...) {
		if files[filepath.Base(path)], err = compressed(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// writeLog writes the log of a member that has just taken a snapshot of all that it has.
func (d *Data) writeLog(dir string, member raft.ID) error {
	identity, err := proto.Marshal(&pb.Metadata{NodeID: new(uint64(member)), ClusterID: new(uint64(d.founding.ClusterID))})
	if err != nil {
		return err
	}
	written, err := wal.Create(quiet, dir, identity)
	if err != nil {
		return err
	}
	return cmp.Or(
		written.SaveSnapshot(&walpb.Snapshot{Index: &d.index, Term: &d.term, ConfState: d.voters()}),
		written.Save(&raftpb.HardState{Term: &d.term, Commit: &d.index}, nil),
		written.Close(),
	)
}

func compressed(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = io.Copy(packer, io.LimitReader(file, smallFile))
	err = cmp.Or(err, packer.Close())
	return packed.Bytes(), err
}
