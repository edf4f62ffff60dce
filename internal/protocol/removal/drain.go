package removal

import (
	"context"
	"errors"
	"fmt"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// Drain cordons the target's node and evicts its pods, if the membership is the pinned one and the claim is this
// job's. It goes on from resume, which may be nil, and tells watch of each progress. It returns how far it came,
// which is nil if it did not get as far as the evictions.
func (r Removal) Drain(
	ctx context.Context, resume *nodedrain.Progress, watch func(nodedrain.Progress),
) (*nodedrain.Progress, error) {
	api, dead, cordonErr := r.cordon(ctx)
	// A dead kubelet starts no pod and has none to stop, so neither a cordon nor an eviction is worth a dead voter.
	passable := func(err error) bool { return err == nil || dead && errors.Is(err, protocol.ErrRejected) }
	if !passable(cordonErr) {
		return nil, r.ifReplaced(cordonErr)
	}
	eviction := protocol.Eviction{
		KubeletDead: dead, Uncordoned: cordonErr != nil, Permit: r.permit(ctx, api, claim.Check), Resume: resume,
	}
	eviction.Watch = func(progress nodedrain.Progress) {
		eviction.Resume = &progress
		watch(progress)
	}
	reached, err := api.Evict(ctx, r.Job, eviction)
	if dead && passable(err) {
		reached.EvictionRejected = textOf(err)
		// A kubelet that has come back meanwhile needs the cordon, and gets the time to stop its pods.
		if eviction.KubeletDead, err = r.kubeletStillDead(ctx, api); err == nil && !eviction.KubeletDead {
			if err = cordonErr; err == nil {
				reached, err = api.Evict(ctx, r.Job, eviction)
			}
		}
	}
	reached.CordonRejected = textOf(cordonErr)
	// An attempt that was killed may have evicted pods since its last heartbeat, which no retry sees.
	if r.Retry && r.Plan.Drain != nil {
		reached.Total = max(reached.Total, r.Plan.Drain.Evict)
	}
	return &reached, r.ifReplaced(err)
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// ifReplaced refuses if a cordon or an eviction has found another Node than the pinned one.
func (r Removal) ifReplaced(err error) error {
	if errors.Is(err, protocol.ErrNodeReplaced) {
		return reason.Of(reason.DrainedNodeReplaced{Node: r.Plan.Node.Name, Again: r.Pinned()})
	}
	return err
}

// cordon cordons the target's node. It returns the API server that it used, and whether the kubelet is still dead.
func (r Removal) cordon(ctx context.Context) (api protocol.API, kubeletDead bool, err error) {
	if err := r.awaitSilence(ctx); err != nil {
		return nil, false, err
	}
	server := background.Start(func() (protocol.API, error) { return r.Cluster.Kubernetes.API(ctx, r.Plan.Others) })
	if _, err := r.Unchanged(ctx); err != nil {
		return nil, false, err
	}
	if api, err = server(); err != nil {
		return nil, false, err
	}
	if kubeletDead, err = r.kubeletStillDead(ctx, api); err != nil {
		return nil, false, err
	}
	// The claim is checked after the Node is read. So an undo that the check misses changes the Node
	// after that read, and the cordon fails however late it comes.
	return api, kubeletDead, api.Cordon(ctx, r.Plan.Node.Object, cordonMark(r.Holder), r.permit(ctx, api, claim.Check))
}

// cordonMark differs from holder to holder, so that taking a cordon over changes the Node.
func cordonMark(holder claims.Holder) string {
	return fmt.Sprintf("%s (run %s, round %d)", holder.Workflow, holder.Run, holder.Round+1)
}
