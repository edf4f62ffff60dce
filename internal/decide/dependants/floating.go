package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// APIAt returns the endpoints at which the API is served at a floating address. There are none if the
// address is something else's, such as a Service's.
func APIAt(address string, target Target, seen Seen) (endpoints []depend.Endpoint) {
	s := newSearch(target, seen)
	ports, used := s.portsAt(address)
	// Where a distribution floats addresses for its API alone, each controller's configuration names them.
	configured := slices.ContainsFunc(s.staying, func(host hostinfo.Host) bool {
		return host.MovesFloating && host.Floating.Has(address) && !host.Addresses.Has(address)
	})
	if !used && !configured && !s.Certified.Has(address) {
		return nil
	}
	for _, port := range ports {
		endpoints = append(endpoints, depend.Endpoint{Host: address, Port: port})
	}
	return endpoints
}

// Unsettled returns the API's floating addresses that must be seen to answer once the target is gone: those
// that it held, and those that a host which stays keeps and none holds.
func Unsettled(target Target, seen Seen) netname.Names {
	if !target.HasAPI {
		return nil
	}
	s, addresses := newSearch(target, seen), target.Floating()
	for _, host := range s.staying {
		addresses = addresses.With(lists.Filter(host.Keeps, func(address string) bool {
			return !slices.ContainsFunc(
				s.staying,
				func(other hostinfo.Host) bool { return other.Addresses.Has(address) },
			)
		})...)
	}
	return lists.Filter(addresses, func(address string) bool { return len(APIAt(address, target, seen)) > 0 })
}

// strandedAddresses finds the API's floating addresses that have nowhere to go. One that a batch's earlier
// host held may be the target's by its turn.
func (s search) strandedAddresses() (found []depend.Dependant) {
	held := s.target.Floating()
	for _, earlier := range s.target.Earlier {
		held = held.With(earlier.Floating()...)
	}
	for _, address := range held {
		mayTake := func(host hostinfo.Host) bool { return s.mayTake(host, address) }
		if len(APIAt(address, s.target, s.Seen)) > 0 && !slices.ContainsFunc(s.staying, mayTake) {
			found = append(found, depend.Dependant{Kind: depend.StrandedAddress, Address: address})
		}
	}
	return found
}

// mayTake is false only for a host that evidently cannot take an address over: its keepalived or kube-vip
// keeps others, or it runs nothing of the kind.
func (s search) mayTake(host hostinfo.Host, address string) bool {
	switch {
	case host.Keeps.Has(address), host.Addresses.Has(address):
		return true
	case !servesAPI(host), len(host.Keeps) > 0:
		return false
	}
	return host.MovesFloating && host.Floating.Has(address) || !slices.Contains(s.NoFailover, host.Key)
}
