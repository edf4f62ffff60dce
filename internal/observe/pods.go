package observe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

// returnWait is how long a host that was gone gets to show life. It must fit within a proof of health.
const returnWait = 2 * time.Second

// RunningPods says which of these pods still have a process or a mount on the host of the plan's Node.
// If the plan has no host, one may have come back since, so the inventory's are tried again.
func (o Observer) RunningPods(ctx context.Context, planned op.Plan, pods []k8s.Object) (plan.RunningPods, error) {
	if planned.ControlsHost() {
		return o.firstRunning(ctx, []hostinfo.Host{*planned.Host}, pods)
	}
	returned := o.visitUntil(ctx, o.cluster.Inventory().MayHaveReturned(planned), nil, 0, time.After(returnWait))
	returned = slices.DeleteFunc(returned, func(host hostinfo.Host) bool { return !host.Reached() })
	running, err := o.firstRunning(ctx, returned, pods)
	return running, cmp.Or(err, ctx.Err())
}

// firstRunning asks the hosts in turn, until one runs any of the pods.
func (o Observer) firstRunning(
	ctx context.Context, hosts []hostinfo.Host, pods []k8s.Object,
) (plan.RunningPods, error) {
	for _, host := range hosts {
		if running, err := o.cluster.PodsOn(ctx, host, pods); err != nil || len(running) > 0 {
			return plan.RunningPods{Host: host, Pods: running}, err
		}
	}
	return plan.RunningPods{}, nil
}
