package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// byMemberID resolves a pinned member. The host, if one is named, must not contradict it.
func (q inquiry) byMemberID(named *hostinfo.Host) (target, *reason.Reason) {
	id, name := q.Request.MemberID, q.Request.Host
	row, isMember := q.rowOf(id)
	if !isMember {
		return q.byAbsentID(named)
	}
	if name == "" {
		if hosts := q.hostsOf(row); len(hosts) > 0 {
			named = &hosts[0]
		}
		return q.member(row, named)
	}

	goesByName := row.Names().With(row.Addresses()...).Has(name)
	meant := lists.Filter(q.rowsNamed(name), hasMember)
	if named != nil {
		meant = q.likelyRows(*named)
		if own, isMember := q.rowOf(q.ownID(*named)); isMember {
			meant = []observed.Row{own}
		}
	}
	meansIt := slices.ContainsFunc(meant, func(other observed.Row) bool { return other.MemberID() == id })
	switch {
	case !goesByName && !meansIt && len(meant) > 0:
		return target{}, q.contradiction(meant, row)
	case !goesByName && named == nil:
		return target{}, q.unknownHost()
	case named != nil && row.Host != nil && !row.Host.SameMachine(*named) && q.ownID(*named) != id:
		if !goesByName && !meansIt {
			return target{}, q.contradiction(nil, row)
		}
		named = row.Host
	}
	return q.member(row, named)
}

// byAbsentID resolves a pinned member that etcd does not list. Unless something shows that it once
// was a member, the ID may as well be mistyped.
func (q inquiry) byAbsentID(named *hostinfo.Host) (target, *reason.Reason) {
	id := q.Request.MemberID
	holders := lists.Filter(q.hosts, func(host hostinfo.Host) bool {
		return cmp.Or(q.ownID(host), q.fencedID(host)) == id
	})
	if named != nil && slices.ContainsFunc(holders, named.SameMachine) {
		return q.formerMember(id, named), nil
	}
	if q.Request.Host == "" && len(holders) == 1 {
		return q.formerMember(id, &holders[0]), nil
	}
	var known netname.Names // the former member's names and addresses
	for _, host := range holders {
		known = known.With(slices.Concat(host.Names(), host.Addresses, host.Listing.Addresses())...)
	}
	for _, record := range lists.Filter(q.Snapshot.Records, func(r k8s.Record) bool { return r.MemberID == id }) {
		known = known.With(record.Name, record.PeerAddress)
	}
	for _, subject := range q.claimedAs(id) {
		known = known.With(subject.Names...).With(subject.Name)
	}
	if len(known) == 0 {
		return target{}, q.neverSeen()
	}
	meant := lists.Filter(q.rowsNamed(q.Request.Host), hasMember)
	if named != nil {
		meant = q.likelyRows(*named)
	}
	succeeds := func(row observed.Row) bool {
		return row.Names().With(row.Addresses()...).With(q.Request.Host).Meets(known)
	}
	if len(meant) > 0 && !slices.ContainsFunc(meant, succeeds) {
		return target{}, q.contradiction(meant, observed.Row{})
	}
	former := q.formerMember(id, nil)
	if named != nil && q.ownID(*named) == 0 && len(meant) == 0 {
		former.named = named
	}
	return former, nil
}

// fencedID returns the former member that a host's fence names, unless the host has since been
// put to another use. A reinstall can leave the fence behind.
func (q inquiry) fencedID(host hostinfo.Host) raft.ID {
	if q.hasOurFence(host) && !q.etcd.Has(host.Fence.MemberID) && !host.Worker {
		return host.Fence.MemberID
	}
	return 0
}

// claimedAs returns what the claim remembers of removals of a member.
func (q inquiry) claimedAs(id raft.ID) []claims.Subject {
	subjects := slices.Clone(q.Snapshot.Claim.Removed)
	if hold := q.Snapshot.Claim.Hold; hold != nil {
		subjects = append(subjects, hold.Subject)
	}
	return lists.Filter(subjects, func(subject claims.Subject) bool { return subject.MemberID == id })
}
