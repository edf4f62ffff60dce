package admit

import (
	"maps"
	"net/netip"

	"github.com/unseat/unseat/internal/model/joining"
)

// renames pairs the addresses of the controller that is copied with the newcomer's. One that has no counterpart, such
// as a Service's on a dummy interface, is the whole cluster's, and stays as it is.
func renames(n joining.Newcomer, seen joining.Inspection) map[string]string {
	pairs := map[string]string{}
	for _, theirs := range ownAddresses(n.Like) {
		if !n.Host.Addresses.Has(theirs) {
			pairs[theirs] = counterpart(theirs, n, seen)
		}
	}
	pairs[n.Address()], pairs[n.LikeAddress] = n.LikeAddress, n.Address()
	pairs[seen.Like.Interfaces[n.LikeAddress]] = seen.Host.Interfaces[n.Address()]
	maps.DeleteFunc(pairs, func(from, to string) bool { return from == "" || to == "" || from == to })
	return pairs
}

// counterpart returns the newcomer's address of the same family on the same interface. If there are several, it is
// the one that begins most like the other.
func counterpart(address string, n joining.Newcomer, seen joining.Inspection) string {
	device := seen.Like.Interfaces[address]
	if device == seen.Like.Interfaces[n.LikeAddress] {
		device = seen.Host.Interfaces[n.Address()]
	}
	theirs, _ := netip.ParseAddr(address)
	for bits := theirs.BitLen(); bits >= 0 && theirs.IsValid(); bits-- {
		for _, candidate := range ownAddresses(n.Host) {
			own, _ := netip.ParseAddr(candidate)
			if seen.Host.Interfaces[candidate] == device && netip.PrefixFrom(theirs, bits).Contains(own) {
				return candidate
			}
		}
	}
	return ""
}
