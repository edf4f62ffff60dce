package removal

import (
	"context"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

// rule says whether a claim lets a job act.
type rule func(claims.Claim, op.Job) *reason.Reason

// permit returns what reads the claim afresh, and refuses unless it passes the rule.
func (r Removal) permit(ctx context.Context, api protocol.API, allows rule) func() error {
	return func() error {
		current, err := api.Claim(ctx)
		if err == nil {
			err = errorOf(allows(current, r.Job))
		}
		return err
	}
}

// stillHolds refuses unless the job holds the claim, and is going forward.
func (r Removal) stillHolds(ctx context.Context, api protocol.API) error {
	return r.permit(ctx, api, claim.Check)()
}

// apiIfHeld returns a survivor's API server, if the job still holds the claim.
func (r Removal) apiIfHeld(ctx context.Context) (protocol.API, error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return nil, r.withCause(ctx, err)
	}
	return api, r.stillHolds(ctx, api)
}

// epochIn returns the epoch of the job's own tenure, and never a later holder's. It is zero for a run
// that an earlier release began, once that run has lost the claim.
func (r Removal) epochIn(current claims.Claim) int64 {
	if claim.Own(current, r.Holder) != nil {
		return current.Epoch
	}
	return r.Epoch
}
