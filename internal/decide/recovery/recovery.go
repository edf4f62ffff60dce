// Package recovery decides whether a cluster that has lost its quorum may go on without the lost, and from
// whose data. It does no I/O and reads no clock.
package recovery

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Choice is a recovery that nothing speaks against.
type Choice struct {
	reason.Remains
	// Survivor is the host of the first holder.
	Survivor hostinfo.Host
}

// Choose returns the host whose data a recovery by hand keeps, if the named controllers are lost for good.
func Choose(findings observed.Findings, lost []string) (Choice, *reason.Reason) {
	etcd, hosts := findings.Snapshot.Etcd, findings.Snapshot.Hosts(findings.Facts)
	if etcd.Quorum {
		return Choice{}, reason.Of(reason.QuorumNotLost{Store: etcd.Store(), ClusterID: etcd.ClusterID})
	}
	if why := identify.OneCluster(findings); why != nil && etcd.ClusterID != 0 {
		return Choice{}, why
	}
	remains := quorum.Remains(findings)
	if remains.Enough {
		return Choice{}, reason.Of(reason.MajorityRemains{Store: etcd.Store(), Remains: remains})
	}
	if why := checkNames(lost, remains, hosts); why != nil {
		return Choice{}, why
	}
	if len(remains.Holders) == 0 || remains.Holders[0].Learner {
		return Choice{}, reason.Of(reason.NoVoterRemains{Store: etcd.Store(), Remains: remains})
	}
	survivor := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return host.Key == remains.Holders[0].Key })
	return Choice{Remains: remains, Survivor: hosts[survivor]}, nil
}

// checkNames refuses unless the names are those of all the missing voters, and of nothing else.
func checkNames(lost []string, remains reason.Remains, hosts []hostinfo.Host) *reason.Reason {
	unnamed := remains.Missing
	for _, name := range lost {
		if why := checkLost(name, remains, hosts); why != nil {
			return why
		}
		unnamed = lists.Filter(unnamed, func(voter reason.Missing) bool {
			return !goesBy(voter.Host, voter.Key, name, hosts)
		})
	}
	if len(unnamed) > 0 {
		return reason.Of(reason.VotersUnaccounted{Unnamed: unnamed, Remains: remains})
	}
	return nil
}

// checkLost refuses a name unless it is that of a voter which cannot be running. A host that answers without the
// member's data, as after a new installation, is lost as a voter.
func checkLost(name string, remains reason.Remains, hosts []hostinfo.Host) *reason.Reason {
	for _, holder := range remains.Holders {
		if goesBy(holder.Host, holder.Key, name, hosts) {
			return reason.Of(reason.LostHostAnswers{Host: holder.Host})
		}
	}
	named := lists.Filter(remains.Missing, func(voter reason.Missing) bool {
		return goesBy(voter.Host, voter.Key, name, hosts)
	})
	if len(named) == 0 {
		return reason.Of(reason.LostHostUnknown{Name: name, Missing: remains.Missing})
	}
	for _, voter := range named {
		for _, host := range withKey(voter.Key, hosts) {
			if MayRunMember(host) {
				return reason.Of(reason.LostHostAnswers{Host: voter.Host, Problem: host.Problem})
			}
		}
	}
	return nil
}

// MayRunMember reports whether a host shows too much life to be called lost. One with another key may be the same
// host, with its member running.
func MayRunMember(host hostinfo.Host) bool {
	return host.Answer != "" || host.Denied || host.EtcdRunning
}

// HasReturned reports whether a host that a plan gives up shows life, or has a member's data again.
func HasReturned(host hostinfo.Host, plan recovering.Plan) bool {
	return MayRunMember(host) || host.Reached() && slices.ContainsFunc(plan.Lost, func(lost recovering.Lost) bool {
		return lost.Is(host) && host.Logged != lost.Host.Logged
	})
}

func goesBy(label reason.HostLabel, key, name string, hosts []hostinfo.Host) bool {
	return netname.NamesOf(label.Name, label.Address).Has(name) ||
		slices.ContainsFunc(withKey(key, hosts), func(host hostinfo.Host) bool { return identify.Lists(host, name) })
}

func withKey(key string, hosts []hostinfo.Host) []hostinfo.Host {
	return lists.Filter(hosts, func(host hostinfo.Host) bool { return host.Key == key })
}
