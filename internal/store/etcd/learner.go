package etcd

import (
	"context"
	"fmt"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/unseat/unseat/internal/model/raft"
)

// AddLearner asks this member to add a learner. The error is a [raft.ErrRejected] if etcd has certainly not acted.
func (c *Client) AddLearner(ctx context.Context, peerURL string) error {
	_, err := c.cluster.MemberAdd(ctx, &pb.MemberAddRequest{PeerURLs: []string{peerURL}, IsLearner: true})
	return rejectedIf(err, rpctypes.ErrUnhealthy, rpctypes.ErrPeerURLExist, rpctypes.ErrTooManyLearners)
}

// Promote asks this member to give a learner the vote. etcd rejects that until the learner has caught up.
func (c *Client) Promote(ctx context.Context, id raft.ID) error {
	_, err := c.cluster.MemberPromote(ctx, &pb.MemberPromoteRequest{ID: uint64(id)})
	return rejectedIf(err, rpctypes.ErrMemberLearnerNotReady, rpctypes.ErrMemberNotLearner,
		rpctypes.ErrMemberNotEnoughStarted, rpctypes.ErrMemberNotFound)
}

func rejectedIf(err error, rejections ...error) error {
	if err = rpctypes.Error(err); slices.Contains(rejections, err) {
		return fmt.Errorf("%w: %w", raft.ErrRejected, err)
	}
	return err
}
