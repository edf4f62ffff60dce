package access

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/background"
	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/distro"
	"github.com/unseat/unseat/internal/identify"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/remote"
)

const (
	// workerLogins go out side by side, for at most workersTime in all.
	workerLogins = 32
	workersTime  = 30 * time.Second
	resolveTime  = 5 * time.Second
)

// dependants refuses a plan if a name, or a worker beyond the sample, reaches the API at its host alone.
// In a batch, the hosts of earlier plans are gone by then.
func (c *Cluster) dependants(ctx context.Context, client *kube.Client, plan cluster.Plan, earlier []cluster.Plan, known []cluster.Host) (warnings []string, err error) {
	if !identify.TakesAPIAway(plan) {
		return nil, nil
	}
	staying := slices.DeleteFunc(slices.Clone(known), func(host cluster.Host) bool {
		return slices.ContainsFunc(earlier, func(done cluster.Plan) bool { return done.Host != nil && done.Host.SameMachine(host) })
	})
	resolved := background.Start(func() ([]identify.Resolution, error) { return c.resolveAPINames(ctx, *plan.Host, staying), nil })
	var workers []cluster.Host
	var unasked []string
	if plan.Host.TiesKubelets && c.inventory.ExternalAddress == "" {
		nodes, err := client.Nodes(ctx)
		if err != nil {
			return nil, Forbidden(err)
		}
		nodes = slices.DeleteFunc(nodes, func(node cluster.Node) bool {
			return slices.ContainsFunc(earlier, func(done cluster.Plan) bool { return done.Node != nil && done.Node.UID == node.UID })
		})
		workers, unasked = c.askKubelets(ctx, nodes, known)
	}
	names, _ := resolved()
	if refusal := identify.Dependants(plan, earlier, workers, names); refusal != nil {
		return nil, refusal
	}
	if len(unasked) > 0 {
		warnings = []string{fmt.Sprintf("the kubelets of %s could not be asked; one that reaches the API at %s alone will lose it", cluster.Few(unasked, 5), plan.Subject.Name)}
	}
	return warnings, ctx.Err()
}

// askKubelets reads further hosts of the inventory, until it has that of each Ready worker Node.
func (c *Cluster) askKubelets(ctx context.Context, nodes []cluster.Node, known []cluster.Host) (workers []cluster.Host, unasked []string) {
	for _, node := range nodes {
		if node.Worker && node.Ready == "True" && !slices.ContainsFunc(known, func(host cluster.Host) bool { return host.NodeName == node.Name }) {
			unasked = append(unasked, node.Name)
		}
	}
	if len(unasked) == 0 {
		return nil, nil
	}
	ctx, enough := context.WithTimeout(ctx, workersTime)
	defer enough()
	var (
		mu      sync.Mutex
		reading errgroup.Group
	)
	reading.SetLimit(workerLogins)
	for _, listed := range c.unread(known, func(cluster.Host) bool { return true }) {
		if ctx.Err() != nil {
			break
		}
		reading.Go(func() error {
			host := c.read(ctx, listed)
			mu.Lock()
			defer mu.Unlock()
			if i := slices.Index(unasked, host.NodeName); i >= 0 {
				if workers, unasked = append(workers, host), slices.Delete(unasked, i, i+1); len(unasked) == 0 {
					enough()
				}
			}
			return nil
		})
	}
	_ = reading.Wait() // a host that fails stays unasked
	return workers, unasked
}

// resolveAPINames has each host that stays resolve the names by which it finds the API, since its
// own /etc/hosts may be where they are. A name that does not resolve shows nothing.
func (c *Cluster) resolveAPINames(ctx context.Context, target cluster.Host, known []cluster.Host) []identify.Resolution {
	var names []identify.Resolution
	for _, host := range known {
		for _, name := range cluster.NamesOf(c.inventory.ExternalAddress, host.APIAddress, cluster.URLHost(host.KubeletServer)) {
			if host.Reached() && !host.Retired() && host.Authority == target.Authority && !host.SameMachine(target) && !cluster.IsIP(name) && !cluster.IsLoopback(name) {
				names = append(names, identify.Resolution{Host: host, Name: name})
			}
		}
	}
	var resolving sync.WaitGroup
	for i, r := range names {
		resolving.Go(func() {
			if l, err := c.link(ctx, r.Host); err == nil {
				output, _ := l.conn.Run(ctx, remote.Script{Text: distro.ResolveScript, Args: []string{r.Name}, Timeout: resolveTime, MaxOutput: factsLimit})
				names[i].Addresses = cluster.NamesOf(strings.Fields(string(output))...)
			}
		})
	}
	resolving.Wait()
	return names
}
