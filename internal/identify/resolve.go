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
	var host *cluster.Host
	if q.Request.Host != "" {
		hosts := q.namedHosts()
		if len(hosts) > 0 {
			host = &hosts[0]
		}
		if others := filter(hosts, func(other cluster.Host) bool { return other.Key != host.Key && !host.SameMachine(other) }); len(others) > 0 {
			// Of several hosts of one name, a member ID picks one.
			hosts = filter(hosts, func(host cluster.Host) bool { return q.Request.MemberID != 0 && q.ownID(host) == q.Request.MemberID })
			if q.Request.MemberID == 0 {
				return target{}, q.manyHosts(append(others, *host))
			}
			host = nil
			if len(hosts) > 0 {
				host = &hosts[0]
			}
		}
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
	if open := q.unaccounted(&host); len(open) > 0 {
		return target{}, q.noMatch(host.String(), open)
	}
	return q.nonMember(&host), nil
}

// crossCheck makes sure that the machine which answered is the one that the request names.
// Addresses get reused, and inventories go stale.
func (q inquiry) crossCheck(host cluster.Host, row cluster.Row) *cluster.Refusal {
	name, listed := q.Request.Host, host.Listing.Hostname
	goesBy := row.Names().With(host.Names()...)
	installed := row.Member != nil || q.ownID(host) != 0 || host.Service != nil
	if cluster.NamesOf(listed).Has(name) && !goesBy.With(host.Listing.Addresses()...).Has(name) && installed {
		return q.otherMachine(host, row)
	}
	if row.Member == nil && q.ownID(host) == 0 {
		return nil
	}
	if row.Member != nil && !goesBy.With(slices.Concat(host.Listing.Addresses(), host.Addresses, row.Addresses(), []string{host.Key})...).Has(name) {
		return q.otherMachine(host, row)
	}
	rivals := filter(q.rowsNamed(name, listed), func(other cluster.Row) bool {
		if other.Member != nil {
			// The inventory's name for the host is no rival if the host, too, goes by it.
			return other.MemberID() != row.MemberID() && (!goesBy.Has(listed) || other.Names().With(other.Addresses()...).Has(name))
		}
		return !other.Names().Meets(goesBy)
	})
	if len(rivals) > 0 {
		return q.manyRows(host.String()+" and "+rivals[0].String(), append(rivals, row))
	}
	aliases := filter(q.hosts, func(other cluster.Host) bool {
		return other.Key != host.Key && other.Listed() && host.Listed() && host.SameMachine(other)
	})
	if len(aliases) > 0 && row.Member != nil {
		return q.aliases(host, aliases[0], row)
	}
	return nil
}

// byListing resolves a host that did not answer, and of which only the inventory speaks.
func (q inquiry) byListing(host cluster.Host) (target, *cluster.Refusal) {
	likely := q.likelyRows(host)
	atAddress := filter(likely, func(row cluster.Row) bool { return row.Member.PeerAddresses().Meets(host.Listing.Addresses()) })
	strangers := filter(q.rowsNamed(q.Request.Host, host.Listing.Hostname), func(row cluster.Row) bool {
		return row.Member == nil && len(atAddress) == 1 && !row.Names().Meets(atAddress[0].Names())
	})
	switch {
	case len(likely) > 1 || len(strangers) > 0:
		return target{}, q.manyRows(host.String()+" to more than one member", append(likely, strangers...))
	case len(atAddress) == 1 && host.Listing.Hostname != "" && atAddress[0].Member.Name != "" && !atAddress[0].Names().Has(host.Listing.Hostname):
		return target{}, q.otherMachine(host, atAddress[0])
	case len(atAddress) == 1 && atAddress[0].Host != nil && !atAddress[0].Host.Listed():
		// Its listed address is dead, and its private one is not.
		return q.member(atAddress[0], atAddress[0].Host)
	case len(atAddress) == 1 && q.Request.Gone:
		return q.member(atAddress[0], &host)
	}
	if len(likely) == 0 {
		likely = q.unaccounted(&host)
	}
	if len(likely) > 0 {
		return target{}, q.unreachable(&host, likely)
	}
	return q.nonMember(&host), nil
}

// byRow resolves a name that leads to no host: one that is gone from the inventory, say.
func (q inquiry) byRow() (target, *cluster.Refusal) {
	name := q.Request.Host
	rows := q.rowsNamed(name)
	members := filter(rows, hasMember)
	strangers := filter(rows, func(row cluster.Row) bool {
		return row.Member == nil && len(members) == 1 && !row.Names().Meets(members[0].Names())
	})
	switch {
	case len(members) > 1 || len(strangers) > 0:
		return target{}, q.manyRows(name+" to more than one member", rows)
	case len(members) == 1 && members[0].Member.PeerAddresses().Has(name):
		return q.member(members[0], nil)
	case len(members) == 1:
		return target{}, q.unreachable(nil, members)
	}
	_, removedByUs := q.removedBefore(name)
	if len(rows) == 0 && q.workerNode(name) == nil && !removedByUs {
		return target{}, q.unknownHost()
	}
	if open := q.unaccounted(nil); len(open) > 0 && !removedByUs && !q.recordsProveRemoval(rows) {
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
		return target{}, q.manyRows(name+" and member "+id.String()+" to different members", append(meant, row))
	case !goesByName && named == nil:
		return target{}, q.unknownHost()
	case named != nil && row.Host != nil && !row.Host.SameMachine(*named) && q.ownID(*named) != id:
		if !goesByName && !meansIt {
			return target{}, q.manyRows(name+" and member "+id.String()+" to different hosts", []cluster.Row{row})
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
		return q.ownID(host) == id || q.ownID(host) == 0 && host.Fence != nil && host.Fence.Identity == cluster.Identity{ClusterID: q.etcd.ClusterID, MemberID: id}
	})
	if named != nil && slices.ContainsFunc(holders, named.SameMachine) {
		return q.formerMember(id, named), nil
	}
	if q.Request.Host == "" && len(holders) == 1 {
		return q.formerMember(id, &holders[0]), nil
	}
	claim := q.Snapshot.Claim
	wasMember := len(holders) > 0 ||
		slices.ContainsFunc(q.Snapshot.Records, func(record cluster.Record) bool { return record.MemberID == id }) ||
		slices.ContainsFunc(claim.Removed, func(subject cluster.Subject) bool { return subject.MemberID == id }) ||
		claim.Hold != nil && claim.Hold.Subject.MemberID == id
	if !wasMember {
		return target{}, q.neverSeen()
	}
	former := q.formerMember(id, nil)
	if named != nil && q.ownID(*named) == 0 && len(q.likelyRows(*named)) == 0 {
		former.named = named
	}
	return former, nil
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

	answersHere := t.host != nil && (row.Condition.Host != "" || t.host.EtcdRunning)
	switch {
	case t.host != nil && q.Request.Gone:
		return target{}, q.hostAnswers(*t.host, row)
	case t.host != nil && t.host.ReachedByFloatingAddress():
		return target{}, q.floating(*t.host, row)
	case t.host == nil && !q.Request.Gone && q.needsGone(row, named):
		return target{}, q.unreachable(named, []cluster.Row{row})
	case row.Condition.Alive && !answersHere:
		return target{}, q.alive(row)
	}
	return t, nil
}

// needsGone reports whether a member without a host might still have a machine that runs. Only the
// operator can say that it has not.
func (q inquiry) needsGone(row cluster.Row, named *cluster.Host) bool {
	switch {
	case named != nil:
		return !named.Reached()
	case row.Member.Name == "":
		return false
	}
	return q.Request.MemberID == 0 || row.Condition.Health != cluster.Dead || row.Node != nil && row.Node.Ready == "True"
}

// formerMember is the target for a member that is proved to be gone.
func (q inquiry) formerMember(id cluster.ID, host *cluster.Host) target {
	t := target{goal: cluster.CleanUp, id: id, host: host, named: host}
	if host != nil {
		t.names = host.Names()
	}
	subjects := q.Snapshot.Claim.Removed
	if hold := q.Snapshot.Claim.Hold; hold != nil {
		subjects = append(slices.Clone(subjects), hold.Subject)
	}
	for _, subject := range subjects {
		if subject.MemberID == id {
			t.names = t.names.With(subject.Names...)
		}
	}
	t.evidence = q.evidence(t)
	return t
}

// nonMember is the target for a host, or a name, that no member can be.
func (q inquiry) nonMember(host *cluster.Host) target {
	t := target{goal: cluster.CleanUp, named: host, names: cluster.NamesOf(q.Request.Host)}
	nodeName := q.Request.Host
	if host != nil {
		t.names = t.names.With(host.Names()...).With(host.Listing.Hostname)
		fenced := host.Fence != nil && host.Fence.ClusterID == q.etcd.ClusterID
		if fenced || host.Service != nil && host.Authority != "" && host.Authority == q.etcd.Authority {
			t.host = host
		}
		if fenced {
			t.id = host.Fence.MemberID
		}
		nodeName = cmp.Or(host.NodeName, nodeName)
	}
	for _, row := range q.rowsNamed(q.Request.Host) {
		if host == nil || !host.Reached() {
			t.names = t.names.With(row.Names()...)
		}
	}
	if node := q.workerNode(nodeName); node != nil && (host == nil || !host.Reached() || host.Worker || host.Service == nil) {
		t.goal, t.row, t.names = cluster.RemoveWorker, cluster.Row{Node: node}, cluster.NamesOf(node.Name)
	}
	if subject, found := q.removedBefore(t.names...); found && t.goal == cluster.CleanUp {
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

// recordsProveRemoval reports whether each of these leftover rows has the ID of a former member.
func (q inquiry) recordsProveRemoval(rows []cluster.Row) bool {
	return len(rows) > 0 && !slices.ContainsFunc(rows, func(row cluster.Row) bool {
		return len(row.Records) == 0 || row.Records[0].MemberID == 0
	})
}
