// Package quorum judges the health of etcd's members, and whether one of them can go.
// It does no I/O and reads no clock.
package quorum

import (
	"slices"

	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// Assess turns what each host's etcd said into the state of one cluster.
//
// The hosts may belong to several clusters. So it picks one report as the reference, sets aside the
// hosts that are not of the reference's cluster, and judges each member by the reports that remain.
func Assess(hosts []hostinfo.Host, views []raft.View) observed.Etcd {
	etcd := observed.Etcd{
		Conditions: map[raft.ID]raft.Condition{},
		Identities: map[string]raft.Identity{},
		Foreign:    map[string]string{},
	}
	reports := reportsOf(hosts, views)
	for _, r := range reports {
		if r.answered() {
			etcd.Identities[r.host.Key] = r.view.Identity
		}
	}
	reference, split := chooseReference(reports)
	if reference == nil {
		return etcd
	}
	etcd.Membership = raft.NewMembership(reference.identity.ClusterID, reference.view.Members)
	etcd.SelfBalancing = reference.view.SelfBalancing
	etcd.Authority, etcd.Quorum, etcd.Split = reference.host.Authority, reference.view.Committed, split

	var ours []report
	for _, r := range reports {
		if r.sameCluster(*reference) {
			ours = append(ours, r)
		} else {
			etcd.Foreign[r.host.Key] = whyForeign(r, *reference)
		}
	}
	leader := leadershipIn(ours)
	etcd.Lapses = lapsesIn(ours)
	etcd.Leader, etcd.Alarms = leader.id, alarmsIn(ours)
	if host := reference.host; len(etcd.Alarms) > 0 {
		etcd.Console = raft.Console{Distribution: host.Distribution, DataDir: host.DataDir}
		etcd.Console.Revision = reference.view.Revision
	}
	for _, member := range etcd.Members {
		etcd.Conditions[member.ID] = condition(member, ours, leader)
	}
	return etcd
}

// leadership is who leads. Its followers are known only if the leader itself could be asked.
type leadership struct {
	id        raft.ID
	followers map[raft.ID]raft.Following
}

// leadershipIn goes by quorum reads alone, and takes the leader's own word over that of others.
func leadershipIn(reports []report) (leader leadership) {
	for _, r := range reports {
		switch {
		case !r.view.Committed:
		case r.view.Followers != nil:
			leader = leadership{id: r.identity.MemberID, followers: r.view.Followers}
		case leader.id == 0:
			leader.id = r.view.Leader
		}
	}
	return leader
}

func lapsesIn(reports []report) (lapses map[string][]certs.Lapse) {
	for _, r := range reports {
		if len(r.view.Lapses) == 0 {
			continue
		}
		if lapses == nil {
			lapses = map[string][]certs.Lapse{}
		}
		lapses[r.host.Key] = r.view.Lapses
	}
	return lapses
}

func alarmsIn(reports []report) (alarms []raft.Alarm) {
	for _, r := range reports {
		for _, alarm := range r.view.Alarms {
			if !slices.Contains(alarms, alarm) {
				alarms = append(alarms, alarm)
			}
		}
	}
	return alarms
}

// Settled reports whether all quorum reads of one cluster agree. If not, the membership changed
// while they were made, and they must be made again.
func Settled(views []raft.View) bool {
	for _, a := range views {
		for _, b := range views {
			if !a.Committed || !b.Committed || a.Identity.ClusterID != b.Identity.ClusterID {
				continue
			}
			// Lists that are far apart are two clusters with one ID, which no further read will reconcile.
			changes := len(raft.NewMembership(0, a.Members).Diff(raft.NewMembership(0, b.Members)))
			if changes == 1 || changes > 1 && listEachOther(a, b) {
				return false
			}
		}
	}
	return true
}
