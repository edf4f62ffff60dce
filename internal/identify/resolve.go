package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// target is what a request was proved to mean.
type target struct {
	goal cluster.Goal
	// row is the member's. It is empty unless the goal is to remove a member.
	row cluster.Row
	// id is the member's, present or former, if it is known.
	id cluster.ID
	// host may be stopped and wiped. It is nil unless it is proved to be the subject's.
	host *cluster.Host
	// named is the host that the request led to, proved or not.
	named *cluster.Host
	// names is what the subject goes by, for finding the objects of a member that is gone.
	names    cluster.Names
	evidence []string
}

// resolve finds the one thing that the request means.
func (q inquiry) resolve() (target, *cluster.Refusal) {
	hosts := q.namedHosts()
	if len(hosts) > 1 && len(filter(hosts, hosts[0].SameMachine)) < len(hosts) {
		if q.Request.MemberID == 0 {
			return target{}, q.manyHosts(hosts)
		}
		// Of several hosts of one name, a member ID picks one.
		row, _ := q.rowOf(q.Request.MemberID)
		hosts = filter(hosts, func(host cluster.Host) bool {
			return q.ownID(host) == q.Request.MemberID && (row.Host == nil || row.Host.SameMachine(host))
		})
	}
	var host *cluster.Host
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
	return q.byHost(*host)
}

// byHost resolves a host that answered.
func (q inquiry) byHost(host cluster.Host) (target, *cluster.Refusal) {
	if host.Storage != "" {
		return target{}, q.unsupported(host)
	}
	if why := q.etcd.Foreign[host.Key]; why != "" {
		return target{}, q.foreign(host, why)
	}
	id := q.ownID(host)
	row, isMember := q.rowOf(id)
	if tied := filter(q.rows, func(row cluster.Row) bool { return row.Host != nil && row.Host.SameMachine(host) }); id == 0 && len(tied) == 1 {
		row, isMember = tied[0], true
	}
	if refusal := q.crossCheck(host, row); refusal != nil {
		return target{}, refusal
	}
	switch {
	case isMember:
		return q.member(row, &host)
	case id != 0:
		return q.formerMember(id, &host), nil
	}

	if likely := q.likelyRows(host); len(likely) > 0 {
		return target{}, q.unproved(host, likely)
	}
	if open := q.unaccounted(&host); len(open) > 0 && !q.plainWorker(&host) {
		return target{}, q.noMatch("host "+host.String(), open)
	}
	return q.nonMember(&host), nil
}

// plainWorker reports whether every source that knows the host, or the name, calls it a worker.
func (q inquiry) plainWorker(host *cluster.Host) bool {
	node := q.workerNodeOf(host)
	if node == nil || len(filter(q.rowsNamed(node.InternalIPs.With(node.Name)...), hasMember)) > 0 {
		return false
	}
	if host == nil {
		// Only its labels speak for it, so it may be the Node that some member lacks.
		return !slices.ContainsFunc(q.unaccounted(nil), func(row cluster.Row) bool { return row.Node == nil })
	}
	return (host.Listing.Worker || !host.Listed()) && (host.Worker || !host.Reached())
}

// workerNodeOf returns the worker Node of a host, or of the request's name if there is no host.
func (q inquiry) workerNodeOf(host *cluster.Host) *cluster.Node {
	switch {
	case host == nil:
		return q.workerNode(q.Request.Host)
	case host.Reached() && host.Service != nil && !host.Worker:
		return nil
	case host.NodeName != "":
		return q.workerNode(host.NodeName)
	}
	// An address leads to a Node only from a worker's entry that gives no other name.
	node := q.workerNode(q.Request.Host)
	if node == nil && host.Listing.Worker {
		node = q.workerNode(host.Listing.Addresses().With(host.Addresses...)...)
	}
	if node == nil {
		return nil
	}
	name := cluster.NamesOf(node.Name)
	byAddress := host.Listing.Worker && (host.Listing.Hostname == "" || name.Has(host.Listing.Hostname))
	taken := slices.ContainsFunc(q.hosts, func(other cluster.Host) bool { return name.Has(other.NodeName) })
	if taken || !name.Has(q.Request.Host) && !byAddress {
		return nil
	}
	return node
}

// crossCheck makes sure that the machine which answered is the one that the request names.
// Addresses get reused, and inventories go stale.
func (q inquiry) crossCheck(host cluster.Host, row cluster.Row) *cluster.Refusal {
	name, listed := q.Request.Host, host.Listing.Hostname
	hasData := row.Member != nil || q.ownID(host) != 0
	if !hasData && host.Service == nil {
		return nil // a blank host is never touched
	}
	row.Host = &host
	goesBy := provenNames(row)
	if !answersTo(row, name) {
		return q.otherMachine(host, name, row)
	}
	others := func(name string) []cluster.Row {
		members := filter(q.rowsNamed(name), func(other cluster.Row) bool {
			return other.Member != nil && other.MemberID() != row.MemberID() && (other.Host == nil || answersTo(other, name))
		})
		return append(members, q.strangers(row, name)...)
	}
	if !goesBy.Has(name) && !goesBy.Has(listed) && len(others(listed)) > 0 {
		return q.otherMachine(host, listed, row)
	}
	if rivals := others(name); len(rivals) > 0 && hasData {
		if row.Member == nil {
			return q.formerAndRivals(host, rivals)
		}
		return q.manyRows(append(rivals, row))
	}
	aliases := filter(q.hosts, func(other cluster.Host) bool {
		return other.Key != host.Key && other.Listed() && host.Listed() && host.SameMachine(other)
	})
	if len(aliases) > 0 && row.Member != nil {
		return q.aliases(host, aliases[0], row)
	}
	return nil
}

// answersTo reports whether a row's host or member has the name or address. Its objects do not
// count, since a namesake may have written them last.
func answersTo(row cluster.Row, name string) bool {
	own := provenNames(row).With(slices.Concat(row.Host.Listing.Addresses(), row.Host.Addresses, []string{row.Host.Key})...)
	return own.Has(name) || row.Member != nil && row.Member.PeerAddresses().Has(name)
}

// byListing resolves a host that did not answer, and of which only the inventory speaks.
func (q inquiry) byListing(host cluster.Host) (target, *cluster.Refusal) {
	likely := q.likelyRows(host)
	atAddress := filter(likely, func(row cluster.Row) bool { return row.Member.PeerAddresses().Meets(host.Listing.Addresses()) })
	switch {
	case len(likely) > 1:
		return target{}, q.manyRows(likely)
	case len(atAddress) == 1:
		return q.byListedAddress(host, atAddress[0])
	case len(likely) == 1:
		return target{}, q.unreachable(&host, likely[0])
	}
	recorded := slices.ContainsFunc(q.rowsNamed(host.Listing.Addresses()...), func(row cluster.Row) bool { return recordedID(row) != 0 })
	if open := q.unaccounted(&host); len(open) > 0 && !recorded && !q.plainWorker(&host) {
		return target{}, q.unseen(host, open)
	}
	return q.nonMember(&host), nil
}

// byListedAddress resolves a host that did not answer, and is listed at the row's peer address.
func (q inquiry) byListedAddress(host cluster.Host, row cluster.Row) (target, *cluster.Refusal) {
	name, listed := q.Request.Host, host.Listing.Hostname
	if row.Host != nil {
		// The member answers elsewhere. It is the same host only if it says so itself.
		if !row.Host.Names().With(row.Host.Addresses...).Has(name) {
			return target{}, q.unreachable(&host, row)
		}
		return q.byHost(*row.Host)
	}
	if listed != "" && row.Member.Name != "" && !row.Names().Has(listed) {
		return target{}, q.otherMachine(host, listed, row)
	}
	if !provenNames(row).Has(name) {
		if strangers := q.strangers(row, host.Listing.Addresses().With(name, listed)...); len(strangers) > 0 {
			return target{}, q.manyRows(append(strangers, row))
		}
	}
	return q.member(row, &host)
}

// byRow resolves a name that leads to no host: one that is gone from the inventory, say.
func (q inquiry) byRow() (target, *cluster.Refusal) {
	name := q.Request.Host
	rows := q.rowsNamed(name)
	members := filter(rows, hasMember)
	switch {
	case len(members) > 1 || len(members) == 1 && len(q.strangers(members[0], name)) > 0:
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
	doubtful := slices.ContainsFunc(rows, func(row cluster.Row) bool { return recordedID(row) == 0 }) || q.workerNode(name) != nil && !q.plainWorker(nil)
	if open := q.unaccounted(nil); len(open) > 0 && doubtful {
		return target{}, q.noMatch(name, open)
	}
	return q.nonMember(nil), nil
}

// byMemberID resolves a pinned member. The host, if one is named, must not contradict it.
func (q inquiry) byMemberID(named *cluster.Host) (target, *cluster.Refusal) {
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
	meant := filter(q.rowsNamed(name), hasMember)
	if named != nil {
		meant = q.likelyRows(*named)
		if own, isMember := q.rowOf(q.ownID(*named)); isMember {
			meant = []cluster.Row{own}
		}
	}
	meansIt := slices.ContainsFunc(meant, func(other cluster.Row) bool { return other.MemberID() == id })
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
func (q inquiry) byAbsentID(named *cluster.Host) (target, *cluster.Refusal) {
	id := q.Request.MemberID
	holders := filter(q.hosts, func(host cluster.Host) bool {
		return cmp.Or(q.ownID(host), q.fencedID(host)) == id
	})
	if named != nil && slices.ContainsFunc(holders, named.SameMachine) {
		return q.formerMember(id, named), nil
	}
	if q.Request.Host == "" && len(holders) == 1 {
		return q.formerMember(id, &holders[0]), nil
	}
	var known cluster.Names // the former member's names and addresses
	for _, host := range holders {
		known = known.With(slices.Concat(host.Names(), host.Addresses, host.Listing.Addresses())...)
	}
	for _, record := range filter(q.Snapshot.Records, func(record cluster.Record) bool { return record.MemberID == id }) {
		known = known.With(record.Name, record.PeerAddress)
	}
	for _, subject := range q.claimedAs(id) {
		known = known.With(subject.Names...).With(subject.Name)
	}
	if len(known) == 0 {
		return target{}, q.neverSeen()
	}
	meant := filter(q.rowsNamed(q.Request.Host), hasMember)
	if named != nil {
		meant = q.likelyRows(*named)
	}
	succeeds := func(row cluster.Row) bool {
		return row.Names().With(row.Addresses()...).With(q.Request.Host).Meets(known)
	}
	if len(meant) > 0 && !slices.ContainsFunc(meant, succeeds) {
		return target{}, q.contradiction(meant, cluster.Row{})
	}
	former := q.formerMember(id, nil)
	if named != nil && q.ownID(*named) == 0 && len(meant) == 0 {
		former.named = named
	}
	return former, nil
}

// fencedID returns the former member that a host's fence names, unless the host has since been
// put to another use. A reinstall can leave the fence behind.
func (q inquiry) fencedID(host cluster.Host) cluster.ID {
	if fence := host.Fence; fence != nil && fence.ClusterID == q.etcd.ClusterID && !q.etcd.Has(fence.MemberID) && !host.Worker && q.etcd.Foreign[host.Key] == "" {
		return fence.MemberID
	}
	return 0
}

// claimedAs returns what the claim remembers of removals of a member.
func (q inquiry) claimedAs(id cluster.ID) []cluster.Subject {
	subjects := slices.Clone(q.Snapshot.Claim.Removed)
	if hold := q.Snapshot.Claim.Hold; hold != nil {
		subjects = append(subjects, hold.Subject)
	}
	return filter(subjects, func(subject cluster.Subject) bool { return subject.MemberID == id })
}

// member makes the last checks on a member that the request has been tied to. The named host, if
// any, is the subject's only if it has proved so.
func (q inquiry) member(row cluster.Row, named *cluster.Host) (target, *cluster.Refusal) {
	t := target{goal: cluster.RemoveMember, row: row, id: row.Member.ID, named: named, names: row.Names()}
	switch {
	case row.Host != nil && (named == nil || row.Host.SameMachine(*named)):
		t.host = row.Host
	case named != nil && q.ownID(*named) == t.id:
		return target{}, q.copyOfMember(*named, row)
	}
	t.evidence = q.evidence(t)

	switch {
	case q.looking:
	case t.host != nil && q.Request.Gone:
		return target{}, q.hostAnswers(*t.host, row)
	case t.host != nil && t.host.ReachedByFloatingAddress():
		return target{}, q.floating(*t.host, row)
	case t.host != nil && mayBeCopy(row) && !slices.ContainsFunc(q.rows, func(row cluster.Row) bool { return row.Leader && row.Condition.Health == cluster.Healthy }):
		return target{}, q.unconfirmedMove(row)
	case t.host == nil && !q.Request.Gone && q.needsGone(row, named):
		return target{}, q.unreachable(named, row)
	case t.host == nil && row.Condition.Alive:
		return target{}, q.alive(row)
	}
	return t, nil
}

// needsGone reports whether a member without a host might still have a machine that runs. Only the
// operator can say that it has not.
func (q inquiry) needsGone(row cluster.Row, named *cluster.Host) bool {
	switch {
	case named != nil && !named.Reached():
		return true
	case row.Member.Name == "":
		return false
	case row.Condition.Health != cluster.Dead:
		return true
	}
	return named == nil && (q.Request.MemberID == 0 || row.Node != nil && row.Node.Ready == "True")
}

// formerMember is the target for a member that is proved to be gone.
func (q inquiry) formerMember(id cluster.ID, host *cluster.Host) target {
	t := target{goal: cluster.CleanUp, id: id, host: host, named: host}
	if host != nil {
		t.names = host.Names()
	}
	for _, subject := range q.claimedAs(id) {
		t.names = t.names.With(subject.Names...)
	}
	t.evidence = q.evidence(t)
	return t
}

// nonMember is the target for a host, or a name, that no member can be.
func (q inquiry) nonMember(host *cluster.Host) target {
	t := target{goal: cluster.CleanUp, named: host, names: cluster.NamesOf(q.Request.Host)}
	if host != nil {
		t.id, t.names = q.fencedID(*host), t.names.With(host.Names()...).With(host.Listing.Hostname)
		if t.id != 0 || host.Service != nil && host.Authority != "" && host.Authority == q.etcd.Authority {
			t.host = host
		}
	}
	if host == nil || !host.Reached() {
		for _, row := range q.rowsNamed(t.names...) {
			t.id, t.names = cmp.Or(t.id, recordedID(row)), t.names.With(row.Names()...)
		}
	}
	if node := q.workerNodeOf(host); node != nil {
		t.goal, t.id, t.row, t.names = cluster.RemoveWorker, 0, cluster.Row{Node: node}, cluster.NamesOf(node.Name)
	} else if subject, found := q.removedBefore(t.names...); found {
		t.id = cmp.Or(t.id, subject.MemberID)
	}
	t.evidence = q.evidence(t)
	return t
}

// removedBefore finds the latest removal that the claim remembers under any of names.
func (q inquiry) removedBefore(names ...string) (cluster.Subject, bool) {
	for _, subject := range slices.Backward(q.Snapshot.Claim.Removed) {
		if subject.Names.Meets(names) && !q.etcd.Has(subject.MemberID) {
			return subject, true
		}
	}
	return cluster.Subject{}, false
}
