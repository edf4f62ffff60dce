package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

// commandTimeout outlasts systemd's 90 seconds before it kills a service, and a wipe after that.
const commandTimeout = 8 * time.Minute

// Cluster is one cluster, as its inventory describes it.
type Cluster struct {
	clients   *Clients
	name      string
	inventory *inventory.Inventory
	selector  []string
}

// Cluster returns the cluster of an inventory. The selector is the flags that name it on a command line.
func (c *Clients) Cluster(name string, inv *inventory.Inventory, selector []string) *Cluster {
	return &Cluster{clients: c, name: name, inventory: inv, selector: selector}
}

// Selector returns the flags that name the cluster on a command line.
func (c *Cluster) Selector() []string { return c.selector }

// Permit refuses a request that the cluster's policy forbids.
func (c *Cluster) Permit(request op.Request) error {
	for _, option := range request.Options() {
		for _, forbidden := range c.inventory.Policy.Forbid {
			if option.Field == forbidden {
				return op.Refuse(codes.Forbidden, "the policy of cluster %s forbids %s", c.name, option.Field).
					Then("Leave out %s, or have the policy in the cluster's inventory changed.", option.Flag)
			}
		}
	}
	return nil
}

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
		case host.Listed() && entry.Endpoint.Address == host.Listing.Address && keyOf(entry.Endpoint) == host.Key, entry.Endpoint.Local && host.Key == "localhost":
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
	return endpoint, endpoint.Validate()
}

func (c *Cluster) link(ctx context.Context, host hostinfo.Host) (*link, error) {
	endpoint, err := c.endpoint(host)
	if err != nil {
		return nil, err
	}
	return c.clients.link(ctx, endpoint)
}

// controller returns the link to a controller, with its credentials at hand.
func (c *Cluster) controller(ctx context.Context, host hostinfo.Host) (*link, error) {
	l, err := c.link(ctx, host)
	if err != nil {
		return nil, err
	}
	return l, l.prepare(ctx, distro.Hints{DataDir: host.DataDir})
}

// Command runs a fenced command on a host, and returns what it changed.
func (c *Cluster) Command(ctx context.Context, command fence.Command) ([]string, error) {
	text, err := command.Script()
	if err != nil {
		return nil, err
	}
	l, err := c.link(ctx, command.Host)
	if err != nil {
		return nil, asRefusal(err)
	}
	output, err := l.conn.Run(ctx, remote.Script{Text: text, Timeout: commandTimeout, MaxOutput: 1 << 20})
	changes, refusal := command.Read(string(output))
	switch {
	case refusal != nil:
		return changes, refusal
	case err != nil:
		return changes, asRefusal(fmt.Errorf("%s host %s: %w", command.Action, command.Host, err))
	}
	return changes, nil
}

// denied reports whether a host turned us away for good.
func denied(err error) bool {
	failure, ok := errors.AsType[*remote.Error](err)
	return ok && failure.Kind != remote.Unreachable
}

// asRefusal keeps a denial from being retried.
func asRefusal(err error) error {
	if denied(err) {
		return op.Refuse(codes.AccessDenied, "%v", err).Then("Mend the access, then run the same command again.")
	}
	return err
}
