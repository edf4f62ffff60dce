package distro

import (
	"bytes"
	"encoding/hex"
	"io"
	"io/fs"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/fileutil"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/model/raft"
)

// damagedStamp is how much of an unreadable log's head stands for it. No entry begins that early.
const damagedStamp = 48

// readLogHead finds the identity in the first bytes of a write-ahead log, given in hex. The stamp
// is bytes that the head of every segment of this log has. A damaged log has a stamp and no identity.
func readLogHead(hexHead string) (identity raft.Identity, stamp string) {
	head, _ := hex.DecodeString(hexHead)
	decoder := wal.NewDecoder(Segment(bytes.NewReader(head), int64(len(head))))
	var record walpb.Record
	for decoder.Decode(&record) == nil {
		var metadata etcdserverpb.Metadata
		switch {
		case record.GetType() == wal.CrcType:
			// Each segment carries on the checksum of the one before.
			decoder.UpdateCRC(record.GetCrc())
		case record.GetType() == wal.MetadataType && proto.Unmarshal(record.GetData(), &metadata) == nil:
			identity = raft.Identity{ClusterID: raft.ID(metadata.GetClusterID()), MemberID: raft.ID(metadata.GetNodeID())}
			return identity, hex.EncodeToString(record.GetData())
		}
	}
	return raft.Identity{}, hex.EncodeToString(head[:min(len(head), damagedStamp)])
}

// Segment lets etcd's decoder read a segment that is no file here, and has at most that size.
func Segment(content io.Reader, size int64) fileutil.FileReader { return segmentHead{content, size} }

// segmentHead is as much of a file as etcd's decoder asks for.
type segmentHead struct {
	io.Reader
	size int64
}

func (h segmentHead) FileInfo() (fs.FileInfo, error) { return segmentInfo{size: h.size}, nil }

type segmentInfo struct {
	fs.FileInfo
	size int64
}

func (i segmentInfo) Size() int64  { return i.size }
func (i segmentInfo) Name() string { return "write-ahead log" }
