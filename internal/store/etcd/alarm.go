package etcd

import (
	"context"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/unseat/unseat/internal/model/raft"
)

// Checksum sums up this member's keys, as etcd's own check for corruption does.
func (c *Client) Checksum(ctx context.Context) (raft.Checksum, error) {
	sum, err := c.maintenance.HashKV(ctx, &pb.HashKVRequest{})
	return raft.Checksum{
		Hash: sum.GetHash(), Revision: sum.GetHeader().GetRevision(), Compacted: sum.GetCompactRevision(),
	}, rpctypes.Error(err)
}

// Disarm ends an alarm in the whole cluster. One that is not raised is no error.
func (c *Client) Disarm(ctx context.Context, alarm raft.Alarm) error {
	_, err := c.maintenance.Alarm(ctx, &pb.AlarmRequest{
		Action: pb.AlarmRequest_DEACTIVATE, MemberID: uint64(alarm.MemberID),
		Alarm: pb.AlarmType(pb.AlarmType_value[alarm.Kind]),
	})
	return rpctypes.Error(err)
}
