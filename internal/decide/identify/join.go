// Package identify ties hosts, members, records and nodes together, and plans a removal from the
// result. It gives the right member or a refusal. It does no I/O and reads no clock, and no result
// depends on the order of its input.
package identify

import (
	"cmp"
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

// Join returns one row for each member, and then one for each set of objects that no member has.
//
// It joins in passes, strongest key first. A key that fits two candidates joins neither, and a weak
// key never overrides a stronger one that disagrees.
func Join(hosts []hostinfo.Host, snapshot observed.Snapshot) []observed.Row {
	etcd := snapshot.Etcd
	var rows table
	for _, member := range raft.NewMembership(etcd.ClusterID, etcd.Members).Members {
		rows = append(rows, &observed.Row{
			Member: &member, Condition: etcd.Condition(member.ID), Leader: member.ID == etcd.Leader,
		})
	}
	hosts = inOrder(hosts)
	rows.joinHosts(hosts, etcd)
	records := rows.joinRecords(sortedBy(snapshot.Records, func(r k8s.Record) string { return r.Name }))
	nodes := rows.joinNodes(sortedBy(snapshot.Nodes, func(n k8s.Node) string { return n.Name }), records)
	rows = append(rows, leftovers(records, nodes)...)
	rows = rows.joinCompanions(sortedBy(snapshot.Companions, k8s.Companion.String), nodes)

	rows.judge(hosts, snapshot)

	joined := make([]observed.Row, len(rows))
	for i, row := range rows {
		joined[i] = *row
	}
	slices.SortStableFunc(joined, func(a, b observed.Row) int {
		return cmp.Or(lists.FalseFirst(a.Member == nil, b.Member == nil),
			cmp.Compare(netname.Canonical(a.Name()), netname.Canonical(b.Name())))
	})
	return joined
}

type table []*observed.Row

func (t table) where(keep func(*observed.Row) bool) table {
	return lists.Filter(t, keep)
}

func (t table) names() map[*observed.Row]netname.Names {
	names := make(map[*observed.Row]netname.Names, len(t))
	for _, row := range t {
		names[row] = row.Names()
	}
	return names
}

// link joins each candidate that fits exactly one row, if no other candidate fits that row and the
// row is open. It returns the candidates that remain.
func link[T any](
	rows table, candidates []T,
	fits func(*observed.Row, T) bool, open func(*observed.Row) bool, join func(*observed.Row, T),
) (rest []T) {
	fitting := make([]table, len(candidates))
	fitCount := map[*observed.Row]int{}
	for i, candidate := range candidates {
		fitting[i] = rows.where(func(row *observed.Row) bool { return fits(row, candidate) })
		for _, row := range fitting[i] {
			fitCount[row]++
		}
	}
	for i, candidate := range candidates {
		if len(fitting[i]) == 1 && fitCount[fitting[i][0]] == 1 && open(fitting[i][0]) {
			join(fitting[i][0], candidate)
		} else {
			rest = append(rest, candidate)
		}
	}
	return rest
}

// joinHosts gives each member the host that holds its data, or else the one configured to be it.
func (t table) joinHosts(hosts []hostinfo.Host, etcd observed.Etcd) {
	hosts = lists.Filter(hosts, func(host hostinfo.Host) bool { return host.Reached() && !etcd.IsForeign(host) })
	for _, row := range t {
		holders := lists.Filter(hosts, func(host hostinfo.Host) bool {
			return etcd.IdentityOf(host).MemberID == row.Member.ID
		})
		// Among copies of the data, the member is where it answers, or else at its peer address.
		home := lists.Filter(holders, func(host hostinfo.Host) bool { return !quorum.Displaced(host, *row.Member) })
		answering := lists.Filter(holders, func(host hostinfo.Host) bool { return host.Key == row.Condition.Host })
		switch {
		case len(answering) > 0 && row.Condition.Health == raft.Healthy:
			holders = lists.Filter(holders, answering[0].SameMachine)
		case len(answering) == 0 && row.Condition.Alive:
			holders = lists.Filter(home, func(host hostinfo.Host) bool { return host.EtcdRunning })
		case len(home) > 0:
			holders = home
		}
		if len(holders) > 0 && len(lists.Filter(holders, holders[0].SameMachine)) == len(holders) {
			row.Host, row.HostKey = &holders[0], observed.ByMemberID
		}
	}
	configured := lists.Filter(hosts, func(host hostinfo.Host) bool {
		ownsIP := host.Addresses.Has(host.PeerAddress) && !host.Floating.Has(host.PeerAddress)
		holdsAddress := ownsIP || !netname.IsIP(host.PeerAddress)
		controllerWithoutData := host.Service != nil && !host.Worker && etcd.IdentityOf(host).MemberID == 0
		return host.Listed() && controllerWithoutData && holdsAddress
	})
	link(t, configured,
		func(row *observed.Row, host hostinfo.Host) bool {
			return row.Member.PeerAddresses().Has(host.PeerAddress) && mayBeNamedFor(*row.Member, host)
		},
		// A member that lives while this host has no etcd data lives somewhere else.
		func(row *observed.Row) bool { return row.Host == nil && !row.Condition.Alive },
		func(row *observed.Row, host hostinfo.Host) { row.Host, row.HostKey = &host, observed.ByPeerAddress })
}

// mayBeNamedFor reports whether a member's name leaves room for its being the host's.
// k3s and RKE2 name a member after its node, with a random suffix.
func mayBeNamedFor(member raft.Member, host hostinfo.Host) bool {
	name := netname.Canonical(member.Name)
	stem := name[:max(strings.LastIndex(name, "-"), 0)]
	return name == "" || host.Names().Has(name) || host.Names().Has(stem)
}

func (t table) joinRecords(records []k8s.Record) (rest []k8s.Record) {
	for _, record := range records {
		// A host that was renamed has a record under each name, so an ID may fit several.
		if owners := t.where(func(row *observed.Row) bool { return row.Member.ID == record.MemberID }); len(owners) == 1 {
			owners[0].Records, owners[0].RecordKey = append(owners[0].Records, record), observed.ByMemberID
		} else {
			rest = append(rest, record)
		}
	}
	// A record that has a member's full name joins by nothing else: a successor has the address, and a new suffix.
	for i, record := range slices.Backward(rest) {
		owners := t.where(func(row *observed.Row) bool { return row.Member.Name == record.MemberName })
		if record.MemberName != "" && len(owners) == 1 {
			owners[0].Records, owners[0].RecordKey = slices.Insert(owners[0].Records, 0, record), observed.ByMemberName
			rest = slices.Delete(rest, i, i+1)
		}
	}
	pass := func(key observed.Key, fits func(*observed.Row, k8s.Record) bool) {
		rest = link(t, rest, func(row *observed.Row, record k8s.Record) bool {
			return record.MemberName == "" && fits(row, record)
		},
			func(row *observed.Row) bool { return len(row.Records) == 0 },
			func(row *observed.Row, record k8s.Record) {
				row.Records, row.RecordKey = []k8s.Record{record}, key
			})
	}
	pass(observed.ByPeerAddress, func(row *observed.Row, record k8s.Record) bool {
		return record.MemberID == 0 && row.Member.Name != "" && row.Member.PeerAddresses().Has(record.PeerAddress)
	})
	pass(observed.ByMemberName, func(row *observed.Row, record k8s.Record) bool {
		return isBlank(record) && netname.NamesOf(row.Member.Name).Has(record.Name)
	})
	return rest
}

func (t table) joinNodes(nodes []k8s.Node, unjoined []k8s.Record) []k8s.Node {
	pass := func(key observed.Key, fits func(*observed.Row, k8s.Node) bool) {
		nodes = link(t, nodes, fits,
			// A host that answered has only the Node that its kubelet goes by,
			// and a member that has never started has none.
			func(row *observed.Row) bool {
				return row.Node == nil && (row.Host == nil && row.Member.Name != "" || key == observed.ByKubeletName)
			},
			func(row *observed.Row, node k8s.Node) { row.Node, row.NodeKey = &node, key })
	}
	atAddress := func(row *observed.Row, node k8s.Node) bool {
		return row.Member.PeerAddresses().Meets(node.InternalIPs)
	}
	// undisputed means that the Node's address is no other member's.
	undisputed := func(row *observed.Row, node k8s.Node) bool {
		return atAddress(row, node) ||
			!slices.ContainsFunc(t, func(other *observed.Row) bool { return atAddress(other, node) })
	}
	kubeletOf := func(row *observed.Row, node k8s.Node) bool {
		return row.Host != nil && netname.NamesOf(row.Host.NodeName).Has(node.Name)
	}
	// orphan means that the Node may be a hostless member's: no worker's, and no other kubelet's.
	orphan := func(node k8s.Node) bool {
		return !node.Worker && len(t.where(func(row *observed.Row) bool { return kubeletOf(row, node) })) == 0
	}

	pass(observed.ByKubeletName, func(row *observed.Row, node k8s.Node) bool {
		return kubeletOf(row, node) && (row.Host.Addresses.Meets(node.InternalIPs) || undisputed(row, node))
	})
	// inherited means that the Node is named for another member, present or former, who had the address before.
	inherited := func(row *observed.Row, node k8s.Node) bool {
		ofMember := slices.ContainsFunc(t, func(other *observed.Row) bool { return other.Names().Has(node.Name) })
		ofFormer := slices.ContainsFunc(unjoined, func(record k8s.Record) bool {
			return netname.NamesOf(record.Name).Has(node.Name)
		})
		return !row.Names().Has(node.Name) && (ofMember || ofFormer)
	}
	pass(observed.ByInternalIP, func(row *observed.Row, node k8s.Node) bool {
		return orphan(node) && atAddress(row, node) && !inherited(row, node)
	})
	pass(observed.ByRecordName, func(row *observed.Row, node k8s.Node) bool {
		return orphan(node) && undisputed(row, node) && recordNames(row).Has(node.Name)
	})
	pass(observed.ByMemberName, func(row *observed.Row, node k8s.Node) bool {
		return orphan(node) && undisputed(row, node) && netname.NamesOf(row.Member.Name).Has(node.Name)
	})
	return nodes
}

// leftovers makes rows of the records and control-plane Nodes that no member has.
func leftovers(records []k8s.Record, nodes []k8s.Node) table {
	var rows table
	for _, record := range records {
		rows = append(rows, &observed.Row{Records: []k8s.Record{record}})
	}
	nodes = lists.Filter(nodes, func(node k8s.Node) bool { return !node.Worker })
	pass := func(key observed.Key, fits func(*observed.Row, k8s.Node) bool) {
		nodes = link(rows, nodes, fits,
			func(row *observed.Row) bool { return row.Node == nil },
			func(row *observed.Row, node k8s.Node) { row.Node, row.NodeKey = &node, key })
	}
	pass(observed.ByInternalIP, func(row *observed.Row, node k8s.Node) bool {
		return node.InternalIPs.Has(row.Records[0].PeerAddress)
	})
	pass(observed.ByRecordName, func(row *observed.Row, node k8s.Node) bool { return recordNames(row).Has(node.Name) })
	for _, node := range nodes {
		rows = append(rows, &observed.Row{Node: &node})
	}
	return rows
}

// joinCompanions gives each companion to the one row that goes by its name. One that members
// share belongs to none of them, and so is never deleted.
func (t table) joinCompanions(companions []k8s.Companion, unjoined []k8s.Node) table {
	names := t.names()
	for _, companion := range companions {
		name := netname.Canonical(companion.For)
		named := t.where(func(row *observed.Row) bool { return slices.Contains(names[row], name) })
		members := named.where(func(row *observed.Row) bool { return row.Member != nil })
		owners := t.where(func(row *observed.Row) bool { return row.Node != nil && row.Node.Name == companion.For })
		ofWorker := slices.ContainsFunc(unjoined, func(node k8s.Node) bool {
			return node.Worker && node.Name == companion.For
		})
		switch {
		case companion.OfNode && (ofWorker || len(owners) > 0):
		case len(members) > 0:
			owners = members
		case len(named) > 0:
			owners = named[:1]
		default:
			owners = table{{}}
			t, names[owners[0]] = append(t, owners[0]), netname.NamesOf(name)
		}
		if len(owners) == 1 {
			owners[0].Companions = append(owners[0].Companions, companion)
		}
	}
	return t
}

func recordNames(row *observed.Row) netname.Names {
	var names netname.Names
	for _, record := range row.Records {
		names = names.With(record.Name)
	}
	return names
}

// inOrder sorts hosts so that the best way to a machine comes first: an address that stays with
// it, and then one from the inventory.
func inOrder(hosts []hostinfo.Host) []hostinfo.Host {
	return slices.SortedFunc(slices.Values(hosts), func(a, b hostinfo.Host) int {
		return cmp.Or(lists.FalseFirst(a.ReachedByFloatingAddress(), b.ReachedByFloatingAddress()),
			lists.FalseFirst(!a.Listed(), !b.Listed()), cmp.Compare(a.Key, b.Key))
	})
}
