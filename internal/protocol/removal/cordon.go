package removal

import (
	"context"
	"fmt"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// Evictor evicts the node's pods. It waits for them to stop unless the kubelet is dead, and ends when permit refuses.
type Evictor func(kubeletDead bool, permit func() error) error

// Drain cordons the target's node and has its pods evicted, if the membership is the pinned one and
// the claim is this job's.
func (r Removal) Drain(ctx context.Context, evict Evictor) error {
	if err := r.awaitSilence(ctx); err != nil {
		return err
	}
	server := background.Start(func() (API, error) { return r.Cluster.API(ctx, r.Plan.Others) })
	if _, err := r.Unchanged(ctx); err != nil {
		return err
	}
	api, err := server()
	if err != nil {
		return err
	}
	dead, err := r.kubeletStillDead(ctx, api)
	if err != nil {
		return err
	}
	// The claim is checked after the Node is read. So an undo that the check misses changes the Node
	// after that read, and the cordon fails however late it comes.
	permit := r.permit(ctx, api, claim.Check)
	if err := api.Cordon(ctx, r.Plan.Node.Object, cordonMark(r.Holder), permit); err != nil {
		return err
	}
	if err := evict(dead, permit); err != nil || !dead {
		return err
	}
	// A kubelet that has come back meanwhile gets the time to stop its pods.
	if dead, err = r.kubeletStillDead(ctx, api); err != nil || dead {
		return err
	}
	return evict(false, permit)
}

// cordonMark differs from holder to holder, so that taking a cordon over changes the Node.
func cordonMark(holder claims.Holder) string {
	return fmt.Sprintf("%s (run %s, round %d)", holder.Workflow, holder.Run, holder.Round+1)
}
