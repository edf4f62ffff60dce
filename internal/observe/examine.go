package observe

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
)

// forecasters bounds how many cordoned nodes are looked at side by side.
const forecasters = 8

// Examine looks at the whole cluster, and forecasts the drain of each cordoned node. It changes
// nothing. With no hosts in the inventory, it goes by the kubeconfig alone.
func (o Observer) Examine(ctx context.Context) (observed.Findings, []nodedrain.Forecast, error) {
	findings, client, err := o.anyAPI(ctx)
	if err != nil || client == nil {
		return findings, nil, err
	}
	if findings.Snapshot.Objects, err = client.Everything(ctx); err != nil {
		return findings, nil, connect.Forbidden(err)
	}
	findings.Snapshot.Found = append(findings.Snapshot.Found, o.readNamedByAddress(ctx, findings)...)

	cordoned := slices.Clone(findings.Snapshot.Nodes)
	cordoned = slices.DeleteFunc(cordoned, func(node k8s.Node) bool { return !node.Cordoned })
	forecasts := make([]nodedrain.Forecast, len(cordoned))
	var forecasting errgroup.Group
	forecasting.SetLimit(forecasters)
	for i, node := range cordoned {
		forecasting.Go(func() (err error) {
			forecasts[i], err = drain.Foresee(ctx, client.Typed, node.Name, node.Ready == "Unknown")
			return err
		})
	}
	return findings, forecasts, connect.Forbidden(forecasting.Wait())
}

// Dependencies is what is seen when each controller in turn is taken as a target.
type Dependencies struct {
	Seen dependants.Seen
	// Depended holds the controllers on which something depends alone.
	Depended []plan.Dependants
	// Workers holds the hosts that were read for this, beyond those that Examine read.
	Workers []hostinfo.Host
}

// Dependencies reads what depends on each controller. It is nil if there is no API server to ask.
func (o Observer) Dependencies(ctx context.Context, findings observed.Findings) (*Dependencies, error) {
	if findings.Snapshot.APIProblem != "" {
		return nil, nil
	}
	client, err := o.apiOf(ctx, findings)
	if err != nil || client == nil {
		return nil, err
	}
	hosts, etcd := findings.Snapshot.Hosts(findings.Facts), findings.Snapshot.Etcd
	anyone := dependants.Target{HasAPI: true, Authority: etcd.Authority}
	seen, err := o.seeDependants(ctx, client, anyone, dependants.SeenIn(findings), nil)
	if err != nil {
		return nil, err
	}
	found := &Dependencies{Seen: seen, Workers: seen.Hosts[len(hosts):]}
	for _, target := range dependants.Controllers(identify.Join(hosts, findings.Snapshot), hosts, etcd) {
		if _, depended := dependants.Diagnose(target, seen); depended {
			seen.Replacement = replacement(ctx, client, target, seen)
			found.Depended = append(found.Depended, plan.Dependants{Target: target, Seen: seen})
		}
	}
	return found, nil
}

// readNamedByAddress reads the workers whose Nodes go by an address, where only their hosts can say why.
func (o Observer) readNamedByAddress(ctx context.Context, findings observed.Findings) []hostinfo.Host {
	if !distributionOf(findings.Controllers()).Misnames {
		return nil
	}
	addresses := plan.NamedByAddress(findings.Snapshot.Nodes, workerLogins)
	return o.visit(ctx, nil, o.cluster.Inventory().At(addresses, findings.Snapshot.Hosts(findings.Facts)), 0)
}
