package identify

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// explain gives a joined row its conflicts, notes and verdict.
func explain(row *cluster.Row, rows table, names map[*cluster.Row]cluster.Names, hosts []cluster.Host, snapshot cluster.Snapshot) {
	if row.Member != nil {
		row.Conflicts = conflicts(row, rows, names, hosts, snapshot.Etcd)
		row.Conflicts = append(row.Conflicts, addressConflicts(*row, snapshot.Nodes)...)
		row.Notes = notes(row)
	}
	row.Notes = append(row.Notes, rosterNotes(*row, snapshot)...)
	row.Verdict = verdict(*row, snapshot)
}

func verdict(row cluster.Row, snapshot cluster.Snapshot) cluster.Verdict {
	anyRecord := func(is func(cluster.Record) bool) bool { return slices.ContainsFunc(row.Records, is) }
	switch {
	case row.Member == nil:
		return cluster.VerdictLeftover
	case len(row.Conflicts) > 0:
		return cluster.VerdictConflicting
	case anyRecord(func(r cluster.Record) bool { return r.Leave }),
		snapshot.Claim.Hold != nil && snapshot.Claim.Hold.Subject.MemberID == row.Member.ID:
		return cluster.VerdictLeaving
	case row.Member.Name == "":
		return cluster.VerdictUnstarted
	case row.Condition.Health == cluster.Dead:
		return cluster.VerdictDown
	case row.Member.Learner:
		return cluster.VerdictLearner
	case anyRecord(func(r cluster.Record) bool { return r.Joined == "False" }):
		return cluster.VerdictSaysLeft
	case len(row.Records) == 0 && snapshot.RecordsKept:
		return cluster.VerdictNoRecord
	case anyRecord(func(r cluster.Record) bool { return r.MemberID == 0 && r.PeerAddress == "" }):
		return cluster.VerdictBlankRecord
	case row.Condition.Health == cluster.Unknown:
		return cluster.VerdictUnknown
	}
	return cluster.VerdictHealthy
}

func conflicts(row *cluster.Row, rows table, names map[*cluster.Row]cluster.Names, hosts []cluster.Host, etcd cluster.Etcd) []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	peers := row.Member.PeerAddresses()

	for _, record := range row.Records {
		if record.PeerAddress != "" && !peers.Has(record.PeerAddress) {
			say("%s has the address %s, and etcd has %s", record.Object, record.PeerAddress, peers)
		}
	}
	for _, other := range rows.where(func(other *cluster.Row) bool { return other != row }) {
		if shared := filter(names[row], func(name string) bool { return slices.Contains(names[other], name) }); len(shared) > 0 {
			say("it shares the name %s with %s", shared, other)
		}
	}
	if host := row.Host; host != nil && quorum.Displaced(*host, *row.Member) {
		say("its host %s no longer has the peer address %s", host, peers)
	}
	for _, host := range hosts {
		holdsData := host.Reached() && etcd.Foreign[host.Key] == "" && etcd.IdentityOf(host).MemberID == row.Member.ID
		if holdsData && (row.Host == nil || !row.Host.SameMachine(host)) {
			say("host %s holds a copy of its data", host)
		}
	}
	return lines
}

// addressConflicts finds the Nodes of other names that claim a member's peer address. A Node that is
// down may only have had the address before, and the member's own Node outweighs the others.
func addressConflicts(row cluster.Row, nodes []cluster.Node) (lines []string) {
	peers := row.Member.PeerAddresses()
	if row.Node != nil && peers.Meets(row.Node.InternalIPs) {
		return nil
	}
	for _, node := range sortedBy(nodes, func(node cluster.Node) string { return node.Name }) {
		down := node.Ready == "False" || node.Ready == "Unknown"
		if !down && peers.Meets(node.InternalIPs) && !row.Names().Has(node.Name) {
			lines = append(lines, fmt.Sprintf("%s has its peer address %s", node.Object, peers))
		}
	}
	return lines
}

func notes(row *cluster.Row) []string {
	host := row.Host
	if host == nil || host.NodeName == "" || cluster.NamesOf(host.Hostname).Has(host.NodeName) {
		return nil
	}
	note := fmt.Sprintf("its node is named %s and its host %s", host.NodeName, host.Hostname)
	if host.NodeNameCause != "" {
		note += ", because " + host.NodeNameCause
	}
	return []string{note}
}
