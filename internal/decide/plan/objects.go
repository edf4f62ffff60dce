package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// ObjectNames returns the names whose objects a snapshot reads: the requested one, the members', and those of the
// controllers and of the requested host.
func ObjectNames(requested string, hosts []hostinfo.Host, members []raft.Member) netname.Names {
	names := netname.NamesOf(requested)
	for _, member := range members {
		names = names.With(member.Name)
	}
	for _, host := range hosts {
		if identify.Lists(host, requested) || !host.Listing.Worker {
			names = names.With(host.Names()...).With(host.Listing.Hostname)
		}
	}
	return names
}

// UnnamedAddresses returns the addresses of a requested worker that cannot tell the name of its Node, because it does
// not answer or is not listed. That Node must be found by address.
func UnnamedAddresses(requested string, hosts []hostinfo.Host) (addresses netname.Names) {
	listed := false
	for _, host := range hosts {
		if !identify.Lists(host, requested) {
			continue
		}
		if listed = true; host.Listing.Worker && !host.Reached() {
			addresses = host.Listing.Addresses()
		}
	}
	if !listed && netname.IsIP(requested) {
		return netname.NamesOf(requested)
	}
	return addresses
}

// WorkerAt returns the first worker's Node that has one of these addresses.
func WorkerAt(addresses netname.Names, nodes []k8s.Node) (k8s.Node, bool) {
	for _, node := range nodes {
		if node.Worker && node.InternalIPs.Meets(addresses) {
			return node, true
		}
	}
	return k8s.Node{}, false
}

// WorkersNamed returns the workers' Nodes that have this name or address. Inventories list workers by address, and
// people know them by their Nodes' names.
func WorkersNamed(requested string, nodes []k8s.Node) []k8s.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node k8s.Node) bool {
		return !node.Worker || !node.InternalIPs.With(node.Name).Has(requested)
	})
}

// NamedByAddress returns the names of the workers' Nodes that go by an IP address, up to a limit.
func NamedByAddress(nodes []k8s.Node, limit int) (addresses netname.Names) {
	for _, node := range nodes {
		if node.Worker && netname.IsIP(node.Name) && len(addresses) < limit {
			addresses = addresses.With(node.Name)
		}
	}
	return addresses
}
