// Package identify ties hosts, members, records and nodes together, and plans a removal from the
// result. It gives the right member or a refusal. It does no I/O and reads no clock, and no result
// depends on the order of its input.
package identify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// Join returns one row for each member, and then one for each set of objects that no member has.
//
// It joins in passes, strongest key first. A key that fits two candidates joins neither, and a weak
// key never overrides a stronger one that disagrees.
func Join(hosts []cluster.Host, snapshot cluster.Snapshot) []cluster.Row {
	etcd := snapshot.Etcd
	var rows table
	for _, member := range cluster.NewMembership(etcd.ClusterID, etcd.Members).Members {
		rows = append(rows, &cluster.Row{Member: &member, Condition: etcd.Condition(member.ID), Leader: member.ID == etcd.Leader})
	}
	hosts = inOrder(hosts)
	rows.joinHosts(hosts, etcd)
	records := rows.joinRecords(sortedBy(snapshot.Records, func(r cluster.Record) string { return r.Name }))
	nodes := rows.joinNodes(sortedBy(snapshot.Nodes, func(n cluster.Node) string { return n.Name }), records)
	rows = append(rows, leftovers(records, nodes)...)
	rows = rows.joinCompanions(sortedBy(snapshot.Companions, func(c cluster.Companion) string { return c.String() }), nodes)

	joined := make([]cluster.Row, len(rows))
	names := rows.names()
	for i, row := range rows {
		explain(row, rows, names, hosts, snapshot)
		joined[i] = *row
	}
	slices.SortStableFunc(joined, func(a, b cluster.Row) int {
		return cmp.Or(compareBools(a.Member == nil, b.Member == nil), cmp.Compare(cluster.Canonical(a.Name()), cluster.Canonical(b.Name())))
	})
	return joined
}

type table []*cluster.Row

func (t table) where(keep func(*cluster.Row) bool) table {
	return filter(t, keep)
}

func (t table) names() map[*cluster.Row]cluster.Names {
	names := make(map[*cluster.Row]cluster.Names, len(t))
	for _, row := range t {
		names[row] = row.Names()
	}
	return names
}

// link joins each candidate that fits exactly one row, if no other candidate fits that row and the
// row is open. It returns the candidates that remain.
func link[T any](rows table, candidates []T, fits func(*cluster.Row, T) bool, open func(*cluster.Row) bool, join func(*cluster.Row, T)) (rest []T) {
	fitting := make([]table, len(candidates))
	suitors := map[*cluster.Row]int{}
	for i, candidate := range candidates {
		fitting[i] = rows.where(func(row *cluster.Row) bool { return fits(row, candidate) })
		for _, row := range fitting[i] {
			suitors[row]++
		}
	}
	for i, candidate := range candidates {
		if len(fitting[i]) == 1 && suitors[fitting[i][0]] == 1 && open(fitting[i][0]) {
			join(fitting[i][0], candidate)
		} else {
			rest = append(rest, candidate)
		}
	}
	return rest
}

// joinHosts gives each member the host that holds its data, or else the one configured to be it.
func (t table) joinHosts(hosts []cluster.Host, etcd cluster.Etcd) {
	hosts = filter(hosts, func(host cluster.Host) bool { return host.Reached() && etcd.Foreign[host.Key] == "" })
	for _, row := range t {
		holders := filter(hosts, func(host cluster.Host) bool { return etcd.IdentityOf(host).MemberID == row.Member.ID })
		// Among copies of the data, the member is where it answers, or else at its peer address.
		home := filter(holders, func(host cluster.Host) bool { return !quorum.Displaced(host, *row.Member) })
		switch i := slices.IndexFunc(holders, func(host cluster.Host) bool { return host.Key == row.Condition.Host }); {
		case i >= 0 && row.Condition.Health == cluster.Healthy:
			holders = filter(holders, holders[i].SameMachine)
		case i < 0 && row.Condition.Alive:
			holders = filter(home, func(host cluster.Host) bool { return host.EtcdRunning })
		case len(home) > 0:
			holders = home
		}
		if len(holders) > 0 && len(filter(holders, holders[0].SameMachine)) == len(holders) {
			row.Host, row.HostKey = &holders[0], cluster.ByMemberID
		}
	}
	configured := filter(hosts, func(host cluster.Host) bool {
		holdsAddress := !cluster.IsIP(host.PeerAddress) || host.Addresses.Has(host.PeerAddress) && !host.Floating.Has(host.PeerAddress)
		return host.Listed() && etcd.IdentityOf(host).MemberID == 0 && host.Service != nil && !host.Worker && holdsAddress
	})
	link(t, configured,
		func(row *cluster.Row, host cluster.Host) bool {
			return row.Member.PeerAddresses().Has(host.PeerAddress) && mayBeNamedFor(*row.Member, host)
		},
		// A member that lives while this host has no etcd data lives somewhere else.
		func(row *cluster.Row) bool { return row.Host == nil && !row.Condition.Alive },
		func(row *cluster.Row, host cluster.Host) { row.Host, row.HostKey = &host, cluster.ByPeerAddress })
}

// mayBeNamedFor reports whether a member's name leaves room for its being the host's.
// k3s and RKE2 name a member after its node, with a random suffix.
func mayBeNamedFor(member cluster.Member, host cluster.Host) bool {
	name := cluster.Canonical(member.Name)
	stem := name[:max(strings.LastIndex(name, "-"), 0)]
	return name == "" || host.Names().Has(name) || host.Names().Has(stem)
}

func (t table) joinRecords(records []cluster.Record) (rest []cluster.Record) {
	for _, record := range records {
		// A host that was renamed has a record under each name, so an ID may fit several.
		if owners := t.where(func(row *cluster.Row) bool { return row.Member.ID == record.MemberID }); len(owners) == 1 {
			owners[0].Records, owners[0].RecordKey = append(owners[0].Records, record), cluster.ByMemberID
		} else {
			rest = append(rest, record)
		}
	}
	// A record that has a member's full name joins by nothing else: a successor has the address, and a new suffix.
	for i, record := range slices.Backward(rest) {
		if owners := t.where(func(row *cluster.Row) bool { return row.Member.Name == record.MemberName }); record.MemberName != "" && len(owners) == 1 {
			owners[0].Records, owners[0].RecordKey = slices.Insert(owners[0].Records, 0, record), cluster.ByMemberName
			rest = slices.Delete(rest, i, i+1)
		}
	}
	pass := func(key cluster.Key, fits func(*cluster.Row, cluster.Record) bool) {
		rest = link(t, rest, func(row *cluster.Row, record cluster.Record) bool {
			return record.MemberName == "" && fits(row, record)
		},
			func(row *cluster.Row) bool { return len(row.Records) == 0 },
			func(row *cluster.Row, record cluster.Record) {
				row.Records, row.RecordKey = []cluster.Record{record}, key
			})
	}
	pass(cluster.ByPeerAddress, func(row *cluster.Row, record cluster.Record) bool {
		return record.MemberID == 0 && row.Member.Name != "" && row.Member.PeerAddresses().Has(record.PeerAddress)
	})
	pass(cluster.ByMemberName, func(row *cluster.Row, record cluster.Record) bool {
		return record.MemberID == 0 && record.PeerAddress == "" && cluster.NamesOf(row.Member.Name).Has(record.Name)
	})
	return rest
}

func (t table) joinNodes(nodes []cluster.Node, unjoined []cluster.Record) []cluster.Node {
	pass := func(key cluster.Key, fits func(*cluster.Row, cluster.Node) bool) {
		nodes = link(t, nodes, fits,
			// A host that can speak for itself has only the Node that its kubelet goes by,
			// and a member that has never started has none.
			func(row *cluster.Row) bool {
				return row.Node == nil && (row.Host == nil && row.Member.Name != "" || key == cluster.ByKubeletName)
			},
			func(row *cluster.Row, node cluster.Node) { row.Node, row.NodeKey = &node, key })
	}
	atAddress := func(row *cluster.Row, node cluster.Node) bool {
		return row.Member.PeerAddresses().Meets(node.InternalIPs)
	}
	// undisputed means that the Node's address is no other member's.
	undisputed := func(row *cluster.Row, node cluster.Node) bool {
		return atAddress(row, node) || len(t.where(func(other *cluster.Row) bool { return atAddress(other, node) })) == 0
	}
	kubeletOf := func(row *cluster.Row, node cluster.Node) bool {
		return row.Host != nil && cluster.NamesOf(row.Host.NodeName).Has(node.Name)
	}
	// orphan means that the Node may be a hostless member's: no worker's, and no other kubelet's.
	orphan := func(node cluster.Node) bool {
		return !node.Worker && len(t.where(func(row *cluster.Row) bool { return kubeletOf(row, node) })) == 0
	}

	pass(cluster.ByKubeletName, func(row *cluster.Row, node cluster.Node) bool {
		return kubeletOf(row, node) && (row.Host.Addresses.Meets(node.InternalIPs) || undisputed(row, node))
	})
	// inherited means that the Node is named for another member, present or former, who had the address before.
	inherited := func(row *cluster.Row, node cluster.Node) bool {
		return !row.Names().Has(node.Name) && (len(t.where(func(other *cluster.Row) bool { return other.Names().Has(node.Name) })) > 0 ||
			slices.ContainsFunc(unjoined, func(record cluster.Record) bool { return cluster.NamesOf(record.Name).Has(node.Name) }))
	}
	pass(cluster.ByInternalIP, func(row *cluster.Row, node cluster.Node) bool {
		return orphan(node) && atAddress(row, node) && !inherited(row, node)
	})
	pass(cluster.ByRecordName, func(row *cluster.Row, node cluster.Node) bool {
		return orphan(node) && undisputed(row, node) && recordNames(row).Has(node.Name)
	})
	pass(cluster.ByMemberName, func(row *cluster.Row, node cluster.Node) bool {
		return orphan(node) && undisputed(row, node) && cluster.NamesOf(row.Member.Name).Has(node.Name)
	})
	return nodes
}

// leftovers makes rows of the records and control-plane Nodes that no member has.
func leftovers(records []cluster.Record, nodes []cluster.Node) table {
	var rows table
	for _, record := range records {
		rows = append(rows, &cluster.Row{Records: []cluster.Record{record}})
	}
	nodes = filter(nodes, func(node cluster.Node) bool { return !node.Worker })
	pass := func(key cluster.Key, fits func(*cluster.Row, cluster.Node) bool) {
		nodes = link(rows, nodes, fits,
			func(row *cluster.Row) bool { return row.Node == nil },
			func(row *cluster.Row, node cluster.Node) { row.Node, row.NodeKey = &node, key })
	}
	pass(cluster.ByInternalIP, func(row *cluster.Row, node cluster.Node) bool {
		return node.InternalIPs.Has(row.Records[0].PeerAddress)
	})
	pass(cluster.ByRecordName, func(row *cluster.Row, node cluster.Node) bool { return recordNames(row).Has(node.Name) })
	for _, node := range nodes {
		rows = append(rows, &cluster.Row{Node: &node})
	}
	return rows
}

// joinCompanions gives each companion to the one row that goes by its name. One that members
// share belongs to none of them, and so is never deleted.
func (t table) joinCompanions(companions []cluster.Companion, unjoined []cluster.Node) table {
	names := t.names()
	for _, companion := range companions {
		name := cluster.Canonical(companion.For)
		named := t.where(func(row *cluster.Row) bool { return slices.Contains(names[row], name) })
		members := named.where(func(row *cluster.Row) bool { return row.Member != nil })
		owners := t.where(func(row *cluster.Row) bool { return row.Node != nil && row.Node.Name == companion.For })
		ofWorker := slices.ContainsFunc(unjoined, func(node cluster.Node) bool { return node.Worker && node.Name == companion.For })
		switch {
		case companion.OfNode && (ofWorker || len(owners) > 0):
		case len(members) > 0:
			owners = members
		case len(named) > 0:
			owners = named[:1]
		default:
			owners = table{{}}
			t, names[owners[0]] = append(t, owners[0]), cluster.NamesOf(name)
		}
		if len(owners) == 1 {
			owners[0].Companions = append(owners[0].Companions, companion)
		}
	}
	return t
}

func recordNames(row *cluster.Row) cluster.Names {
	var names cluster.Names
	for _, record := range row.Records {
		names = names.With(record.Name)
	}
	return names
}

// inOrder sorts hosts so that the best way to a machine comes first: an address that stays with
// it, and then one from the inventory.
func inOrder(hosts []cluster.Host) []cluster.Host {
	return slices.SortedFunc(slices.Values(hosts), func(a, b cluster.Host) int {
		return cmp.Or(compareBools(a.ReachedByFloatingAddress(), b.ReachedByFloatingAddress()),
			compareBools(!a.Listed(), !b.Listed()), cmp.Compare(a.Key, b.Key))
	})
}
