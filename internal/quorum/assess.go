// Package quorum judges the health of etcd's members, and whether one of them can go.
// It does no I/O and reads no clock.
package quorum

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// Assess turns what each host's etcd said into the state of one cluster.
func Assess(hosts []cluster.Host, views []cluster.View) cluster.Etcd {
	etcd := cluster.Etcd{
		Conditions: map[cluster.ID]cluster.Condition{},
		Identities: map[string]cluster.Identity{},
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
	etcd.Membership = cluster.NewMembership(chief.identity.ClusterID, chief.view.Members)
	etcd.Authority, etcd.Quorum, etcd.Split = chief.host.Authority, chief.view.Committed, tied

	var ours []witness
	for _, w := range witnesses {
		if why := w.estrangedFrom(*chief); why != "" {
			etcd.Foreign[w.host.Key] = why
		} else {
			ours = append(ours, w)
		}
	}
	var followers map[cluster.ID]cluster.Following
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
func Settled(views []cluster.View) bool {
	for _, a := range views {
		for _, b := range views {
			was, is := cluster.NewMembership(a.Identity.ClusterID, a.Members), cluster.NewMembership(b.Identity.ClusterID, b.Members)
			if a.Committed && b.Committed && was.ClusterID == is.ClusterID && len(was.Diff(is)) > 0 {
				return false
			}
		}
	}
	return true
}

// witness is a host with what its etcd said.
type witness struct {
	host     cluster.Host
	view     cluster.View
	identity cluster.Identity
}

func witnessesOf(hosts []cluster.Host, views []cluster.View) []witness {
	var witnesses []witness
	for _, host := range hosts {
		w := witness{host: host}
		if i := slices.IndexFunc(views, func(view cluster.View) bool { return view.Host == host.Key }); i >= 0 {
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

// estrangedFrom says why w is not part of chief's cluster, or nothing.
func (w witness) estrangedFrom(chief witness) string {
	lists := func(a, b witness) bool {
		return cluster.Membership{Members: a.view.Members}.Has(b.identity.MemberID)
	}
	switch {
	case w.identity.ClusterID != 0 && w.identity.ClusterID != chief.identity.ClusterID:
		return fmt.Sprintf("its etcd belongs to cluster %s, not %s", w.identity.ClusterID, chief.identity.ClusterID)
	case w.host.Authority != "" && chief.host.Authority != "" && w.host.Authority != chief.host.Authority:
		return "it has another certificate authority than the cluster"
	case w.view.Committed && len(chief.view.Members) > 0 && (!lists(w, chief) || !lists(chief, w) && chief.view.Committed):
		// As after --force-new-cluster, which keeps both IDs and the keys.
		return "its etcd commits by itself, with another member list than the cluster"
	}
	return ""
}

// choose picks the witness that speaks for the cluster: the best-informed one of the largest
// group. It is tied if another group has as good a case.
func choose(witnesses []witness) (chief *witness, tied bool) {
	weight := func(w witness) []int {
		var backers []cluster.ID
		for _, other := range witnesses {
			if other.identity.MemberID != 0 && other.estrangedFrom(w) == "" && w.estrangedFrom(other) == "" &&
				!slices.Contains(backers, other.identity.MemberID) {
				backers = append(backers, other.identity.MemberID)
			}
		}
		return []int{len(backers), count(w.view.Committed && len(backers) > 1), len(w.view.Members), count(w.view.Committed)}
	}
	var best []int
	for i, w := range witnesses {
		if w.identity.MemberID == 0 {
			continue
		}
		switch order := slices.Compare(weight(w), best); {
		case order > 0:
			chief, best, tied = &witnesses[i], weight(w), false
		case order == 0 && w.estrangedFrom(*chief) != "":
			tied = true
		}
	}
	return chief, tied
}

func condition(member cluster.Member, witnesses []witness, following cluster.Following, leader cluster.ID) cluster.Condition {
	c := cluster.Condition{Health: cluster.Unknown, Alive: following == cluster.Follows || member.ID == leader}
	stopped := false
	for _, w := range witnesses {
		switch {
		case w.identity.MemberID != member.ID:
		case w.view.Committed, member.Learner && w.view.Leader != 0:
			// A learner serves no quorum read, and no quorum rests on it.
			return cluster.Condition{Health: cluster.Healthy, Alive: true, Host: w.host.Key}
		case w.view.Identity.MemberID != 0:
			c.Alive, c.Host, c.Reason = true, w.host.Key, w.view.Problem
		case c.Host == "":
			stopped, c.Reason = w.view.Refused && !w.host.EtcdRunning, w.view.Problem
		}
	}
	switch {
	case following == cluster.Ignores:
		c.Health, c.Reason = cluster.Dead, "it ignored a fresh write from the leader"
		if stopped {
			c.Reason = "its etcd is stopped"
		}
	case stopped && !c.Alive:
		c.Health, c.Reason = cluster.Dead, "its etcd is stopped"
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
