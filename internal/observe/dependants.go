package observe

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/machineapi"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// probeTime is how long an address has to show that the API answers there.
const probeTime = 2 * time.Second

// Dependants reads again what may depend on a plan's host.
func (o Observer) Dependants(ctx context.Context, planned op.Plan) (plan.Dependants, error) {
	client, err := o.cluster.Kube(ctx, planned.Others)
	if err != nil {
		return plan.Dependants{}, err
	}
	target := dependants.TargetOf(planned)
	target.HasAPI = target.Serving // a dead API server takes nothing with it, so only volumes can hold that host
	if target.Serving && slices.ContainsFunc(planned.Others, hasFloating) {
		// A floating address may have come to it since.
		if now := o.cluster.ReadUnlessFresh(ctx, *target.Host); now.Reached() && now.MachineID == target.Host.MachineID {
			target.Host = &now
		}
	}
	return o.dependantsOf(ctx, client, target, dependants.Seen{}, planned.Others)
}

func hasFloating(host hostinfo.Host) bool { return len(host.Floating) > 0 }

// dependantsOf reads what may depend on a target. Only a refusal names a replacement, so only then is one looked for.
func (o Observer) dependantsOf(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen, again []hostinfo.Host,
) (plan.Dependants, error) {
	seen, err := o.seeDependants(ctx, client, target, seen, again)
	found := plan.Dependants{Target: target, Seen: seen}
	if err == nil && found.Refusal() != nil {
		found.Seen.Replacement = replacement(ctx, client, target, seen)
	}
	return found, err
}

// seeDependants completes what has just been seen with all else that may depend on the target. It
// reads some hosts again.
func (o Observer) seeDependants(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen, again []hostinfo.Host,
) (dependants.Seen, error) {
	seen.Published, seen.APIPort = o.cluster.PublishedAddress(), client.Port()
	nodes := sync.OnceValues(func() ([]k8s.Node, error) { return client.Nodes(ctx) })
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
			seen.Hosts = o.readStaying(ctx, target, seen.Hosts, again, background.Start(nodes))
			return nil
		})
	}
	if err := reading.Wait(); err != nil {
		return seen, connect.Forbidden(err)
	}
	seen.Settings, seen.Proxies, seen.Denied = inCluster.Settings, inCluster.Proxies, inCluster.Denied
	if seen.ReplicasDenied = denial != nil; seen.ReplicasDenied {
		seen.Denied = append(seen.Denied, "the kubeconfig is forbidden to list Longhorn's replicas")
	}
	if !target.HasAPI {
		return seen, nil
	}
	return o.settleDoubts(ctx, client, target, seen)
}

// replacement returns the first place, of those that stay, at which the API answers.
func replacement(
	ctx context.Context,
	client *kube.Client,
	target dependants.Target,
	seen dependants.Seen,
) depend.Endpoint {
	balanced, controllers := dependants.Replacements(target, seen)
	candidates := slices.Concat(balanced, controllers)
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	var probes []func() (depend.Endpoint, error)
	for _, candidate := range candidates {
		probes = append(probes, background.Start(func() (depend.Endpoint, error) {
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
	return depend.Endpoint{Host: "ADDRESS", Port: seen.APIPort}
}
