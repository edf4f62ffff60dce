package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// target is what a request was proved to mean.
type target struct {
	goal op.Goal
	// row is the member's. It is empty unless the goal is to remove a member.
	row observed.Row
	// id is the member's, present or former, if it is known.
	id raft.ID
	// host may be stopped and wiped. It is nil unless it is proved to be the subject's.
	host *hostinfo.Host
	// named is the host that the request led to, proved or not.
	named *hostinfo.Host
	// names is what the subject goes by, for finding the objects of a member that is gone.
	names    netname.Names
	evidence reason.Identification
}

func (t target) namedAnswers() bool { return t.named != nil && t.named.Reached() }

// resolve finds the one thing that the request means.
func (q inquiry) resolve() (target, *reason.Reason) {
	hosts := q.namedHosts()
	if len(hosts) > 1 && len(lists.Filter(hosts, hosts[0].SameMachine)) < len(hosts) {
		if q.Request.MemberID == 0 {
			return target{}, q.manyHosts(hosts)
		}
		// Of several hosts of one name, a member ID picks one.
		row, _ := q.rowOf(q.Request.MemberID)
		hosts = lists.Filter(hosts, func(host hostinfo.Host) bool {
			return q.ownID(host) == q.Request.MemberID && (row.Host == nil || row.Host.SameMachine(host))
		})
	}
	var host *hostinfo.Host
	if len(hosts) > 0 {
		host = &hosts[0]
	}
	switch {
	case q.Request.MemberID != 0:
		return q.byMemberID(host)
	case host == nil:
		return q.byRow()
	case !host.Reached():
		return q.byListing(*host)
	}
	if t, gone := q.goneFromItsAddress(*host); gone {
		return t, nil
	}
	return q.byHost(*host)
}

// byRow resolves a name that leads to no host: one that is gone from the inventory, say.
func (q inquiry) byRow() (target, *reason.Reason) {
	name := q.Request.Host
	rows := q.rowsNamed(name)
	members := lists.Filter(rows, hasMember)
	switch {
	case len(members) > 1 || len(members) == 1 && len(q.unrelatedLeftovers(members[0], name)) > 0:
		return target{}, q.manyRows(rows)
	case len(members) == 1 && members[0].Member.PeerAddresses().Has(name):
		return q.member(members[0], nil)
	case len(members) == 1:
		return target{}, q.unreachable(nil, members[0])
	}
	_, removedByUs := q.removedBefore(name)
	if len(rows) == 0 && q.workerNode(name) == nil && !removedByUs {
		return target{}, q.unknownHost()
	}
	// Objects that name no former member may be a current one's, under another name and address.
	withoutID := slices.ContainsFunc(rows, func(row observed.Row) bool { return recordedID(row) == 0 })
	doubtfulWorker := q.workerNode(name) != nil && !q.plainWorker(nil)
	if open := q.unaccounted(nil); len(open) > 0 && (withoutID || doubtfulWorker) {
		return target{}, q.noMatch(nil, open)
	}
	return q.nonMember(nil), nil
}

// member makes the last checks on a member that the request has been tied to. The named host, if
// any, is the subject's only if it has proved so.
func (q inquiry) member(row observed.Row, named *hostinfo.Host) (target, *reason.Reason) {
	t := target{goal: op.RemoveMember, row: row, id: row.Member.ID, named: named, names: row.Names()}
	switch {
	case row.Host != nil && (named == nil || row.Host.SameMachine(*named)):
		t.host = row.Host
	case named != nil && q.ownID(*named) == t.id:
		return target{}, q.copyOfMember(*named, row)
	}
	t.evidence = q.identification(t)

	switch {
	case q.looking:
	case t.host != nil && q.Request.Gone:
		return target{}, q.hostAnswers(*t.host, row)
	case t.host != nil && t.host.ReachedByFloatingAddress():
		return target{}, q.floating(*t.host, row)
	case t.host != nil && mayBeCopy(row) && !q.leaderAnswers():
		return target{}, q.unconfirmedMove(row)
	case t.host == nil && !q.Request.Gone && q.needsGone(row, named):
		return target{}, q.unreachable(named, row)
	case t.host == nil && row.Condition.Alive:
		return target{}, q.alive(row)
	case t.host == nil && showsLife(named):
		return target{}, q.notGone(*named)
	}
	return t, nil
}

func (q inquiry) leaderAnswers() bool {
	row, found := q.rowOf(q.etcd.Leader)
	return found && row.Condition.Health == raft.Healthy
}

// needsGone reports whether a member without a host might still have a machine that runs. Only the
// operator can say that it has not.
func (q inquiry) needsGone(row observed.Row, named *hostinfo.Host) bool {
	switch {
	case named != nil && !named.Reached():
		return q.Request.MemberID == 0 || !keyShowsSuccessor(named, row)
	case row.Member.Name == "":
		return false
	case row.Condition.Health != raft.Dead:
		return true
	}
	return named == nil && (q.Request.MemberID == 0 || row.Node != nil && row.Node.Ready == "True")
}

// formerMember is the target for a member that is proved to be gone.
func (q inquiry) formerMember(id raft.ID, host *hostinfo.Host) target {
	t := target{goal: op.CleanUp, id: id, host: host, named: host}
	if host != nil {
		t.names = host.Names()
	}
	for _, subject := range q.claimedAs(id) {
		t.names = t.names.With(subject.Names...)
	}
	t.evidence = q.identification(t)
	return t
}

// nonMember is the target for a host, or a name, that no member can be.
func (q inquiry) nonMember(host *hostinfo.Host) target {
	t := target{goal: op.CleanUp, named: host, names: netname.NamesOf(q.Request.Host)}
	if host != nil {
		t.id, t.names = q.fencedID(*host), t.names.With(host.Names()...).With(host.Listing.Hostname)
		hasOurKeys := host.Authority != "" && host.Authority == q.etcd.Authority
		if t.id != 0 || host.Service != nil && hasOurKeys {
			t.host = host
		}
	}
	if host == nil || !host.Reached() {
		for _, row := range q.rowsNamed(t.names...) {
			t.id, t.names = cmp.Or(t.id, recordedID(row)), t.names.With(row.Names()...)
		}
	}
	if node := q.workerNodeOf(host); node != nil {
		t.goal, t.id, t.row, t.names = op.RemoveWorker, 0, observed.Row{Node: node}, netname.NamesOf(node.Name)
	} else if subject, found := q.removedBefore(t.names...); found {
		t.id = cmp.Or(t.id, subject.MemberID)
	}
	t.evidence = q.identification(t)
	return t
}

// removedBefore finds the latest removal that the claim remembers under any of names.
func (q inquiry) removedBefore(names ...string) (claims.Subject, bool) {
	for _, subject := range slices.Backward(q.Snapshot.Claim.Removed) {
		if subject.Names.Meets(names) && !q.etcd.Has(subject.MemberID) {
			return subject, true
		}
	}
	return claims.Subject{}, false
}
