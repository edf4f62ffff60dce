package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/background"
)

const (
	// settleTime is how long an address has to move, and a kubelet to renew its Lease.
	settleTime = 30 * time.Second
	settlePoll = 250 * time.Millisecond
)

// Afterwards reads, once a plan's host is removed, what still depends on it, whether the API answers at each of its
// floating addresses, and whether the kubelets that could not be asked still renew their Leases.
func (o Observer) Afterwards(ctx context.Context, planned op.Plan) (found plan.Afterwards, err error) {
	client, err := o.cluster.Kube(ctx, planned.Others)
	if err != nil {
		return found, err
	}
	deadline := time.Now().Add(settleTime)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silent := background.Start(func() ([]string, error) {
		return awaitRenewals(ctx, client, planned.Unconfirmed, deadline)
	})

	target := dependants.TargetOf(planned).Removed()
	seen, err := o.seeDependants(ctx, client, target, dependants.Seen{}, planned.Others)
	if err != nil {
		return found, err
	}
	found.Dependants = plan.Dependants{Target: target, Seen: seen}
	found.Unserved = o.awaitFloating(ctx, client, planned, found.Dependants, deadline)
	remaining := dependants.Remaining(target, seen) != nil
	// Either of those would explain a silent kubelet, so none is then waited for.
	if !remaining && len(found.Unserved) == 0 {
		if found.SilentNodes, err = silent(); err != nil || len(found.SilentNodes) == 0 {
			return found, connect.Forbidden(err)
		}
	}
	if remaining || len(found.SilentNodes) > 0 {
		found.Dependants.Seen.Replacement = replacement(ctx, client, target, seen)
	}
	return found, ctx.Err()
}

// awaitFloating waits for the API's floating addresses, and returns those that are not served by the deadline.
func (o Observer) awaitFloating(
	ctx context.Context, client *kube.Client, planned op.Plan, now plan.Dependants, deadline time.Time,
) (unserved []plan.UnservedAddress) {
	for _, address := range plan.FloatingToAwait(planned, now) {
		endpoints := dependants.APIAt(address, now.Target, now.Seen)
		if len(endpoints) == 0 || !now.Target.HasAPI {
			continue
		}
		for holders := now.Seen.Hosts; ; holders = o.visit(ctx, planned.Others, nil, 0) {
			problem := o.servedElsewhere(ctx, client, planned, holders, endpoints)
			if problem == nil {
				break
			}
			if !pauseBefore(ctx, deadline) {
				unserved = append(unserved, plan.UnservedAddress{Address: address, Problem: problem.Error()})
				break
			}
		}
	}
	return unserved
}

// servedElsewhere says why the API is not served at a floating address by a host that stays.
func (o Observer) servedElsewhere(
	ctx context.Context, client *kube.Client, planned op.Plan, hosts []hostinfo.Host, endpoints []depend.Endpoint,
) (problem error) {
	address, target := endpoints[0].Host, dependants.TargetOf(planned)
	holds := func(host hostinfo.Host) bool { return host.Reached() && host.Addresses.Has(address) }
	// A balancer on the removed host would answer too, so it matters who has the address.
	moved := slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return holds(host) && !target.Is(host) })
	if !moved && planned.ControlsHost() {
		reading, cancel := context.WithTimeout(ctx, connect.QuestionTime)
		defer cancel()
		if now := o.cluster.Read(reading, *planned.Host); holds(now) {
			return fmt.Errorf("host %s still holds %s", now, address)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, o.cluster.Allow(probeTime))
	defer cancel()
	for _, endpoint := range endpoints {
		if problem = client.AnswersAt(ctx, endpoint, client.ServerName()); problem == nil {
			return nil
		}
	}
	return fmt.Errorf("no API server of this cluster answers at %s: %w", endpoints[len(endpoints)-1], problem)
}

// awaitRenewals returns those of the Nodes whose Leases are not renewed from now until the deadline.
func awaitRenewals(ctx context.Context, client *kube.Client, nodes []string, deadline time.Time) ([]string, error) {
	var first map[string]time.Time
	for nodes = slices.Clone(nodes); len(nodes) > 0; {
		now, err := client.Renewals(ctx)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = now
		}
		// A Node with no Lease has been deleted since.
		nodes = slices.DeleteFunc(
			nodes,
			func(node string) bool { return now[node].IsZero() || !now[node].Equal(first[node]) },
		)
		if len(nodes) > 0 && !pauseBefore(ctx, deadline) {
			break
		}
	}
	return nodes, nil
}

// pauseBefore waits for the next look, and reports false if there is no time left for one.
func pauseBefore(ctx context.Context, deadline time.Time) bool {
	return background.Pause(ctx, settlePoll) == nil && time.Now().Before(deadline)
}
