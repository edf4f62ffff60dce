package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// stragglerWait is the least time that a host of which no answer is expected has after the others.
const stragglerWait = time.Second

// Facts reads the controllers, the requested host and a few workers, all at once.
func (o Observer) Facts(ctx context.Context, request op.Request) (observed.Facts, error) {
	needed, sample := o.cluster.Inventory().First(request)
	hosts := o.withNewcomer(ctx, request, o.visit(ctx, needed, sample, request.Silent()))
	return observed.Facts{
		Cluster: o.cluster.Name(), Selector: o.cluster.Selector(), Hosts: hosts,
		APIAddress: o.cluster.PublishedAddress(), MustApprove: o.cluster.Policy().RequireApproval,
		Installer: o.cluster.Installer(),
	}, ctx.Err()
}

// ReadAhead begins the reads of [Observer.Facts]: see [connect.Cluster.ReadAhead].
func (o Observer) ReadAhead(ctx context.Context, request op.Request) (offer func()) {
	needed, sample := o.cluster.Inventory().First(request)
	return o.cluster.ReadAhead(ctx, slices.Concat(needed, sample))
}

// visit reads hosts side by side. Once only optional ones are outstanding, and as many others as are
// expected to be silent, they get a little longer and no more. An optional host that fails is left out.
func (o Observer) visit(ctx context.Context, needed, optional []hostinfo.Host, silent int) []hostinfo.Host {
	return o.visitUntil(ctx, needed, optional, silent, nil)
}

// visitUntil is visit, which may also be told when it is enough. A needed host that stirs is waited for all the same.
func (o Observer) visitUntil(
	ctx context.Context, needed, optional []hostinfo.Host, silent int, enough <-chan time.Time,
) []hostinfo.Host {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		index int
		host  hostinfo.Host
	}
	hosts, began, read := slices.Concat(needed, optional), time.Now(), o.cluster.ReadOrJoin()
	answers := make(chan answer, len(hosts))
	for i, host := range hosts {
		hosts[i].Problem = fmt.Sprintf("host %s did not answer when the others had", host)
		go func() { answers <- answer{i, read(ctx, host)} }()
	}

	awaited := max(len(needed)-silent, min(len(needed), 1))
	outstanding := slices.Clone(needed)
	stirs := func(host hostinfo.Host) bool { return o.cluster.Stirs(host, began) }
collect:
	for left := len(hosts); left > 0; {
		select {
		case a := <-answers:
			hosts[a.index], left = a.host, left-1
			outstanding = slices.DeleteFunc(outstanding, func(host hostinfo.Host) bool { return host.Key == a.host.Key })
			// A host that fails is one of the silent, so the others are still awaited.
			if a.index < len(needed) && silent > 0 && !a.host.Reached() {
				silent--
			} else if a.index < len(needed) {
				awaited--
			}
			if awaited == 0 && enough == nil {
				enough = time.After(max(stragglerWait, 2*time.Since(began)))
			}
		case <-enough:
			if !slices.ContainsFunc(outstanding, stirs) && len(answers) == 0 {
				break collect
			}
			enough = time.After(stragglerWait)
		}
	}
	answered := slices.DeleteFunc(hosts[len(needed):], func(host hostinfo.Host) bool { return !host.Reached() })
	return hosts[:len(needed)+len(answered)]
}
