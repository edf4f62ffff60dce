package observe

import (
	"cmp"
	"context"
	"sync"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/kube/machineapi"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/nodedrain"
)

// Details reads what depends on a draft's host, what its drain will meet, and what add-ons keep for its Node.
func (o Observer) Details(ctx context.Context, draft plan.Draft) (plan.Details, error) {
	// All that follows needs an API server that stays, so the plan does too.
	client, err := o.cluster.Kube(ctx, draft.Plan.Others)
	if err != nil {
		return plan.Details{}, err
	}
	details := plan.Details{Advice: distributionOf(draft.Plan.Others).Afterwards}
	var reading sync.WaitGroup
	if node := draft.Plan.Node; node != nil {
		reading.Go(func() {
			server := machineapi.NewServer(client.Typed, client.Dynamic())
			details.AddOnObjects, details.AddOnError = server.AddOnObjects(ctx, node.Name)
		})
		reading.Go(func() { details.Drain, details.Running, details.DrainError = o.foresee(ctx, client, draft) })
	}
	details.Dependants, err = o.dependantsOf(ctx, client, draft.Target(), dependants.SeenIn(draft.Findings), nil)
	if err == nil {
		details.Trials = o.tryDestinations(ctx, client, draft, details.Dependants)
	}
	reading.Wait()
	return details, cmp.Or(err, ctx.Err())
}

// foresee forecasts the drain of a draft's Node, and looks for the pods that a dead kubelet has left running.
func (o Observer) foresee(
	ctx context.Context, client *kube.Client, draft plan.Draft,
) (_ *nodedrain.Forecast, running plan.RunningPods, err error) {
	forecast, err := drain.Foresee(ctx, client.Typed, draft.Plan.Node.Name, draft.Plan.KubeletDead)
	if err == nil && len(forecast.Singletons) > 0 {
		running, err = o.firstRunning(ctx, plan.MayRunPods(draft), forecast.Singletons)
	}
	if err != nil {
		return nil, running, connect.Forbidden(err)
	}
	return &forecast, running, nil
}

// distributionOf returns the distribution of a cluster's controllers, or the zero one.
func distributionOf(controllers []hostinfo.Host) (distribution distro.Distribution) {
	if len(controllers) > 0 {
		distribution, _ = catalog.Named(controllers[0].Distribution)
	}
	return distribution
}
