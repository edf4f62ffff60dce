package access

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/identify"
	"github.com/unseat/unseat/internal/kube"
)

const (
	// workerLogins go out side by side, for at most workersTime in all.
	workerLogins = 32
	workersTime  = 30 * time.Second
	// workersKept bounds how many of those that use one API server go into a workflow's history.
	workersKept = 5
)

// askKubelets reads the workers beyond the sample, if any of them may depend on the target alone.
// It ends once the kubelet of each Ready Node has been found.
func (c *Cluster) askKubelets(ctx context.Context, client *kube.Client, request cluster.Request, facts cluster.Facts, snapshot *cluster.Snapshot) error {
	known := snapshot.Hosts(facts)
	forWorker := slices.ContainsFunc(known, func(host cluster.Host) bool { return host.Worker && identify.Lists(host, request.Host) })
	if request.Subject().Name == "" || request.Gone || forWorker || facts.APIAddress != "" || !identify.MayPinKubelets(known) {
		return nil
	}
	unread := c.unread(known, func(cluster.Host) bool { return true })
	if len(unread) == 0 {
		return nil
	}
	nodes, err := client.Nodes(ctx)
	if err != nil {
		return err
	}
	var unasked []string
	for _, node := range nodes {
		if node.Worker && node.Ready == "True" && !slices.ContainsFunc(known, func(host cluster.Host) bool { return host.NodeName == node.Name }) {
			unasked = append(unasked, node.Name)
		}
	}
	if len(unasked) == 0 {
		return nil
	}

	ctx, enough := context.WithTimeout(ctx, workersTime)
	defer enough()
	var (
		mu      sync.Mutex
		reading errgroup.Group
	)
	reading.SetLimit(workerLogins)
	users := map[string]int{}
	for i := 0; i < len(unread) && ctx.Err() == nil; i++ {
		reading.Go(func() error {
			host := c.read(ctx, unread[i])
			mu.Lock()
			defer mu.Unlock()
			if unasked = slices.DeleteFunc(unasked, func(name string) bool { return name == host.NodeName }); len(unasked) == 0 {
				enough()
			}
			if users[host.KubeletServer]++; host.KubeletServer != "" && host.Worker && users[host.KubeletServer] <= workersKept {
				snapshot.Found = append(snapshot.Found, host)
			}
			return nil
		})
	}
	_ = reading.Wait() // a host that fails stays unasked
	snapshot.UnaskedKubelets = cluster.Few(unasked, 5)
	return nil
}

// readNamedByAddress reads the workers whose Nodes go by an address, since only a host can say why.
func (c *Cluster) readNamedByAddress(ctx context.Context, findings cluster.Findings) []cluster.Host {
	var addresses cluster.Names
	for _, node := range findings.Snapshot.Nodes {
		if node.Worker && cluster.IsIP(node.Name) && len(addresses) < workerLogins {
			addresses = addresses.With(node.Name)
		}
	}
	return c.visit(ctx, c.listedAt(findings.Snapshot.Hosts(findings.Facts), addresses), nil, false)
}
