package removal

import (
	"context"

	"github.com/unseat/unseat/internal/claim"
)

// Cordon cordons the target's node, if the membership is the pinned one and the claim is this job's.
func (r Removal) Cordon(ctx context.Context) error {
	if err := r.awaitSilence(ctx); err != nil {
		return err
	}
	if _, err := r.Unchanged(ctx); err != nil {
		return err
	}
	api, err := r.Cluster.API(ctx, r.Plan.Others)
	if err != nil {
		return err
	}
	// The claim is checked after the Node is read. So an undo that the check misses changes the Node
	// after that read, and the cordon fails however late it comes.
	return api.Cordon(ctx, r.Plan.Node.Object, r.Holder.Workflow, func() error {
		current, err := api.Claim(ctx)
		if err == nil {
			_, err = orRefused(current, claim.Check(current, r.Job))
		}
		return err
	})
}
