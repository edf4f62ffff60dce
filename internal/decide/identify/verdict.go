package identify

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// explain gives a joined row its conflicts, notes and verdict.
func explain(row *observed.Row, rows table, names map[*observed.Row]netname.Names, hosts []hostinfo.Host, snapshot observed.Snapshot) {
	if row.Member != nil {
		row.Conflicts = conflicts(row, rows, names, hosts, snapshot.Etcd)
		row.Conflicts = append(row.Conflicts, addressConflicts(*row, snapshot.Nodes)...)
		row.Notes = notes(row)
	}
	row.Notes = append(row.Notes, rosterNotes(*row, snapshot)...)
	row.Verdict = verdict(*row, snapshot)
}

func verdict(row observed.Row, snapshot observed.Snapshot) observed.Verdict {
	anyRecord := func(is func(k8s.Record) bool) bool { return slices.ContainsFunc(row.Records, is) }
	switch {
	case row.Member == nil:
		return observed.VerdictLeftover
	case len(row.Conflicts) > 0:
		return observed.VerdictConflicting
	case anyRecord(func(r k8s.Record) bool { return r.Leave }),
		snapshot.Claim.Hold != nil && snapshot.Claim.Hold.Subject.MemberID == row.Member.ID:
		return observed.VerdictLeaving
	case row.Member.Name == "":
		return observed.VerdictUnstarted
	case row.Condition.Health == raft.Dead:
		return observed.VerdictDown
	case row.Member.Learner:
		return observed.VerdictLearner
	case anyRecord(func(r k8s.Record) bool { return r.Joined == "False" }):
		return observed.VerdictSaysLeft
	case len(row.Records) == 0 && snapshot.RecordsKept:
		return observed.VerdictNoRecord
	case anyRecord(func(r k8s.Record) bool { return r.MemberID == 0 && r.PeerAddress == "" }):
		return observed.VerdictBlankRecord
	case row.Condition.Health == raft.Unknown:
		return observed.VerdictUnknown
	}
	return observed.VerdictHealthy
}

func conflicts(row *observed.Row, rows table, names map[*observed.Row]netname.Names, hosts []hostinfo.Host, etcd observed.Etcd) []string {
	var lines []string
	say := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	peers := row.Member.PeerAddresses()

	for _, record := range row.Records {
		if record.PeerAddress != "" && !peers.Has(record.PeerAddress) {
			say("%s has the address %s, and etcd has %s", record.Object, record.PeerAddress, peers)
		}
	}
	for _, other := range rows.where(func(other *observed.Row) bool { return other != row }) {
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
func addressConflicts(row observed.Row, nodes []k8s.Node) (lines []string) {
	peers := row.Member.PeerAddresses()
	if row.Node != nil && peers.Meets(row.Node.InternalIPs) {
		return nil
	}
	for _, node := range sortedBy(nodes, func(node k8s.Node) string { return node.Name }) {
		down := node.Ready == "False" || node.Ready == "Unknown"
		if !down && peers.Meets(node.InternalIPs) && !row.Names().Has(node.Name) {
			lines = append(lines, fmt.Sprintf("%s has its peer address %s", node.Object, peers))
		}
	}
	return lines
}

func notes(row *observed.Row) []string {
	host := row.Host
	if host == nil || host.NodeName == "" || netname.NamesOf(host.Hostname).Has(host.NodeName) {
		return nil
	}
	note := fmt.Sprintf("its node is named %s and its host %s", host.NodeName, host.Hostname)
	if host.NodeNameCause != "" {
		note += ", because " + host.NodeNameCause
	}
	return []string{note}
}
