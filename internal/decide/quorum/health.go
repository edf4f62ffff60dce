package quorum

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// condition judges one member by the hosts that have its data, and by what the leader sees of it.
//
//   - It is healthy if it served a quorum read.
//   - It is dead if its own host shows that it is stopped and nothing shows that it is alive,
//     or if the leader sees that it does not replicate.
//   - Otherwise its health is unknown.
//
// A member that answers and does not replicate is dead as a voter, and Alive: its process must still be stopped.
// The Reason is a note for people. No decision reads it.
func condition(member raft.Member, reports []report, leader leadership) raft.Condition {
	holders := holdersOf(member, reports)
	for _, holder := range holders {
		// A learner serves no quorum read, and no quorum rests on it.
		if holder.view.Committed || member.Learner && holder.view.Leader != 0 {
			return raft.Condition{Health: raft.Healthy, Alive: true, Host: holder.host.Key}
		}
	}
	takesPart := member.ID == leader.id || leader.followers[member.ID] == raft.Follows
	notReplicating := leader.followers[member.ID] == raft.Ignores

	c, stopped := raft.Condition{Health: raft.Unknown, Alive: takesPart}, false
	for _, holder := range withoutCopies(holders, member, takesPart) {
		c.Reason = holder.view.Problem
		if holder.answered() {
			c.Alive, c.Host = true, holder.host.Key
			c.Position = raft.Position{Committed: holder.view.Index, Revision: holder.view.Revision}
			break
		}
		// A host without the peer address may still be a copy, so there the leader must confirm it.
		trusted := !Displaced(holder.host, member) || notReplicating
		stopped = trusted && holder.view.Refused && !holder.host.EtcdRunning
	}
	switch {
	case stopped && !c.Alive:
		c.Health, c.Reason = raft.Dead, "its "+holders[0].store()+" is stopped"
	case notReplicating:
		c.Health, c.Reason = raft.Dead, "it is not replicating from the leader"
	case c.Alive:
		c.Reason = cmp.Or(c.Reason, "it takes part in the cluster, but could not be asked on its own host")
	default:
		c.Reason = cmp.Or(c.Reason, "it could not be asked on its own host")
	}
	return c
}

// holdersOf returns the reports of the hosts that have a member's data, those at its peer address first.
func holdersOf(member raft.Member, reports []report) []report {
	holders := slices.DeleteFunc(slices.Clone(reports), func(r report) bool { return r.identity.MemberID != member.ID })
	slices.SortStableFunc(holders, func(a, b report) int {
		return lists.FalseFirst(Displaced(a.host, member), Displaced(b.host, member))
	})
	return holders
}

// withoutCopies drops the holders that lack the peer address, if the member is known to be elsewhere:
// it takes part in the cluster, or another holder has that address. A copy says nothing of the member.
func withoutCopies(holders []report, member raft.Member, takesPart bool) []report {
	displaced := func(r report) bool { return Displaced(r.host, member) }
	atPeerAddress := slices.DeleteFunc(slices.Clone(holders), displaced)
	if takesPart || len(atPeerAddress) > 0 {
		return atPeerAddress
	}
	return holders
}

// Displaced reports whether a host is known to lack the member's peer address. With the member's
// data, such a host has either changed its address or is a copy.
func Displaced(host hostinfo.Host, member raft.Member) bool {
	peers := member.PeerAddresses()
	named := slices.ContainsFunc(peers, func(peer string) bool { return !netname.IsIP(peer) })
	return !named && len(host.Addresses) > 0 && !host.Addresses.Meets(peers)
}
