package dependants

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// search holds what was seen against one target.
type search struct {
	Seen
	target Target
	// staying holds the hosts that answered and stay, and stayingNodes the Nodes that do.
	staying      []hostinfo.Host
	stayingNodes []k8s.Node
	// own leads to the target and to no host that stays. leaving adds what led to the hosts before it in a batch.
	own, leaving netname.Names
	// clients holds the addresses that are connected to one of its own. A floating address takes its clients along.
	clients map[string]bool
}

func newSearch(target Target, seen Seen) search {
	s := search{Seen: seen, target: target}
	gone := append(slices.Clone(target.Earlier), target)
	s.staying = lists.Filter(seen.Hosts, func(host hostinfo.Host) bool {
		foreign := host.Authority != "" && target.Authority != "" && host.Authority != target.Authority
		return host.Reached() && !foreign && !slices.ContainsFunc(gone, func(t Target) bool { return t.Is(host) })
	})
	slices.SortFunc(s.staying, func(a, b hostinfo.Host) int { return cmp.Compare(a.Key, b.Key) })
	s.stayingNodes = lists.Filter(seen.Nodes, func(node k8s.Node) bool {
		return !slices.ContainsFunc(gone, func(t Target) bool { return t.Node != nil && t.Node.UID == node.UID })
	})

	// Hosts behind one gateway share its address, and a successor takes over a name or an address.
	taken := target.Taken
	for _, host := range lists.Filter(s.staying, servesAPI) {
		taken = taken.With(slices.Concat(host.Addresses, host.Floating, host.Names(), host.Listing.Addresses())...)
	}
	for _, node := range s.stayingNodes {
		if !target.Serving && !node.Worker && node.Ready == "True" {
			taken = taken.With(node.InternalIPs...)
		}
	}
	s.own = lists.Filter(target.ways(), func(way string) bool { return !taken.Has(way) })
	s.leaving = s.own
	for _, earlier := range target.Earlier {
		s.leaving = s.leaving.With(earlier.ways()...)
	}
	s.clients = map[string]bool{}
	for _, connection := range lists.Filter(seen.Clients, func(c Connection) bool { return s.own.Has(c.To) }) {
		s.clients[connection.From] = true
	}
	return s
}

func servesAPI(host hostinfo.Host) bool {
	installed := host.Distribution != "" || host.Service != nil
	return installed && (!host.Worker || host.ServesAPI) && !host.Retired()
}

// alone reports whether some of these addresses are the target's, and none is of a host that stays.
func (s search) alone(addresses netname.Names) bool {
	return s.own.Meets(addresses) && len(lists.Filter(addresses, s.leaving.Has)) == len(addresses)
}

// leadsHere reports whether a name or an address leads to the target alone, on any host that resolved it.
func (s search) leadsHere(address string) bool {
	return s.own.Has(address) || slices.ContainsFunc(s.Names, func(r Resolution) bool {
		return r.Name == address && s.alone(r.Addresses) && s.stays(r.Host)
	})
}

func (s search) stays(host hostinfo.Host) bool {
	return slices.ContainsFunc(s.staying, func(other hostinfo.Host) bool { return other.Key == host.Key })
}

// hostOf returns the host whose kubelet runs a Node, if that host answered.
func (s search) hostOf(node k8s.Node) (hostinfo.Host, bool) {
	i := slices.IndexFunc(s.staying, func(host hostinfo.Host) bool { return host.Runs(node) })
	if i < 0 {
		return hostinfo.Host{}, false
	}
	return s.staying[i], true
}
