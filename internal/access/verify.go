package access

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
)

const (
	// settleTime is how long an address has to move, and a kubelet to renew its Lease.
	settleTime = 30 * time.Second
	settlePoll = 250 * time.Millisecond
)

// VerifyWell checks, once the job's host is removed, that nothing which stays depends on it, and that the API
// answers at each of its floating addresses. If not, it returns a WorkLeft refusal that is ready to show.
func (c *Cluster) VerifyWell(ctx context.Context, job op.Job) error {
	plan := job.Plan
	client, err := c.Kube(ctx, plan.Others)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(settleTime)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silent := background.Start(
		func() ([]string, error) { return awaitRenewals(ctx, client, plan.Unconfirmed, deadline) },
	)

	target := dependants.TargetOf(plan).Removed()
	seen, err := c.seeDependants(ctx, client, target, dependants.Seen{}, plan.Others)
	if err != nil {
		return err
	}
	left := c.awaitFloating(ctx, client, plan, seen, deadline)
	if dependants.Remaining(target, seen) != nil {
		seen.Replacement = replacement(ctx, client, target, seen)
		left = append(left, dependants.Remaining(target, seen))
	}
	if len(left) == 0 {
		nodes, err := silent()
		if err != nil || len(nodes) == 0 {
			return Forbidden(err)
		}
		left = append(left, dependants.Silenced(nodes, replacement(ctx, client, target, seen)))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return dependants.WorkLeft(job, left)
}

// awaitFloating waits for the API's floating addresses, also for one that has left another host since the
// plan: it may have gone to the removed one.
func (c *Cluster) awaitFloating(
	ctx context.Context, client *kube.Client, plan op.Plan, seen dependants.Seen, deadline time.Time,
) (left []*reason.Reason) {
	target := dependants.TargetOf(plan).Removed()
	addresses := dependants.Unsettled(target, seen)
	for _, host := range plan.Others {
		for _, address := range host.Held() {
			if !slices.ContainsFunc(
				seen.Hosts,
				func(now hostinfo.Host) bool { return now.Key == host.Key && now.Addresses.Has(address) },
			) {
				addresses = addresses.With(address)
			}
		}
	}
	for _, address := range addresses {
		endpoints := dependants.APIAt(address, target, seen)
		if len(endpoints) == 0 || !target.HasAPI {
			continue
		}
		holders := seen.Hosts
		for {
			problem := c.servedElsewhere(ctx, client, plan, holders, endpoints)
			if problem == nil {
				break
			}
			if !pauseBefore(ctx, deadline) {
				left = append(left, dependants.AddressDown(address, problem.Error()))
				break
			}
			holders = c.visit(ctx, plan.Others, nil, false)
		}
	}
	return left
}

// servedElsewhere says why the API is not served at a floating address by a host that stays.
func (c *Cluster) servedElsewhere(
	ctx context.Context, client *kube.Client, plan op.Plan, hosts []hostinfo.Host, endpoints []depend.Endpoint,
) (problem error) {
	address, target := endpoints[0].Host, dependants.TargetOf(plan)
	holds := func(host hostinfo.Host) bool { return host.Reached() && host.Addresses.Has(address) }
	// A balancer on the removed host would answer too, so it matters who has the address.
	moved := slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return holds(host) && !target.Is(host) })
	if !moved && plan.Host != nil {
		reading, cancel := context.WithTimeout(ctx, questionTime)
		defer cancel()
		if now := c.read(reading, *plan.Host); holds(now) {
			return fmt.Errorf("host %s still holds %s", now, address)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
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
	select {
	case <-ctx.Done():
		return false
	case <-time.After(settlePoll):
		return time.Now().Before(deadline)
	}
}
