package access

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
)

// returnWait is how long a host that was gone gets to answer. It must fit within a proof of health.
const returnWait = 2 * time.Second

// api adds the drain's part to a client.
type api struct{ *kube.Client }

func (a api) Cordon(ctx context.Context, node k8s.Object, by string, permit func() error) error {
	return drain.Cordon(ctx, a.Typed, node.Name, node.UID, by, permit)
}

func (a api) Uncordon(ctx context.Context, node k8s.Object, permit func() error) (bool, error) {
	if err := drain.BarCordons(ctx, a.Typed, node.Name); err != nil {
		return false, err
	}
	return drain.Uncordon(ctx, a.Typed, node.Name, node.UID, permit)
}

func (a api) Remainder(ctx context.Context, node k8s.Object, seen []byte) (nodedrain.Forecast, error) {
	return drain.Remainder(ctx, a.Typed, node.Name, seen)
}

func (a api) ReleasePods(ctx context.Context, node k8s.Object, permit func() error) error {
	return drain.Release(ctx, a.Typed, node.Name, node.UID, permit)
}

// Vacated refuses while the host of the job's node has a process or a mount of one of these pods.
// If the plan has no host, one may have come back since, so the inventory's are tried again.
func (c *Cluster) Vacated(ctx context.Context, job op.Job, pods []k8s.Object) error {
	plan := job.Plan
	if plan.Host != nil {
		return c.vacated(ctx, *plan.Host, pods)
	}
	hosts := c.unread(nil, func(host hostinfo.Host) bool {
		return identify.Lists(host, plan.Subject.Name) || identify.Lists(host, plan.Node.Name) ||
			host.Listing.Addresses().Meets(plan.Node.InternalIPs)
	})
	calling, cancel := context.WithTimeout(ctx, returnWait)
	defer cancel()
	for _, host := range c.visit(calling, hosts, nil, false) {
		if host.Reached() {
			if err := c.vacated(ctx, host, pods); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}
