package protocol

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/raft"
)

// Newcomers turns blank hosts into controllers, and back.
type Newcomers interface {
	// Read returns a host with its facts, or with why there are none.
	Read(ctx context.Context, host hostinfo.Host) hostinfo.Host
	// Prepare gives the newcomer its program, keys and configuration, and starts nothing.
	Prepare(ctx context.Context, join joining.Join) (joining.Report, error)
	// Start starts the distribution on the newcomer, with a token of that lifetime if it needs one.
	Start(ctx context.Context, join joining.Join, lifetime time.Duration) (joining.Report, error)
	// Tell runs on the newcomer an action that needs nothing from another host.
	Tell(ctx context.Context, join joining.Join, action fence.JoinAction) (joining.Report, error)
	// Revoke revokes the join's tokens through the first of these hosts that can.
	Revoke(ctx context.Context, join joining.Join, hosts []hostinfo.Host) ([]string, error)

	// AddLearner and Promote each send one request. Only [raft.ErrRejected] means that it can never commit.
	AddLearner(ctx context.Context, through hostinfo.Host, peerURL string) error
	Promote(ctx context.Context, through hostinfo.Host, id raft.ID) error

	// Serves fails unless the host's own API server is ready, and serves a quorum read.
	Serves(ctx context.Context, host hostinfo.Host) error
	// ShapeNode gives a Node the labels that it lacks, and the taints. It returns the Node, or nil if there is none.
	ShapeNode(ctx context.Context, hosts []hostinfo.Host, wanted joining.Node) (*joining.Node, error)
}

// JoinObserver reads what the plan of a join is made from. It changes nothing and decides nothing.
type JoinObserver interface {
	Inspect(ctx context.Context, draft admit.Draft) (joining.Inspection, error)
}
