package observe

import (
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// failureLife is how long the failure to find an API server is believed.
const failureLife = 250 * time.Millisecond

// kubeEarly begins to find an API server while etcd has yet to say which hosts are this cluster's controllers.
// The function that it returns takes those, and uses the early answer if they are as presumed.
func (o Observer) kubeEarly(
	ctx context.Context, hosts []hostinfo.Host, target string,
) func([]hostinfo.Host) (*kube.Client, error) {
	find := func(hosts []hostinfo.Host) (*kube.Client, error) {
		return o.cluster.Kube(ctx, plan.TargetLast(hosts, target))
	}
	if o.cluster.HasKubeconfig() {
		return find // the operator's credentials go to no host that may be another cluster's
	}
	presumed := slices.DeleteFunc(slices.Clone(hosts), func(host hostinfo.Host) bool { return !plan.MayServeAPI(host) })
	early := background.Start(func() (*kube.Client, error) { return find(presumed) })
	began := time.Now()
	return func(controllers []hostinfo.Host) (*kube.Client, error) {
		if slices.EqualFunc(controllers, presumed, func(a, b hostinfo.Host) bool { return a.Key == b.Key }) {
			// A slow survey may have waited out an election, which the early look did not.
			prompt := time.Since(began) < failureLife
			if client, err := early(); err == nil || prompt {
				return client, err
			}
		}
		return find(controllers)
	}
}

// anyAPI returns what the hosts have to say, if there are any, and an API server, if there is one.
func (o Observer) anyAPI(ctx context.Context) (observed.Findings, *kube.Client, error) {
	request := op.Request{Cluster: o.cluster.Name(), DryRun: true}
	facts := observed.Facts{Cluster: o.cluster.Name(), Selector: o.cluster.Selector()}
	findings := observed.Findings{Request: request, Facts: facts}
	if o.cluster.HasHosts() {
		var err error
		if findings, err = o.Look(ctx, request); err != nil || findings.Snapshot.APIProblem != "" {
			return findings, nil, err
		}
	}
	client, err := o.apiOf(ctx, findings)
	return findings, client, err
}

// apiOf returns a controller's API server or, with no hosts, the kubeconfig's. It is nil if there is neither.
func (o Observer) apiOf(ctx context.Context, findings observed.Findings) (*kube.Client, error) {
	if o.cluster.HasHosts() {
		return o.cluster.Kube(ctx, findings.Controllers())
	}
	return o.cluster.DirectKube()
}

// requireAPI returns the API server of one of these hosts or, with none, any that the inventory leads to.
func (o Observer) requireAPI(ctx context.Context, hosts []hostinfo.Host) (*kube.Client, error) {
	if len(hosts) > 0 {
		return o.cluster.Kube(ctx, hosts)
	}
	findings, client, err := o.anyAPI(ctx)
	if err == nil && client == nil {
		return nil, reason.Of(reason.NoWayToAPI{Problem: findings.Snapshot.APIProblem})
	}
	return client, err
}

// Nodes lists all Nodes.
func (o Observer) Nodes(ctx context.Context) ([]k8s.Node, error) {
	client, err := o.requireAPI(ctx, nil)
	if err != nil {
		return nil, err
	}
	nodes, err := client.Nodes(ctx)
	return nodes, connect.Forbidden(err)
}
