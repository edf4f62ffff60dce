// Package quorum judges the health of etcd's members, and whether one of them can go.
// It does no I/O and reads no clock.
package quorum

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// Assess turns what each host's etcd said into the state of one cluster.
func Assess(hosts []hostinfo.Host, views []raft.View) observed.Etcd {
	etcd := observed.Etcd{
		Conditions: map[raft.ID]raft.Condition{},
		Identities: map[string]raft.Identity{},
		Foreign:    map[string]string{},
	}
	witnesses := witnessesOf(hosts, views)
	for _, w := range witnesses {
		if w.view.Identity.MemberID != 0 {
			etcd.Identities[w.host.Key] = w.view.Identity
		}
	}
	chief, tied := choose(witnesses)
	if chief == nil {
		return etcd
	}
	etcd.Membership = raft.NewMembership(chief.identity.ClusterID, chief.view.Members)
	etcd.SelfBalancing = chief.view.SelfBalancing
	etcd.Authority, etcd.Quorum, etcd.Split = chief.host.Authority, chief.view.Committed, tied

	var ours []witness
	for _, w := range witnesses {
		if why := w.estrangedFrom(*chief); why != "" {
			etcd.Foreign[w.host.Key] = why
		} else {
			ours = append(ours, w)
		}
	}
	var followers map[raft.ID]raft.Following
	for _, w := range ours {
		if w.view.Committed {
			etcd.Leader = cmp.Or(etcd.Leader, w.view.Leader)
		}
		if w.view.Committed && w.view.Followers != nil {
			etcd.Leader, followers = w.identity.MemberID, w.view.Followers
		}
		for _, alarm := range w.view.Alarms {
			if !slices.Contains(etcd.Alarms, alarm) {
				etcd.Alarms = append(etcd.Alarms, alarm)
			}
		}
	}
	for _, member := range etcd.Members {
		etcd.Conditions[member.ID] = condition(member, ours, followers[member.ID], etcd.Leader)
	}
	return etcd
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
			if changes == 1 || changes > 1 && acquainted(a, b) {
				return false
			}
		}
	}
	return true
}

// acquainted reports whether each of two views lists the other's member.
func acquainted(a, b raft.View) bool {
	return raft.Membership{Members: a.Members}.Has(b.Identity.MemberID) && raft.Membership{Members: b.Members}.Has(a.Identity.MemberID)
}

// Displaced reports whether a host is known to lack the member's peer address. With the member's
// data, such a host has either changed its address or is a copy.
func Displaced(host hostinfo.Host, member raft.Member) bool {
	peers := member.PeerAddresses()
	named := slices.ContainsFunc(peers, func(peer string) bool { return !netname.IsIP(peer) })
	return !named && len(host.Addresses) > 0 && !host.Addresses.Meets(peers)
}

// witness is a host with what its etcd said.
type witness struct {
	host     hostinfo.Host
	view     raft.View
	identity raft.Identity
}

func (w witness) store() string {
	return raft.Membership{SelfBalancing: w.view.SelfBalancing}.Store()
}

func witnessesOf(hosts []hostinfo.Host, views []raft.View) []witness {
	var witnesses []witness
	for _, host := range hosts {
		w := witness{host: host}
		if i := slices.IndexFunc(views, func(view raft.View) bool { return view.Host == host.Key }); i >= 0 {
			w.view = views[i]
		}
		w.identity = cmp.Or(w.view.Identity, host.Logged)
		if host.Reached() {
			witnesses = append(witnesses, w)
		}
	}
	// Of two ways to one machine, the one that will still lead there later comes first.
	slices.SortFunc(witnesses, func(a, b witness) int {
		return cmp.Or(cmp.Compare(count(a.host.ReachedByFloatingAddress()), count(b.host.ReachedByFloatingAddress())), cmp.Compare(a.host.Key, b.host.Key))
	})
	return witnesses
}

// unrelatedTo says why w's data cannot stem from the same installation as other's, or nothing.
func (w witness) unrelatedTo(other witness) string {
	switch {
	case w.identity.ClusterID != 0 && w.identity.ClusterID != other.identity.ClusterID:
		return fmt.Sprintf("its %s belongs to cluster %s, not %s", w.store(), w.identity.ClusterID, other.identity.ClusterID)
	case w.host.Authority != "" && other.host.Authority != "" && w.host.Authority != other.host.Authority:
		return "it has another certificate authority than the cluster"
	}
	return ""
}

// estrangedFrom says why w is not part of chief's cluster, or nothing.
func (w witness) estrangedFrom(chief witness) string {
	why := w.unrelatedTo(chief)
	if why == "" && w.view.Committed && chief.view.Committed && !acquainted(w.view, chief.view) {
		// As after --force-new-cluster, which keeps both IDs and the keys.
		return "its " + w.store() + " commits by itself, with another member list than the cluster"
	}
	return why
}

// choose picks the witness that speaks for the cluster: the best-informed one of the installation
// that has the most members among the hosts. It is tied if a stranger has as good a case.
func choose(witnesses []witness) (chief *witness, tied bool) {
	witnesses = slices.DeleteFunc(slices.Clone(witnesses), func(w witness) bool { return w.identity.MemberID == 0 })
	// standing returns the weight of w's installation, and then that of w within it.
	standing := func(w witness) (installation, own []int) {
		kin, agreeing, size := map[raft.ID]bool{}, map[raft.ID]bool{}, 1
		for _, other := range witnesses {
			if other.unrelatedTo(w) == "" {
				kin[other.identity.MemberID], size = true, max(size, len(other.view.Members))
			}
			if w.view.Committed && other.view.Committed && other.estrangedFrom(w) == "" {
				agreeing[other.identity.MemberID] = true
			}
		}
		return []int{len(kin), size}, []int{len(agreeing), len(w.view.Members), count(w.host.Authority != "")}
	}
	var bestInstallation, bestOwn []int
	for i, w := range witnesses {
		if installation, own := standing(w); cmp.Or(slices.Compare(installation, bestInstallation), slices.Compare(own, bestOwn)) > 0 {
			chief, bestInstallation, bestOwn = &witnesses[i], installation, own
		}
	}
	return chief, slices.ContainsFunc(witnesses, func(w witness) bool {
		installation, own := standing(w)
		return slices.Equal(installation, bestInstallation) && (w.unrelatedTo(*chief) != "" || w.estrangedFrom(*chief) != "" && slices.Equal(own, bestOwn))
	})
}

func condition(member raft.Member, witnesses []witness, following raft.Following, leader raft.ID) raft.Condition {
	c := raft.Condition{Health: raft.Unknown, Alive: following == raft.Follows || member.ID == leader}
	inTouch, stopped := c.Alive, false
	holders := slices.DeleteFunc(slices.Clone(witnesses), func(w witness) bool { return w.identity.MemberID != member.ID })
	slices.SortStableFunc(holders, func(a, b witness) int { return count(Displaced(a.host, member)) - count(Displaced(b.host, member)) })
	for _, w := range holders {
		displaced := Displaced(w.host, member)
		switch {
		case w.view.Committed, member.Learner && w.view.Leader != 0:
			// A learner serves no quorum read, and no quorum rests on it.
			return raft.Condition{Health: raft.Healthy, Alive: true, Host: w.host.Key}
		case c.Host != "", displaced && (inTouch || !Displaced(holders[0].host, member)):
			// This is a copy, and what it does says nothing of the member.
		case w.view.Identity.MemberID != 0:
			c.Alive, c.Host, c.Reason = true, w.host.Key, w.view.Problem
		default:
			// A displaced host may be a copy too, so it takes the leader to confirm the death.
			stopped, c.Reason = w.view.Refused && !w.host.EtcdRunning && (!displaced || following == raft.Ignores), w.view.Problem
		}
	}
	switch {
	case stopped && !c.Alive:
		c.Health, c.Reason = raft.Dead, "its "+holders[0].store()+" is stopped"
	case following == raft.Ignores:
		c.Health, c.Reason = raft.Dead, "it ignored a fresh write from the leader"
	case c.Reason == "" && c.Alive:
		c.Reason = "it takes part in the cluster, but could not be asked on its own host"
	case c.Reason == "":
		c.Reason = "it could not be asked on its own host"
	}
	return c
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
