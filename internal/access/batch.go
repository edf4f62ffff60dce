package access

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/identify"
)

// planBatch looks at each host as its own removal will, and plans them together.
func (c *Cluster) planBatch(ctx context.Context, batch cluster.Request) (cluster.Plan, error) {
	looks := make([]cluster.Findings, len(batch.Hosts))
	var looking errgroup.Group
	for i, host := range batch.Hosts {
		looking.Go(func() (err error) {
			looks[i], err = c.Look(ctx, batch.Only(host, batch.Gone))
			return err
		})
	}
	if err := looking.Wait(); err != nil {
		return cluster.Plan{}, err
	}
	parts, refusal := identify.PlanBatch(batch, looks)
	if refusal != nil {
		return cluster.Plan{}, refusal
	}
	batch = batch.Pinned(cluster.Combine(parts))
	for i, part := range parts {
		own := looks[slices.IndexFunc(looks, func(look cluster.Findings) bool { return look.Request.Host == part.Subject.Name })]
		own.Request = batch
		var err error
		if parts[i], err = c.forecast(ctx, own, part, parts[:i], parts[i+1:]); err != nil {
			return cluster.Plan{}, err
		}
	}
	return cluster.Combine(parts), nil
}
