package access

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// planBatch looks at each host as its own removal will, and plans them together.
func (c *Cluster) planBatch(ctx context.Context, batch op.Request) (op.Plan, error) {
	looks := make([]observed.Findings, len(batch.Hosts))
	var looking errgroup.Group
	for i, host := range batch.Hosts {
		looking.Go(func() (err error) {
			looks[i], err = c.Look(ctx, batch.Only(host, batch.Gone))
			return err
		})
	}
	if err := looking.Wait(); err != nil {
		return op.Plan{}, err
	}
	parts, refusal := identify.PlanBatch(batch, looks)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	batch = batch.Pinned(op.Combine(parts))
	for i, part := range parts {
		own := looks[slices.IndexFunc(looks, func(look observed.Findings) bool { return look.Request.Host == part.Subject.Name })]
		own.Request = batch
		var err error
		if parts[i], err = c.forecast(ctx, own, part, parts[:i], parts[i+1:]); err != nil {
			return op.Plan{}, err
		}
	}
	return op.Combine(parts), nil
}
