package access

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unseat/unseat/internal/background"
	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/dependants"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/machine/machineapi"
)

// probeTime is how long an address has to show that the API answers there.
const probeTime = 2 * time.Second

// CheckDependants reads again what depends on the job's host, and refuses as its plan would now.
func (c *Cluster) CheckDependants(ctx context.Context, job cluster.Job) error {
	client, err := c.Kube(ctx, job.Plan.Others)
	if err != nil {
		return err
	}
	target, again := dependants.TargetOf(job.Plan), job.Plan.Others
	target.HasAPI = target.Serving // a dead API server takes nothing with it, so only volumes can hold that host
	if target.Serving && slices.ContainsFunc(again, func(host cluster.Host) bool { return len(host.Floating) > 0 }) {
		// A floating address may have come to it since.
		if now := c.readUnlessFresh(ctx, *target.Host); now.Reached() && now.MachineID == target.Host.MachineID {
			target.Host = &now
		}
	}
	_, err = c.admitDependants(ctx, client, target, dependants.Seen{}, again)
	return err
}

// admitDependants returns what was seen if nothing in it keeps the target from going.
func (c *Cluster) admitDependants(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen, again []cluster.Host,
) (dependants.Seen, error) {
	seen, err := c.seeDependants(ctx, client, target, seen, again)
	if err != nil {
		return seen, err
	}
	if dependants.Refuse(target, seen) == nil {
		return seen, nil
	}
	seen.Replacement = replacement(ctx, client, target, seen)
	return seen, dependants.Refuse(target, seen)
}

// seeDependants completes what has just been seen with all else that may depend on the target. It
// reads some hosts again.
func (c *Cluster) seeDependants(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen, again []cluster.Host,
) (dependants.Seen, error) {
	seen.Published, seen.APIPort = c.inventory.ExternalAddress, client.Port()
	nodes := sync.OnceValues(func() ([]cluster.Node, error) { return client.Nodes(ctx) })
	var (
		reading   errgroup.Group
		inCluster kube.InCluster
		denial    error
	)
	reading.Go(func() (err error) {
		seen.Replicas, err = machineapi.NewServer(client.Typed, client.Dynamic()).Replicas(ctx)
		if apierrors.IsForbidden(err) {
			denial, err = err, nil
		}
		if err == nil && (target.HasAPI || len(seen.Replicas) > 0) {
			seen.Nodes, err = nodes()
		}
		return err
	})
	if target.HasAPI {
		reading.Go(func() (err error) { inCluster, err = client.InCluster(ctx); return err })
		if seen.APIEndpoints == nil {
			reading.Go(func() (err error) { seen.APIEndpoints, err = client.APIEndpoints(ctx); return err })
		}
		reading.Go(func() error {
			seen.Hosts = c.readStaying(ctx, target, seen.Hosts, again, background.Start(nodes))
			return nil
		})
	}
	if err := reading.Wait(); err != nil {
		return seen, Forbidden(err)
	}
	seen.Settings, seen.Proxies, seen.Denied = inCluster.Settings, inCluster.Proxies, inCluster.Denied
	if seen.ReplicasDenied = denial != nil; seen.ReplicasDenied {
		seen.Denied = append(seen.Denied, "the kubeconfig is forbidden to list Longhorn's replicas")
	}
	if !target.HasAPI {
		return seen, nil
	}
	return c.settleDoubts(ctx, client, target, seen)
}

// replacement returns the first place, of those that stay, at which the API answers.
func replacement(
	ctx context.Context,
	client *kube.Client,
	target dependants.Target,
	seen dependants.Seen,
) dependants.Endpoint {
	balanced, controllers := dependants.Replacements(target, seen)
	candidates := slices.Concat(balanced, controllers)
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	var probes []func() (dependants.Endpoint, error)
	for _, candidate := range candidates {
		probes = append(probes, background.Start(func() (dependants.Endpoint, error) {
			return candidate, client.AnswersAt(ctx, candidate, candidate.Host)
		}))
	}
	for _, probe := range probes {
		if endpoint, err := probe(); err == nil {
			return endpoint
		}
	}
	if untried := slices.Concat(controllers, balanced); len(untried) > 0 {
		return untried[0]
	}
	return dependants.Endpoint{Host: "ADDRESS", Port: seen.APIPort}
}

func addOnObjects(ctx context.Context, client *kube.Client, target dependants.Target) ([]string, error) {
	if target.Node == nil {
		return nil, nil
	}
	return machineapi.NewServer(client.Typed, client.Dynamic()).AddOnObjects(ctx, target.Node.Name)
}
