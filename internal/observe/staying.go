package observe

import (
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
)

const (
	// workerLogins go out side by side, for at most workersTime in all.
	workerLogins = 32
	workersTime  = 30 * time.Second
)

// readStaying returns the fresh hosts, the others as they are now, and every further host of the inventory
// where a kubelet can have a fixed server. A controller that does not answer is returned as it was.
//
// Hosts that are down must not hold up each step. So once every Ready worker has answered, the rest
// get only a little longer, and a host with no Node is not waited for at all.
func (o Observer) readStaying(
	ctx context.Context, target dependants.Target, fresh, again []hostinfo.Host, nodes func() ([]k8s.Node, error),
) []hostinfo.Host {
	hosts := slices.Concat(again, fresh)
	wanted := slices.Concat(again, o.cluster.Inventory().Staying(target, hosts))
	if len(wanted) == 0 {
		return hosts
	}
	ctx, cancel := context.WithTimeout(ctx, workersTime)
	defer cancel()
	began, answers, logins := time.Now(), make(chan hostinfo.Host, len(wanted)), make(chan struct{}, workerLogins)
	for i, host := range wanted {
		read := o.cluster.Read
		if i < len(again) {
			read = o.cluster.ReadUnlessFresh
		}
		go func() {
			logins <- struct{}{}
			defer func() { <-logins }()
			answers <- read(ctx, host)
		}()
	}

	all, _ := nodes() // the caller reports that failure
	awaited := slices.DeleteFunc(slices.Clone(all), func(node k8s.Node) bool {
		return !node.Worker || slices.ContainsFunc(fresh, func(host hostinfo.Host) bool { return host.Runs(node) })
	})
	everyHost := target.Subject.Name == "" // the doctor has no target, and also looks for hosts that have left
	controllers, patience := len(again), stragglerWait
	for range wanted {
		if len(awaited) == 0 && controllers == 0 && !everyHost {
			break
		}
		var enough <-chan time.Time
		if !slices.ContainsFunc(awaited, func(node k8s.Node) bool { return node.Ready == "True" }) {
			enough = time.After(patience)
		}
		select {
		case host := <-answers:
			i := slices.IndexFunc(again, func(old hostinfo.Host) bool { return old.Key == host.Key })
			if i >= 0 {
				controllers--
			}
			if !host.Reached() {
				continue
			}
			patience = min(max(stragglerWait, 2*time.Since(began)), connect.QuestionTime)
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
