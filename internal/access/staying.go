package access

import (
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/dependants"
)

const (
	// workerLogins go out side by side, for at most workersTime in all.
	workerLogins = 32
	workersTime  = 30 * time.Second
	// factsLife is how long a controller's facts count as read just now. It is far shorter than a proof lasts.
	factsLife = 2 * time.Second
)

// readStaying returns the fresh hosts, the others as they are now, and every further host of the inventory
// where a kubelet can have a fixed server. A controller that does not answer is returned as it was.
//
// Hosts that are down must not hold up each step. So once every Ready worker has answered, the rest
// get only a little longer, and a host with no Node is not waited for at all.
func (c *Cluster) readStaying(
	ctx context.Context, target dependants.Target, fresh, again []cluster.Host, nodes func() ([]cluster.Node, error),
) []cluster.Host {
	hosts, wanted := slices.Concat(again, fresh), slices.Clone(again)
	if slices.ContainsFunc(hosts, cluster.Host.FixesKubelets) {
		wanted = append(wanted, c.unread(hosts, func(host cluster.Host) bool { return !target.Is(host) })...)
	}
	if len(wanted) == 0 {
		return hosts
	}
	ctx, cancel := context.WithTimeout(ctx, workersTime)
	defer cancel()
	began, answers, logins := time.Now(), make(chan cluster.Host, len(wanted)), make(chan struct{}, workerLogins)
	for i, host := range wanted {
		read := c.read
		if i < len(again) {
			read = c.readUnlessFresh
		}
		go func() {
			logins <- struct{}{}
			defer func() { <-logins }()
			answers <- read(ctx, host)
		}()
	}

	all, _ := nodes() // the caller reports that failure
	awaited := slices.DeleteFunc(slices.Clone(all), func(node cluster.Node) bool {
		return !node.Worker || slices.ContainsFunc(fresh, func(host cluster.Host) bool { return host.Runs(node) })
	})
	everyHost := target.Subject.Name == "" // the doctor has no target, and also looks for hosts that have left
	controllers, patience := len(again), stragglerWait
	for range wanted {
		if len(awaited) == 0 && controllers == 0 && !everyHost {
			break
		}
		var enough <-chan time.Time
		if !slices.ContainsFunc(awaited, func(node cluster.Node) bool { return node.Ready == "True" }) {
			enough = time.After(patience)
		}
		select {
		case host := <-answers:
			i := slices.IndexFunc(again, func(old cluster.Host) bool { return old.Key == host.Key })
			if i >= 0 {
				controllers--
			}
			if !host.Reached() {
				continue
			}
			patience = min(max(stragglerWait, 2*time.Since(began)), questionTime)
			if awaited = slices.DeleteFunc(awaited, host.Runs); i >= 0 {
				hosts[i] = host
			} else {
				hosts = append(hosts, host)
			}
		case <-enough:
			return hosts
		}
	}
	return hosts
}

// datedHost is a host's facts, and when the asking began.
type datedHost struct {
	cluster.Host
	asked time.Time
}

// readUnlessFresh spares a quick run from reading its controllers three times in one second.
func (c *Cluster) readUnlessFresh(ctx context.Context, host cluster.Host) cluster.Host {
	if l, err := c.link(ctx, host); err == nil {
		if latest := l.latest.Load(); latest != nil && latest.Key == host.Key && time.Since(latest.asked) < factsLife {
			return latest.Host
		}
	}
	return c.read(ctx, host)
}
