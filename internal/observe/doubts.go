package observe

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// settleDoubts asks what the first reads leave open. Most clusters leave nothing.
func (o Observer) settleDoubts(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen,
) (dependants.Seen, error) {
	first := seen
	var asking errgroup.Group
	asking.Go(func() error { seen.ProxyPeers = o.askProxies(ctx, target, first); return nil })
	asking.Go(func() error {
		if len(target.Floating()) == 0 && !slices.ContainsFunc(first.Hosts, hasFloating) {
			return nil
		}
		greeting, err := client.Greet(ctx)
		seen.Certified, seen.NoFailover = greeting.Addresses, o.withoutFailover(ctx, first.Hosts)
		return err
	})
	asking.Go(func() (err error) {
		known := first
		inDoubt := len(dependants.Unconfirmed(target, known)) > 0 || len(dependants.ProxiesToAsk(target, known)) > 0
		if target.Serving && inDoubt {
			if known.Clients, err = o.cluster.APIClients(ctx, *target.Host, known.APIPort); err != nil {
				return err
			}
		}
		if !target.Left {
			known.KubeletServers = askKubelets(ctx, client, dependants.Unconfirmed(target, known))
		}
		seen.Clients, seen.KubeletServers = known.Clients, known.KubeletServers
		seen.Names = o.resolve(ctx, dependants.NamesToResolve(target, known))
		return nil
	})
	if err := asking.Wait(); err != nil {
		return seen, err
	}
	return seen, ctx.Err()
}

// sideBySide calls a function for each item, a bounded number at a time.
func sideBySide[T any](items []T, call func(int, T)) {
	var calling errgroup.Group
	calling.SetLimit(workerLogins)
	for i, item := range items {
		calling.Go(func() error { call(i, item); return nil })
	}
	_ = calling.Wait() // the calls have no errors
}

// resolve has each host resolve its names. A name that does not resolve shows nothing.
func (o Observer) resolve(ctx context.Context, names []dependants.Resolution) []dependants.Resolution {
	sideBySide(names, func(i int, r dependants.Resolution) {
		names[i].Addresses = o.cluster.Resolve(ctx, r.Host, r.Name)
	})
	return names
}

// askKubelets asks kubelets for their servers through the API, which needs no login and works on Windows.
func askKubelets(ctx context.Context, client *kube.Client, nodes []string) map[string]depend.Endpoint {
	ctx, cancel := context.WithTimeout(ctx, workersTime)
	defer cancel()
	var mu sync.Mutex
	servers := map[string]depend.Endpoint{}
	sideBySide(nodes, func(_ int, node string) {
		ctx, cancel := context.WithTimeout(ctx, connect.QuestionTime)
		defer cancel()
		if server, told := client.KubeletServer(ctx, node); told {
			mu.Lock()
			defer mu.Unlock()
			servers[node] = server
		}
	})
	return servers
}

// askProxies reads whom kube-proxy is connected to, wherever it is older than its ConfigMap.
func (o Observer) askProxies(
	ctx context.Context,
	target dependants.Target,
	seen dependants.Seen,
) map[string]netname.Names {
	var mu sync.Mutex
	peers := map[string]netname.Names{}
	sideBySide(dependants.ProxiesToAsk(target, seen), func(_ int, node k8s.Node) {
		i := slices.IndexFunc(seen.Hosts, func(host hostinfo.Host) bool { return host.Reached() && host.Runs(node) })
		if i < 0 {
			return
		}
		servers, err := o.cluster.ProxyPeers(ctx, seen.Hosts[i])
		if err != nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		peers[node.Name] = servers
	})
	return peers
}

// withoutFailover returns the keys of the controllers that run nothing which moves addresses.
func (o Observer) withoutFailover(ctx context.Context, hosts []hostinfo.Host) []string {
	keys := make([]string, len(hosts))
	sideBySide(hosts, func(i int, host hostinfo.Host) {
		if plan.MayServeAPI(host) && len(host.Keeps) == 0 && o.cluster.LacksFailover(ctx, host) {
			keys[i] = host.Key
		}
	})
	return keys
}
