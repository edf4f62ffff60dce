package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Plan decides what the findings mean, and forecasts the drain.
func (c *Cluster) Plan(ctx context.Context, findings observed.Findings) (op.Plan, error) {
	request := findings.Request
	if err := c.Permit(request); err != nil {
		return op.Plan{}, err
	}
	if request.Batch() {
		return c.planBatch(ctx, request)
	}
	if refusal := machine.Admit(findings); refusal != nil {
		return op.Plan{}, refusal
	}
	plan, refusal := identify.Plan(findings)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	return c.forecast(ctx, findings, plan, nil, nil)
}

// forecast adds to a plan what only further reads can tell: the host's Machine, what depends on the
// host, and what its drain will meet. In a batch, the earlier plans come before it and the later ones after.
func (c *Cluster) forecast(
	ctx context.Context, findings observed.Findings, plan op.Plan, earlier, later []op.Plan,
) (op.Plan, error) {
	plan, err := c.withMachine(ctx, findings.Request, findings.Snapshot, plan, earlier)
	if err != nil {
		return plan, err
	}
	if afterwards := distributionOf(plan.Others).Afterwards; afterwards != "" && !plan.Idle {
		plan.FollowUps = append(plan.FollowUps, afterwards)
	}
	// All that follows needs an API server that stays, so the plan does too.
	client, err := c.Kube(ctx, plan.Others)
	if err != nil {
		return plan, err
	}
	known := findings.Snapshot.Hosts(findings.Facts)
	target := dependants.TargetOf(plan)
	for _, part := range earlier {
		target.Earlier = append(target.Earlier, dependants.TargetOf(part))
	}
	for _, part := range later {
		target.Later = append(target.Later, dependants.TargetOf(part))
	}
	addOns := background.Start(func() ([]string, error) { return addOnObjects(ctx, client, target) })
	foreseen := background.Start(func() (op.Plan, error) {
		return c.foresee(ctx, client, op.Job{Request: findings.Request, Plan: plan}, known)
	})
	seen, err := c.admitDependants(ctx, client, target, dependants.SeenIn(findings), nil)
	advised, drainErr := foreseen()
	if err = cmp.Or(err, drainErr); err != nil {
		return op.Plan{}, err
	}
	dependants.Advise(&advised, target, seen)
	objects, err := addOns()
	if len(objects) > 0 {
		advised.Remarks = append(advised.Remarks, reason.AddOnObjects{Node: target.NodeName(), Objects: objects})
	}
	if err != nil {
		advised.Warnings = append(advised.Warnings, "add-ons may have more objects for the node: "+err.Error())
	}
	return advised, ctx.Err()
}

// foresee returns the job's plan with the forecast of its drain.
func (c *Cluster) foresee(ctx context.Context, client *kube.Client, job op.Job, known []hostinfo.Host) (op.Plan, error) {
	plan, request := job.Plan, job.Request
	if plan.Node == nil {
		return plan, nil
	}
	forecast, err := drain.Foresee(ctx, client.Typed, plan.Node.Name, plan.KubeletDead)
	if err != nil {
		return plan, Forbidden(err)
	}
	// A pod's UID proves whose it is, so a host that only resembles the node's is asked too.
	for _, host := range known {
		resembles := host.Names().Has(plan.Node.Name) || host.Addresses.Meets(plan.Node.InternalIPs) || identify.Lists(host, plan.Subject.Name)
		if len(forecast.Singletons) > 0 && host.Reached() && resembles {
			if err := c.vacated(ctx, host, forecast.Singletons); err != nil {
				return plan, err
			}
		}
	}
	if losses := forecast.NeedsConsent(request.DeleteEmptydirData, request.DeleteUnmanagedPods); losses.Any() {
		return plan, reason.Of(reason.DrainLoses{Losses: losses, Again: request.Pinned(plan)})
	}
	plan.Drain = &forecast
	plan.Remarks = append(slices.Clone(plan.Remarks), reason.DrainForecast{Forecast: forecast})
	return plan, nil
}

// distributionOf returns the distribution of a cluster's controllers, or the zero one.
func distributionOf(controllers []hostinfo.Host) (distribution distro.Distribution) {
	if len(controllers) > 0 {
		distribution, _ = distro.Named(controllers[0].Distribution)
	}
	return distribution
}

// vacated refuses while a host whose kubelet cannot stop its pods still has one that must not exist twice.
// Deleting the Node would start it elsewhere, and take its volume from under it.
func (c *Cluster) vacated(ctx context.Context, host hostinfo.Host, singletons []k8s.Object) error {
	l, err := c.link(ctx, host)
	if err != nil {
		return asRefusal(err)
	}
	present, err := l.conn.Run(ctx, remote.Script{Text: distro.PodsScript, Timeout: factsTimeout})
	if err != nil {
		return asRefusal(fmt.Errorf("look for pods on host %s: %w", host, err))
	}
	var running netname.Names
	for _, pod := range singletons {
		if strings.Contains(string(present), pod.UID) {
			running = running.With(pod.Namespace + "/" + pod.Name)
		}
	}
	if len(running) == 0 {
		return nil
	}
	return op.Refuse(codes.HostAlive, "host %s still has pods that its kubelet cannot stop: %s", host, english.Few(running, 5)).
		Because("each is a StatefulSet's or has an attached volume, and would start elsewhere beside the one here").
		Then("Get the kubelet working, so that the drain can stop them. Or reboot the host, or power it off and add --gone. Then run the same command again.")
}
