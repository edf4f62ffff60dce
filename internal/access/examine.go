package access

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// forecasters bounds how many cordoned nodes are looked at side by side.
const forecasters = 8

// Examine looks at the whole cluster, and forecasts the drain of each cordoned node. It changes
// nothing. With no hosts in the inventory, it goes by the kubeconfig alone.
func (c *Cluster) Examine(ctx context.Context) (observed.Findings, []nodedrain.Forecast, error) {
	findings, client, err := c.anyAPI(ctx)
	if err != nil || client == nil {
		return findings, nil, err
	}
	if findings.Snapshot.Objects, err = client.Everything(ctx); err != nil {
		return findings, nil, Forbidden(err)
	}
	findings.Snapshot.Found = append(findings.Snapshot.Found, c.readNamedByAddress(ctx, findings)...)

	cordoned := slices.DeleteFunc(slices.Clone(findings.Snapshot.Nodes), func(node k8s.Node) bool { return !node.Cordoned })
	forecasts := make([]nodedrain.Forecast, len(cordoned))
	var forecasting errgroup.Group
	forecasting.SetLimit(forecasters)
	for i, node := range cordoned {
		forecasting.Go(func() (err error) {
			forecasts[i], err = drain.Foresee(ctx, client.Typed, node.Name, node.Ready == "Unknown")
			return err
		})
	}
	return findings, forecasts, Forbidden(forecasting.Wait())
}

// Dependencies is what the doctor finds when it takes each controller as a target.
type Dependencies struct {
	Findings []op.Finding
	Unseen   []string
	// Workers holds the hosts that were read for this, beyond those that Examine read.
	Workers []hostinfo.Host
}

// DiagnoseDependants finds the controllers on which things depend alone.
func (c *Cluster) DiagnoseDependants(ctx context.Context, findings observed.Findings) (found Dependencies) {
	if findings.Snapshot.APIProblem != "" {
		return found
	}
	hosts, etcd := findings.Snapshot.Hosts(findings.Facts), findings.Snapshot.Etcd
	client, err := c.apiOf(ctx, findings)
	var seen dependants.Seen
	if client != nil {
		anyone := dependants.Target{HasAPI: true, Authority: etcd.Authority}
		seen, err = c.seeDependants(ctx, client, anyone, dependants.SeenIn(findings), nil)
	}
	if err != nil {
		found.Unseen = []string{"what depends on each controller: " + err.Error()}
	}
	if err != nil || client == nil {
		return found
	}
	found.Unseen, found.Workers = explain.UnseenDependants(dependants.Unseen(seen)), seen.Hosts[len(hosts):]
	for _, target := range dependants.Controllers(identify.Join(hosts, findings.Snapshot), hosts, etcd) {
		if _, depended := dependants.Diagnose(target, seen); depended {
			seen.Replacement = replacement(ctx, client, target, seen)
			finding, _ := dependants.Diagnose(target, seen)
			found.Findings = append(found.Findings, explain.Writer{Selector: c.selector}.Finding(finding))
		}
	}
	return found
}

// Nodes lists all Nodes.
func (c *Cluster) Nodes(ctx context.Context) ([]k8s.Node, error) {
	findings, client, err := c.anyAPI(ctx)
	if err != nil {
		return nil, err
	}
	if client == nil {
		return nil, c.apiUnavailable(findings)
	}
	nodes, err := client.Nodes(ctx)
	return nodes, Forbidden(err)
}

func (c *Cluster) apiUnavailable(findings observed.Findings) *reason.Reason {
	return op.Refuse(codes.APIUnavailable, "the Kubernetes API of cluster %s cannot be read: %s", c.name, findings.Snapshot.APIProblem).
		Then("Give a kubeconfig.")
}

// anyAPI returns what the hosts have to say, if there are any, and an API server, if there is one.
func (c *Cluster) anyAPI(ctx context.Context) (observed.Findings, *kube.Client, error) {
	request := op.Request{Cluster: c.name, DryRun: true}
	findings := observed.Findings{Request: request, Facts: observed.Facts{Cluster: c.name, Selector: c.selector}}
	if len(c.inventory.Hosts) > 0 {
		var err error
		if findings, err = c.Look(ctx, request); err != nil || findings.Snapshot.APIProblem != "" {
			return findings, nil, err
		}
	}
	client, err := c.apiOf(ctx, findings)
	return findings, client, err
}

// apiOf returns a controller's API server or, with no hosts, the kubeconfig's. It is nil if there is neither.
func (c *Cluster) apiOf(ctx context.Context, findings observed.Findings) (*kube.Client, error) {
	if len(c.inventory.Hosts) > 0 {
		return c.Kube(ctx, findings.Controllers())
	}
	config, err := c.ownConfig()
	if err != nil || config == nil {
		return nil, err
	}
	return kube.New(config)
}

// readNamedByAddress reads the workers whose Nodes go by an address, where only their hosts can say why.
func (c *Cluster) readNamedByAddress(ctx context.Context, findings observed.Findings) []hostinfo.Host {
	if !distributionOf(findings.Controllers()).Misnames {
		return nil
	}
	var addresses netname.Names
	for _, node := range findings.Snapshot.Nodes {
		if node.Worker && netname.IsIP(node.Name) && len(addresses) < workerLogins {
			addresses = addresses.With(node.Name)
		}
	}
	return c.visit(ctx, nil, c.listedAt(findings.Snapshot.Hosts(findings.Facts), addresses), false)
}
