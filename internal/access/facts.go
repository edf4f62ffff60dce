package access

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/distro"
	"github.com/unseat/unseat/internal/fence"
	"github.com/unseat/unseat/internal/identify"
	"github.com/unseat/unseat/internal/inventory"
	"github.com/unseat/unseat/internal/remote"
)

const (
	// mostControllers bounds the logins to a list with no roles. Members beyond it are found at their peer addresses.
	mostControllers = 32
	// sampledWorkers are read with the controllers. Where kubelets have a fixed server, the plan reads the rest.
	sampledWorkers = 3
	// stragglerWait is the least time that a host of which no answer is expected has after the others.
	stragglerWait = time.Second
)

// Facts reads the controllers, the requested host and a few workers, all at once.
func (c *Cluster) Facts(ctx context.Context, request cluster.Request) (cluster.Facts, error) {
	var needed, sample []cluster.Host
	for _, entry := range c.inventory.Hosts {
		host := hostOf(entry)
		switch {
		case identify.Lists(host, request.Host), entry.Role != inventory.Worker && len(needed) < mostControllers:
			needed = append(needed, host)
		case entry.Role == inventory.Worker && !entry.Windows && len(sample) < sampledWorkers && request.Subject().Name != "":
			sample = append(sample, host)
		}
	}
	hosts := c.visit(ctx, needed, sample, request.Gone)
	return cluster.Facts{
		Cluster: c.name, Selector: c.selector, Hosts: hosts,
		APIAddress: c.inventory.ExternalAddress, MustApprove: c.inventory.Policy.RequireApproval,
	}, ctx.Err()
}

// visit reads hosts side by side. Once only optional ones are outstanding, and with oneGone any one
// other, they get a little longer and no more. An optional host that fails is left out.
func (c *Cluster) visit(ctx context.Context, needed, optional []cluster.Host, oneGone bool) []cluster.Host {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		index int
		host  cluster.Host
	}
	hosts, began := slices.Concat(needed, optional), time.Now()
	answers := make(chan answer, len(hosts))
	for i, host := range hosts {
		hosts[i].Problem = fmt.Sprintf("host %s did not answer when the others had", host)
		go func() { answers <- answer{i, c.read(ctx, host)} }()
	}

	awaited := len(needed)
	if oneGone && awaited > 1 {
		awaited--
	}
	var enough <-chan time.Time
collect:
	for range hosts {
		select {
		case a := <-answers:
			hosts[a.index] = a.host
			// A host that fails is the one that is gone, so the others are all awaited.
			if a.index < len(needed) && oneGone && !a.host.Reached() {
				oneGone = false
			} else if a.index < len(needed) {
				awaited--
			}
			if awaited == 0 && enough == nil {
				enough = time.After(max(stragglerWait, 2*time.Since(began)))
			}
		case <-enough:
			break collect
		}
	}
	return append(hosts[:len(needed):len(needed)], slices.DeleteFunc(hosts[len(needed):], func(host cluster.Host) bool { return !host.Reached() })...)
}

// read returns a host with its facts, or with why there are none.
func (c *Cluster) read(ctx context.Context, listed cluster.Host) cluster.Host {
	var reading distro.Reading
	began := time.Now()
	l, err := c.link(ctx, listed)
	if err == nil {
		reading, err = l.read(ctx, distro.Hints{DataDir: listed.DataDir})
	}
	if err != nil {
		listed.Problem, listed.Denied = err.Error(), denied(err)
		if _, namesHost := errors.AsType[*remote.Error](err); !namesHost {
			listed.Problem = fmt.Sprintf("host %s cannot be read: %v", listed, err)
		}
		return listed
	}
	host := reading.Host
	host.Key, host.Listing, host.Fence = listed.Key, listed.Listing, fence.Parse(reading.Fence)
	l.latest.Store(&datedHost{host, began})
	return host
}

// siblings returns hosts at addresses that the inventory lacks, to be tried with the login of a
// controller that worked.
func (c *Cluster) siblings(known []cluster.Host, addresses cluster.Names) []cluster.Host {
	i := slices.IndexFunc(known, func(host cluster.Host) bool { return host.Reached() && !host.Listing.Worker && host.Key != "localhost" })
	if i < 0 {
		return nil
	}
	var hosts []cluster.Host
	for _, address := range addresses {
		host := cluster.Host{Listing: cluster.Listing{Address: address, Sibling: known[i].Key}, DataDir: known[i].DataDir}
		if endpoint, err := c.endpoint(host); err == nil {
			host.Key = keyOf(endpoint)
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// listedAt returns the entries of the inventory at any of these addresses that have not been read.
func (c *Cluster) listedAt(known []cluster.Host, addresses cluster.Names) []cluster.Host {
	return c.unread(known, func(host cluster.Host) bool { return host.Listing.Addresses().Meets(addresses) })
}

// unread returns the entries of the inventory that are wanted, and have not been read.
func (c *Cluster) unread(known []cluster.Host, wanted func(cluster.Host) bool) []cluster.Host {
	var hosts []cluster.Host
	for _, entry := range c.inventory.Hosts {
		host := hostOf(entry)
		if !entry.Windows && wanted(host) && !slices.ContainsFunc(known, func(other cluster.Host) bool { return other.Key == host.Key }) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
