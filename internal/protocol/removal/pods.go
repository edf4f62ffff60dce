package removal

import (
	"context"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// remainder reads what the drain has left on the node, and what has come since. With no node it is empty.
func (r Removal) remainder(ctx context.Context, api protocol.API) (nodedrain.Forecast, error) {
	if r.Plan.Node == nil {
		return nodedrain.Forecast{}, nil
	}
	return api.Remainder(ctx, r.Plan.Node.Object, r.Drained)
}

// stillDrained refuses, while all can be undone, if the node has pods that must not go down with it.
func (r Removal) stillDrained(ctx context.Context, api protocol.API) error {
	left, err := r.remainder(ctx, api)
	if err != nil {
		return err
	}
	if why := plan.Consent(r.Job, left); why != nil {
		return why
	}
	if left.Blocked() {
		return reason.Of(reason.PodsAfterDrain{Left: left, Again: r.Pinned()})
	}
	return r.vacated(ctx, left)
}

// vacated refuses while the host still runs a pod that would start elsewhere beside it.
func (r Removal) vacated(ctx context.Context, left nodedrain.Forecast) error {
	if len(left.Singletons) == 0 {
		return nil
	}
	running, err := r.Cluster.Inspector.RunningPods(ctx, r.Plan, left.Singletons)
	if err != nil {
		return err
	}
	return errorOf(running.Refusal())
}

// StopAndCheck is StopHost. A worker has no leave, so its stop is the last step that can be undone, and
// its node is then read again.
func (r Removal) StopAndCheck(ctx context.Context) (op.Report, error) {
	if r.Plan.Goal != op.RemoveWorker || r.Plan.Node == nil {
		return r.StopHost(ctx)
	}
	server := background.Start(func() (protocol.API, error) { return r.Cluster.Kubernetes.API(ctx, r.Plan.Others) })
	report, err := r.StopHost(ctx)
	if err != nil {
		return report, err
	}
	api, err := server()
	if err == nil {
		err = r.stillDrained(ctx, api)
	}
	return report, err
}
