package identify

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// inquiry is one request, held against all that is known.
type inquiry struct {
	observed.Findings
	etcd  observed.Etcd
	hosts []hostinfo.Host
	rows  []observed.Row
	// Offline, there are no hosts to ask.
	offline bool
	// Looking, we only ask who a host is, and not whether it can be removed.
	looking bool
	// batchGone means that the request is part of a batch which calls its unreachable hosts gone.
	batchGone bool
}

func inquire(findings observed.Findings) inquiry {
	hosts := inOrder(findings.Snapshot.Hosts(findings.Facts))
	findings.Request.Host = strings.TrimSpace(findings.Request.Host)
	return inquiry{
		Findings: findings,
		etcd:     findings.Snapshot.Etcd,
		hosts:    hosts,
		rows:     Join(hosts, findings.Snapshot),
		offline:  len(hosts) == 0,
	}
}

// Lists reports whether the inventory lists the host under name.
func Lists(host hostinfo.Host, name string) bool {
	listing, name := host.Listing, netname.Canonical(name)
	// Each entry of a long inventory is asked, so no set is made of its names.
	names := []string{listing.Address, listing.Alias, listing.PrivateAddress, listing.Hostname, host.Key}
	return name != "" && host.Listed() && slices.ContainsFunc(names, func(listed string) bool {
		return listed != "" && netname.Canonical(listed) == name
	})
}

// namedHosts returns the hosts that the request's name leads to: by the inventory, else by their
// own word, else by what the cluster knows under that name.
func (q inquiry) namedHosts() []hostinfo.Host {
	name := q.Request.Host
	for _, leadsTo := range []func(hostinfo.Host) bool{
		func(host hostinfo.Host) bool { return Lists(host, name) },
		func(host hostinfo.Host) bool { return host.Names().With(host.Addresses...).Has(name) },
	} {
		if hosts := lists.Filter(q.hosts, leadsTo); len(hosts) > 0 {
			return hosts
		}
	}
	if rows := q.rowsNamed(name); len(rows) > 0 {
		if members := lists.Filter(rows, hasMember); len(members) == 1 {
			return q.hostsOf(members[0])
		}
		if len(rows) == 1 {
			return q.hostsOf(rows[0])
		}
		return nil
	}
	if node := q.workerNode(name); node != nil {
		return lists.Filter(q.listedAt(node.InternalIPs), func(host hostinfo.Host) bool { return host.NodeName == "" })
	}
	return nil
}

// hostsOf returns the row's own host, or else the entries of the inventory at its addresses.
func (q inquiry) hostsOf(row observed.Row) []hostinfo.Host {
	if row.Host != nil {
		return []hostinfo.Host{*row.Host}
	}
	hosts := q.listedAt(row.Addresses())
	if row.Member == nil {
		// Whoever has a removed member's address now has nothing to do with its objects.
		hosts = lists.Filter(hosts, func(host hostinfo.Host) bool {
			return !host.Reached() || row.Names().Meets(host.Names())
		})
	}
	return hosts
}

func (q inquiry) listedAt(addresses netname.Names) []hostinfo.Host {
	return lists.Filter(q.hosts, func(host hostinfo.Host) bool {
		return host.Listed() && host.Listing.Addresses().Meets(addresses)
	})
}

// rowsNamed returns the rows that have any of names as a name or an address.
func (q inquiry) rowsNamed(names ...string) []observed.Row {
	return lists.Filter(q.rows, func(row observed.Row) bool {
		return row.Names().Meets(names) || row.Addresses().Meets(names)
	})
}

// likelyRows returns the members that a host resembles. A resemblance is a hint, and no proof.
func (q inquiry) likelyRows(host hostinfo.Host) []observed.Row {
	own := lists.Filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })
	names := slices.Concat(host.Listing.Addresses(), host.Names(), own,
		[]string{q.Request.Host, host.Listing.Hostname, host.PeerAddress})
	return lists.Filter(q.rowsNamed(names...), hasMember)
}

func (q inquiry) rowOf(id raft.ID) (observed.Row, bool) {
	rows := lists.Filter(q.rows, func(row observed.Row) bool { return id != 0 && row.MemberID() == id })
	if len(rows) == 0 {
		return observed.Row{}, false
	}
	return rows[0], true
}

// ownID returns the member ID that a host's data proves, if the data is this cluster's.
func (q inquiry) ownID(host hostinfo.Host) raft.ID {
	if !host.Reached() || q.etcd.IsForeign(host) {
		return 0
	}
	return q.etcd.IdentityOf(host).MemberID
}

// unaccounted returns the members that may be this host's for all we know, since no other host
// has proved to hold them. A host that we cannot see may be one that we found at another address,
// or the original of a copy.
func (q inquiry) unaccounted(host *hostinfo.Host) []observed.Row {
	unseen := host != nil && !host.Reached()
	return lists.Filter(q.members(), func(row observed.Row) bool {
		if row.HostKey != observed.ByMemberID {
			return true
		}
		return unseen && (!row.Host.Listed() || mayBeCopy(row))
	})
}

// mayBeCopy reports whether a row's host has the member's data, and neither its address nor its place in the cluster.
func mayBeCopy(row observed.Row) bool {
	return row.Host != nil && row.Condition.Health != raft.Healthy && quorum.Displaced(*row.Host, *row.Member)
}

// provenNames returns the names that a member has given itself. Objects that were matched by
// address may be those of whoever had the address before.
func provenNames(row observed.Row) netname.Names {
	if row.RecordKey != observed.ByMemberID {
		// A Node that names the member may be from before a change of name, which only the host can tell.
		row.Records = lists.Filter(row.Records, func(record k8s.Record) bool {
			return record.MemberName != "" && row.Host == nil
		})
	}
	row.Node, row.Companions = nil, nil
	return row.Names()
}

// unrelatedLeftovers returns the leftover rows under any of names that cannot be the given row's own.
func (q inquiry) unrelatedLeftovers(row observed.Row, names ...string) []observed.Row {
	return lists.Filter(q.rowsNamed(names...), func(other observed.Row) bool {
		return other.Member == nil && !other.Names().Meets(provenNames(row))
	})
}

// knownNames lists what HOST can be.
func (q inquiry) knownNames() netname.Names {
	var names netname.Names
	for _, row := range q.rows {
		names = names.With(row.Name())
	}
	for _, host := range q.hosts {
		names = names.With(host.Listing.Address, host.Listing.Hostname)
	}
	return names
}

func (q inquiry) members() []observed.Row { return lists.Filter(q.rows, hasMember) }

func (q inquiry) otherMembers(id raft.ID) []observed.Row {
	return lists.Filter(q.rows, func(row observed.Row) bool { return row.Member != nil && row.Member.ID != id })
}

// memberHasLeft reports whether a host has the data of a member that the cluster does not list.
func (q inquiry) memberHasLeft(host hostinfo.Host) bool {
	return q.ownID(host) != 0 && !q.etcd.Has(q.ownID(host))
}

// isHostOf reports whether a host is the machine that was matched to a row.
func isHostOf(row observed.Row, host hostinfo.Host) bool {
	return row.Host != nil && row.Host.SameMachine(host)
}

func lacksHost(row observed.Row) bool { return row.Host == nil }

func hasMember(row observed.Row) bool { return row.Member != nil }

// recordedID returns the member ID in a row's record, or zero.
func recordedID(row observed.Row) raft.ID {
	if len(row.Records) == 0 {
		return 0
	}
	return row.Records[0].MemberID
}

// entriesFor returns the inventory's entries that may be a member's: those that lead to it or
// resemble it, or else those that did not answer and resemble no member. taken is someone else's.
func (q inquiry) entriesFor(row observed.Row, taken *hostinfo.Host) []hostinfo.Host {
	resembled := func(host hostinfo.Host) []observed.Row {
		return lists.Filter(q.rowsNamed(host.Listing.Addresses().With(host.Listing.Hostname)...), hasMember)
	}
	listed := lists.Filter(q.hosts, func(host hostinfo.Host) bool {
		return host.Listed() && (taken == nil || host.Key != taken.Key)
	})
	entries := lists.Filter(listed, func(host hostinfo.Host) bool {
		return isHostOf(row, host) ||
			slices.ContainsFunc(resembled(host), func(other observed.Row) bool { return other.MemberID() == row.MemberID() })
	})
	if len(entries) > 0 {
		return entries
	}
	return lists.Filter(listed, func(host hostinfo.Host) bool {
		return !host.Reached() && !host.Listing.Worker && len(resembled(host)) == 0
	})
}

// formerID returns the ID of the member whose objects a leftover row holds, if its record, its host
// or the claim knows it.
func (q inquiry) formerID(row observed.Row) raft.ID {
	if id := recordedID(row); id != 0 {
		return id
	}
	for _, host := range q.hosts {
		if q.memberHasLeft(host) && host.Names().Meets(row.Names()) {
			return q.ownID(host)
		}
	}
	subject, _ := q.removedBefore(row.Names()...)
	return subject.MemberID
}
