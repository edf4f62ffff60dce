package connect

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// Cluster is one cluster, as its inventory describes it.
type Cluster struct {
	clients   *Clients
	name      string
	inventory *inventory.Inventory
	selector  []string
	// used holds each *remote.Conn that a host has been reached by.
	used  sync.Map
	ahead atomic.Pointer[earlyReads]
	// trustsRequests means that a request may name a newcomer which the inventory lacks.
	trustsRequests bool
}

// Cluster returns the cluster of an inventory. The selector is the flags that name it on a command line.
func (c *Clients) Cluster(name string, inv *inventory.Inventory, selector []string) *Cluster {
	return &Cluster{clients: c, name: name, inventory: inv, selector: selector}
}

// Name returns the name by which requests know the cluster.
func (c *Cluster) Name() string { return c.name }

// PublishedAddress returns the address of the Kubernetes API as the inventory gives it.
func (c *Cluster) PublishedAddress() string { return c.inventory.ExternalAddress }

// Policy returns what the cluster's owner demands of every request.
func (c *Cluster) Policy() plan.Policy { return plan.Policy(c.inventory.Policy) }

// HasHosts is false for a cluster that is known by a kubeconfig alone.
func (c *Cluster) HasHosts() bool { return len(c.inventory.Hosts) > 0 }

// Inventory returns the hosts as they are listed, without their logins.
func (c *Cluster) Inventory() plan.Inventory {
	return func(yield func(plan.Entry) bool) {
		for _, entry := range c.inventory.Hosts {
			if !yield(plan.Entry{Host: hostOf(entry), Windows: entry.Windows}) {
				return
			}
		}
	}
}

// WithLogins returns those of these unlisted hosts for which a login can be made, each with its key.
func (c *Cluster) WithLogins(unlisted []hostinfo.Host) (hosts []hostinfo.Host) {
	for _, host := range unlisted {
		if endpoint, err := c.endpoint(host); err == nil {
			host.Key = keyOf(endpoint)
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// Selector returns the flags that name the cluster on a command line.
func (c *Cluster) Selector() []string { return c.selector }

func keyOf(endpoint remote.Endpoint) string {
	if endpoint.Local {
		return "localhost"
	}
	key := net.JoinHostPort(netname.Canonical(endpoint.Address), strconv.Itoa(cmp.Or(endpoint.Port, 22)))
	if endpoint.Bastion != nil {
		// Behind different bastions, one private address is different hosts.
		key += " via " + keyOf(*endpoint.Bastion)
	}
	return key
}

func hostOf(entry inventory.Host) hostinfo.Host {
	listing := hostinfo.Listing{
		Address: cmp.Or(entry.Endpoint.Address, "localhost"), PrivateAddress: entry.PrivateAddress,
		Hostname: entry.Hostname, Worker: entry.Role == inventory.Worker,
	}
	// Ansible's groups do not say whether a controller runs a kubelet, so a newcomer takes after the others.
	if !listing.Worker && entry.Ansible == nil {
		listing.Role = string(entry.Role)
	}
	if entry.Alias != listing.Address {
		listing.Alias = entry.Alias
	}
	return hostinfo.Host{
		Key:          keyOf(entry.Endpoint),
		Listing:      listing,
		Installation: hostinfo.Installation{DataDir: entry.DataDir},
	}
}

// endpoint finds how to log in to a host. Logins come from the inventory alone, never from a
// workflow's history.
func (c *Cluster) endpoint(host hostinfo.Host) (remote.Endpoint, error) {
	var sibling *remote.Endpoint
	for _, entry := range c.inventory.Hosts {
		switch {
		case host.Listed() && entry.Endpoint.Address == host.Listing.Address && keyOf(entry.Endpoint) == host.Key,
			entry.Endpoint.Local && host.Key == "localhost":
			return entry.Endpoint, nil
		case entry.Role == inventory.Worker || entry.Endpoint.Local:
		case sibling == nil, !host.Listed() && keyOf(entry.Endpoint) == host.Listing.Sibling:
			// Also for a host that was dropped from the file while its removal ran.
			sibling = &entry.Endpoint
		}
	}
	if sibling == nil {
		return remote.Endpoint{}, fmt.Errorf("the inventory of cluster %s has no login for %s", c.name, host)
	}
	endpoint := sibling.At(host.Listing.Address)
	endpoint.User, endpoint.Port = cmp.Or(host.Listing.User, endpoint.User), cmp.Or(host.Listing.Port, endpoint.Port)
	return endpoint, endpoint.Validate()
}

func (c *Cluster) link(ctx context.Context, host hostinfo.Host) (*link, error) {
	endpoint, err := c.endpoint(host)
	if err != nil {
		return nil, err
	}
	l, err := c.clients.link(ctx, endpoint)
	if err == nil {
		c.used.Store(l.conn, true)
	}
	return l, err
}

// Allow stretches a time limit by the lag of the slowest host so far.
func (c *Cluster) Allow(limit time.Duration) time.Duration {
	var lag time.Duration
	for conn := range c.used.Range {
		lag = max(lag, conn.(*remote.Conn).Lag())
	}
	return limit + lag
}

// Stirs reports whether a host that has yet to give its facts has shown life since then.
func (c *Cluster) Stirs(host hostinfo.Host, then time.Time) bool {
	endpoint, err := c.endpoint(host)
	return err == nil && c.clients.pool.Stirs(endpoint, then)
}

// controller returns the link to a controller, with its credentials at hand.
func (c *Cluster) controller(ctx context.Context, host hostinfo.Host) (*link, error) {
	l, err := c.link(ctx, host)
	if err != nil {
		return nil, err
	}
	return l, l.prepare(ctx, distro.Hints{DataDir: host.DataDir})
}
