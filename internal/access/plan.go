package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/distro"
	"github.com/unseat/unseat/internal/drain"
	"github.com/unseat/unseat/internal/identify"
	"github.com/unseat/unseat/internal/machine"
	"github.com/unseat/unseat/internal/remote"
)

// Plan decides what the findings mean, and forecasts the drain.
func (c *Cluster) Plan(ctx context.Context, findings cluster.Findings) (cluster.Plan, error) {
	request := findings.Request
	if err := c.Permit(request); err != nil {
		return cluster.Plan{}, err
	}
	if request.Batch() {
		return c.planBatch(ctx, request)
	}
	if refusal := machine.Admit(findings); refusal != nil {
		return cluster.Plan{}, refusal
	}
	plan, refusal := identify.Plan(findings)
	if refusal != nil {
		return cluster.Plan{}, refusal
	}
	return c.forecast(ctx, request, findings.Snapshot, plan, nil)
}

// forecast adds to a plan the host's Machine, and what its drain will meet.
func (c *Cluster) forecast(ctx context.Context, request cluster.Request, snapshot cluster.Snapshot, plan cluster.Plan, earlier []cluster.Plan) (cluster.Plan, error) {
	plan, err := c.withMachine(ctx, request, snapshot, plan, earlier)
	if err != nil || plan.Idle {
		return plan, err
	}
	for _, host := range plan.Others {
		if distribution, _ := distro.Named(host.Distribution); distribution.Afterwards != "" && !slices.Contains(plan.FollowUps, distribution.Afterwards) {
			plan.FollowUps = append(plan.FollowUps, distribution.Afterwards)
		}
	}
	// All that follows needs an API server that stays, so the plan does too.
	client, err := c.Kube(ctx, plan.Others)
	if err != nil || plan.Node == nil {
		return plan, err
	}
	forecast, err := drain.Foresee(ctx, client.Typed, plan.Node.Name, plan.KubeletDead)
	if err != nil {
		return cluster.Plan{}, Forbidden(err)
	}
	if plan.Host != nil && len(forecast.Singletons) > 0 {
		if err := c.vacated(ctx, *plan.Host, forecast.Singletons); err != nil {
			return cluster.Plan{}, err
		}
	}
	flags, losses := forecast.NeedsConsent(request.DeleteEmptydirData, request.DeleteUnmanagedPods)
	if len(flags) > 0 {
		return cluster.Plan{}, cluster.Job{Request: request, Plan: plan}.ConsentNeeded(flags, losses)
	}
	_, losses = forecast.NeedsConsent(false, false)
	plan.Drain, plan.Warnings = &forecast, slices.Concat(plan.Warnings, losses, forecast.Warnings())
	return plan, nil
}

// vacated refuses while a host whose kubelet cannot stop its pods still has one that must not exist twice.
// Deleting the Node would start it elsewhere, and take its volume from under it.
func (c *Cluster) vacated(ctx context.Context, host cluster.Host, singletons []cluster.Object) error {
	l, err := c.link(ctx, host)
	if err != nil {
		return asRefusal(err)
	}
	present, err := l.conn.Run(ctx, remote.Script{Text: distro.PodsScript, Timeout: factsTimeout})
	if err != nil {
		return asRefusal(fmt.Errorf("look for pods on host %s: %w", host, err))
	}
	var running cluster.Names
	for _, pod := range singletons {
		if strings.Contains(string(present), pod.UID) {
			running = running.With(pod.Namespace + "/" + pod.Name)
		}
	}
	if len(running) == 0 {
		return nil
	}
	return cluster.Refuse(cluster.HostAlive, "host %s still has pods that its kubelet cannot stop: %s", host, cluster.Few(running, 5)).
		Because("each is a StatefulSet's or has an attached volume, and would start elsewhere beside the one here").
		Then("Get the kubelet working, so that the drain can stop them. Or reboot the host, or power it off and add --gone. Then run the same command again.")
}
