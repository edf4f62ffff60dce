package identify

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// inquiry is one request, held against all that is known.
type inquiry struct {
	cluster.Findings
	etcd  cluster.Etcd
	hosts []cluster.Host
	rows  []cluster.Row
	// Offline, there are no hosts to ask.
	offline bool
	// Looking, we only ask who a host is, and not whether it can be removed.
	looking bool
}

func inquire(findings cluster.Findings) inquiry {
	hosts := inOrder(findings.Snapshot.Hosts(findings.Facts))
	findings.Request.Host = strings.TrimSpace(findings.Request.Host)
	return inquiry{Findings: findings, etcd: findings.Snapshot.Etcd, hosts: hosts, rows: Join(hosts, findings.Snapshot), offline: len(hosts) == 0}
}

// Lists reports whether the inventory lists the host under name.
func Lists(host cluster.Host, name string) bool {
	listing, name := host.Listing, cluster.Canonical(name)
	// Each entry of a long inventory is asked, so no set is made of its names.
	return name != "" && host.Listed() && slices.ContainsFunc([]string{listing.Address, listing.Alias, listing.PrivateAddress, listing.Hostname, host.Key},
		func(listed string) bool { return listed != "" && cluster.Canonical(listed) == name })
}

// namedHosts returns the hosts that the request's name leads to: by the inventory, else by their
// own word, else by what the cluster knows under that name.
func (q inquiry) namedHosts() []cluster.Host {
	name := q.Request.Host
	for _, leadsTo := range []func(cluster.Host) bool{
		func(host cluster.Host) bool { return Lists(host, name) },
		func(host cluster.Host) bool { return host.Names().With(host.Addresses...).Has(name) },
	} {
		if hosts := filter(q.hosts, leadsTo); len(hosts) > 0 {
			return hosts
		}
	}
	if rows := q.rowsNamed(name); len(rows) > 0 {
		if members := filter(rows, hasMember); len(members) == 1 {
			return q.hostsOf(members[0])
		}
		if len(rows) == 1 {
			return q.hostsOf(rows[0])
		}
		return nil
	}
	if node := q.workerNode(name); node != nil {
		return filter(q.listedAt(node.InternalIPs), func(host cluster.Host) bool { return host.NodeName == "" })
	}
	return nil
}

// hostsOf returns the row's own host, or else the entries of the inventory at its addresses.
func (q inquiry) hostsOf(row cluster.Row) []cluster.Host {
	if row.Host != nil {
		return []cluster.Host{*row.Host}
	}
	hosts := q.listedAt(row.Addresses())
	if row.Member == nil {
		// Whoever has a removed member's address now has nothing to do with its objects.
		hosts = filter(hosts, func(host cluster.Host) bool { return !host.Reached() || row.Names().Meets(host.Names()) })
	}
	return hosts
}

func (q inquiry) listedAt(addresses cluster.Names) []cluster.Host {
	return filter(q.hosts, func(host cluster.Host) bool { return host.Listed() && host.Listing.Addresses().Meets(addresses) })
}

// rowsNamed returns the rows that have any of names as a name or an address.
func (q inquiry) rowsNamed(names ...string) []cluster.Row {
	return filter(q.rows, func(row cluster.Row) bool { return row.Names().Meets(names) || row.Addresses().Meets(names) })
}

// likelyRows returns the members that a host resembles. A resemblance is a hint, and no proof.
func (q inquiry) likelyRows(host cluster.Host) []cluster.Row {
	own := filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })
	names := slices.Concat(host.Listing.Addresses(), host.Names(), own, []string{q.Request.Host, host.Listing.Hostname, host.PeerAddress})
	return filter(q.rowsNamed(names...), hasMember)
}

func (q inquiry) rowOf(id cluster.ID) (cluster.Row, bool) {
	rows := filter(q.rows, func(row cluster.Row) bool { return id != 0 && row.MemberID() == id })
	if len(rows) == 0 {
		return cluster.Row{}, false
	}
	return rows[0], true
}

// ownID returns the member ID that a host's data proves, if the data is this cluster's.
func (q inquiry) ownID(host cluster.Host) cluster.ID {
	if !host.Reached() || q.etcd.Foreign[host.Key] != "" {
		return 0
	}
	return q.etcd.IdentityOf(host).MemberID
}

// unaccounted returns the members that may be this host's for all we know, since no other host
// has proved to hold them. A host that we cannot see may be one that we found at another address,
// or the original of a copy.
func (q inquiry) unaccounted(host *cluster.Host) []cluster.Row {
	unseen := host != nil && !host.Reached()
	return filter(q.rows, func(row cluster.Row) bool {
		return row.Member != nil && (row.HostKey != cluster.ByMemberID ||
			unseen && (!row.Host.Listed() || mayBeCopy(row)))
	})
}

// mayBeCopy reports whether a row's host has the member's data, and neither its address nor its place in the cluster.
func mayBeCopy(row cluster.Row) bool {
	return row.Host != nil && row.Condition.Health != cluster.Healthy && quorum.Displaced(*row.Host, *row.Member)
}

// provenNames returns the names that a member has given itself. Objects that were joined by
// address may be those of whoever had the address before.
func provenNames(row cluster.Row) cluster.Names {
	if row.RecordKey != cluster.ByMemberID {
		// A Node that names the member may be from before a change of name, which only the host can tell.
		row.Records = filter(row.Records, func(record cluster.Record) bool { return record.MemberName != "" && row.Host == nil })
	}
	row.Node, row.Companions = nil, nil
	return row.Names()
}

// strangers returns the leftover rows under any of names that cannot be the given row's own.
func (q inquiry) strangers(row cluster.Row, names ...string) []cluster.Row {
	return filter(q.rowsNamed(names...), func(other cluster.Row) bool { return other.Member == nil && !other.Names().Meets(provenNames(row)) })
}

// knownNames lists what HOST can be, within reason.
func (q inquiry) knownNames() string {
	var names cluster.Names
	for _, row := range q.rows {
		names = names.With(row.Name())
	}
	for _, host := range q.hosts {
		names = names.With(host.Listing.Address, host.Listing.Hostname)
	}
	return cluster.Few(names, 24)
}

func hasMember(row cluster.Row) bool { return row.Member != nil }

// recordedID returns the member ID in a row's record, or zero.
func recordedID(row cluster.Row) cluster.ID {
	if len(row.Records) == 0 {
		return 0
	}
	return row.Records[0].MemberID
}

// entriesFor returns the inventory's entries that may be a member's: those that lead to it or
// resemble it, or else those that did not answer and resemble no member. taken is someone else's.
func (q inquiry) entriesFor(row cluster.Row, taken *cluster.Host) []cluster.Host {
	resembled := func(host cluster.Host) []cluster.Row {
		return filter(q.rowsNamed(host.Listing.Addresses().With(host.Listing.Hostname)...), hasMember)
	}
	listed := filter(q.hosts, func(host cluster.Host) bool { return host.Listed() && (taken == nil || host.Key != taken.Key) })
	entries := filter(listed, func(host cluster.Host) bool {
		return row.Host != nil && row.Host.SameMachine(host) ||
			slices.ContainsFunc(resembled(host), func(other cluster.Row) bool { return other.MemberID() == row.MemberID() })
	})
	if len(entries) > 0 {
		return entries
	}
	return filter(listed, func(host cluster.Host) bool {
		return !host.Reached() && !host.Listing.Worker && len(resembled(host)) == 0
	})
}

// formerID returns the ID of the member whose objects a leftover row holds, if its host or the claim knows it.
func (q inquiry) formerID(row cluster.Row) cluster.ID {
	for _, host := range q.hosts {
		if id := q.ownID(host); id != 0 && !q.etcd.Has(id) && host.Names().Meets(row.Names()) {
			return id
		}
	}
	subject, _ := q.removedBefore(row.Names()...)
	return subject.MemberID
}
