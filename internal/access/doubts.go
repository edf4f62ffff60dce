package access

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// questionTime is how long a host or a kubelet has for one small question.
const questionTime = 5 * time.Second

// settleDoubts asks what the first reads leave open. Most clusters leave nothing.
func (c *Cluster) settleDoubts(
	ctx context.Context, client *kube.Client, target dependants.Target, seen dependants.Seen,
) (dependants.Seen, error) {
	first := seen
	var asking errgroup.Group
	asking.Go(func() error { seen.ProxyPeers = c.askProxies(ctx, target, first); return nil })
	asking.Go(func() error {
		floats := func(host hostinfo.Host) bool { return len(host.Floating) > 0 }
		if len(target.Floating()) == 0 && !slices.ContainsFunc(first.Hosts, floats) {
			return nil
		}
		greeting, err := client.Greet(ctx)
		seen.Certified, seen.NoFailover = greeting.Addresses, c.withoutFailover(ctx, first.Hosts)
		return err
	})
	asking.Go(func() (err error) {
		known := first
		inDoubt := len(dependants.Unconfirmed(target, known)) > 0 || len(dependants.ProxiesToAsk(target, known)) > 0
		if target.Serving && inDoubt {
			if known.Clients, err = c.clientsOf(ctx, *target.Host, known.APIPort); err != nil {
				return err
			}
		}
		if !target.Left {
			known.KubeletServers = askKubelets(ctx, client, dependants.Unconfirmed(target, known))
		}
		seen.Clients, seen.KubeletServers = known.Clients, known.KubeletServers
		seen.Names = c.resolve(ctx, dependants.NamesToResolve(target, known))
		return nil
	})
	if err := asking.Wait(); err != nil {
		return seen, err
	}
	return seen, ctx.Err()
}

// ask runs a script that only reads.
func (c *Cluster) ask(ctx context.Context, host hostinfo.Host, script string, args ...string) ([]byte, error) {
	l, err := c.link(ctx, host)
	if err != nil {
		return nil, err
	}
	return l.conn.Run(ctx, remote.Script{Text: script, Args: args, Timeout: questionTime, MaxOutput: 8 * factsLimit})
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
func (c *Cluster) resolve(ctx context.Context, names []dependants.Resolution) []dependants.Resolution {
	sideBySide(names, func(i int, r dependants.Resolution) {
		output, _ := c.ask(ctx, r.Host, distro.ResolveScript, r.Name)
		names[i].Addresses = netname.NamesOf(strings.Fields(string(output))...)
	})
	return names
}

// clientsOf returns the connections that a host's API server has. The list is never nil.
func (c *Cluster) clientsOf(ctx context.Context, host hostinfo.Host, port string) ([]dependants.Connection, error) {
	output, err := c.ask(ctx, host, distro.ClientsScript, port)
	if err != nil {
		return nil, asRefusal(fmt.Errorf("list the clients of the API server on %s: %w", host, err))
	}
	clients, listed := []dependants.Connection{}, map[dependants.Connection]bool{}
	for _, socket := range distro.ReadSockets(output) {
		client := dependants.Connection{From: socket.Remote.Addr().String(), To: socket.Local.Addr().String()}
		if !listed[client] {
			clients, listed[client] = append(clients, client), true
		}
	}
	return clients, nil
}

// askKubelets asks kubelets for their servers through the API, which needs no login and works on Windows.
func askKubelets(ctx context.Context, client *kube.Client, nodes []string) map[string]depend.Endpoint {
	ctx, cancel := context.WithTimeout(ctx, workersTime)
	defer cancel()
	var mu sync.Mutex
	servers := map[string]depend.Endpoint{}
	sideBySide(nodes, func(_ int, node string) {
		ctx, cancel := context.WithTimeout(ctx, questionTime)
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
func (c *Cluster) askProxies(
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
		output, err := c.ask(ctx, seen.Hosts[i], distro.ProxySocketsScript)
		if err != nil {
			return
		}
		var servers netname.Names
		for _, socket := range distro.ReadSockets(output) {
			if !socket.Accepted {
				servers = servers.With(socket.Remote.Addr().String())
			}
		}
		mu.Lock()
		defer mu.Unlock()
		peers[node.Name] = servers
	})
	return peers
}

// withoutFailover returns the keys of the controllers that run nothing which moves addresses.
func (c *Cluster) withoutFailover(ctx context.Context, hosts []hostinfo.Host) []string {
	keys := make([]string, len(hosts))
	sideBySide(hosts, func(i int, host hostinfo.Host) {
		if !hasMember(host) && !host.ServesAPI || len(host.Keeps) > 0 {
			return
		}
		if output, err := c.ask(ctx, host, distro.FailoverScript); err == nil && len(output) == 0 {
			keys[i] = host.Key
		}
	})
	return keys
}
