package removal

import (
	"context"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/protocol"
)

// prove has the survivors prove their health.
func (r Removal) prove(ctx context.Context) (protocol.Proof, error) {
	return protocol.Prove(r.Plan.Others, func(hosts []hostinfo.Host) (observed.Etcd, error) {
		r.Plan.Others = hosts
		return r.survey(ctx)
	})
}

// survey asks the survivors, and the target too if its own vote is needed.
func (r Removal) survey(ctx context.Context) (observed.Etcd, error) {
	// A target that we have stopped will not follow, and there is no need to wait for that.
	watch := func(id raft.ID) bool { return id != r.target() || !r.Plan.ControlsHost() }
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, watch)
	if err != nil || r.Plan.Order != op.LeaveFirst || !r.Plan.ControlsHost() || !etcd.Has(r.target()) {
		return etcd, err
	}
	// A sick target also stops last, and may be slow to fail a question that nothing rests on.
	if len(quorum.Survivors(etcd, r.target())) > len(etcd.Voters())/2 {
		return etcd, nil
	}
	return r.Cluster.Members.Survey(ctx, r.withTarget(), watch)
}
