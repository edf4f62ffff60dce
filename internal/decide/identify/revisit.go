package identify

import (
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// ToReadAgain returns the hosts to read again: those whose member runs although their service does not.
// A look takes time, so a service that stopped or started during it seems the same.
func ToReadAgain(hosts []hostinfo.Host, etcd observed.Etcd) []hostinfo.Host {
	var again []hostinfo.Host
	for _, host := range hosts {
		if host.Service != nil && outsideService(host, etcd) {
			again = append(again, hostinfo.Host{
				Key:          host.Key,
				Listing:      host.Listing,
				Installation: hostinfo.Installation{DataDir: host.DataDir},
			})
		}
	}
	return again
}

func outsideService(host hostinfo.Host, etcd observed.Etcd) bool {
	_, answers := etcd.Identities[host.Key]
	return (host.EtcdRunning || answers) && !serviceRuns(host)
}

// Unvisited returns the peer addresses that are worth a login: those of members that may be alive,
// and that no host has shown to be its own at an address that stays with it, or whose host may be a copy.
func Unvisited(hosts []hostinfo.Host, etcd observed.Etcd) netname.Names {
	var addresses netname.Names
	for _, row := range Join(hosts, observed.Snapshot{Etcd: etcd}) {
		hostless := row.Host == nil && row.Condition.Health != raft.Dead && row.Member.Name != ""
		if hostless || row.Host != nil && (row.Host.ReachedByFloatingAddress() || mayBeCopy(row)) {
			addresses = addresses.With(row.Member.PeerAddresses()...)
		}
	}
	for _, host := range hosts {
		addresses = lists.Filter(addresses, func(address string) bool {
			return address != netname.Canonical(host.Listing.Address)
		})
	}
	return addresses
}
