package identify

import "github.com/unseat/unseat/internal/cluster"

// Unvisited returns the peer addresses that are worth a login: those of members that may be alive,
// and that no host has shown to be its own at an address that stays with it, or whose host may be a copy.
func Unvisited(hosts []cluster.Host, etcd cluster.Etcd) cluster.Names {
	var addresses cluster.Names
	for _, row := range Join(hosts, cluster.Snapshot{Etcd: etcd}) {
		hostless := row.Host == nil && row.Condition.Health != cluster.Dead && row.Member.Name != ""
		if hostless || row.Host != nil && (row.Host.ReachedByFloatingAddress() || mayBeCopy(row)) {
			addresses = addresses.With(row.Member.PeerAddresses()...)
		}
	}
	for _, host := range hosts {
		addresses = filter(addresses, func(address string) bool { return address != cluster.Canonical(host.Listing.Address) })
	}
	return addresses
}
