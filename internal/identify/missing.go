package identify

import "github.com/unseat/unseat/internal/cluster"

// Torn returns the hosts to read again: those whose member runs although their service does not.
// A look takes time, so a service that stopped or started during it seems the same.
func Torn(hosts []cluster.Host, etcd cluster.Etcd) []cluster.Host {
	var torn []cluster.Host
	for _, host := range hosts {
		if host.Service != nil && outsideService(host, etcd) {
			torn = append(torn, cluster.Host{Key: host.Key, Listing: host.Listing, DataDir: host.DataDir})
		}
	}
	return torn
}

func outsideService(host cluster.Host, etcd cluster.Etcd) bool {
	_, answers := etcd.Identities[host.Key]
	return (host.EtcdRunning || answers) && (host.Service == nil || !host.Service.Active)
}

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
