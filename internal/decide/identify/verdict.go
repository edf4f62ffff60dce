package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// judge gives each joined row its conflicts, notes and verdict.
func (t table) judge(hosts []hostinfo.Host, snapshot observed.Snapshot) {
	names := t.names()
	for _, row := range t {
		if row.Member != nil {
			row.Conflicts = slices.Concat(recordConflicts(*row), t.nameConflicts(row, names),
				hostConflicts(*row, hosts, snapshot.Etcd), nodeConflicts(*row, snapshot.Nodes))
			row.Notes = nodeNameNotes(row.Host)
		}
		row.Notes = append(row.Notes, rosterNotes(*row, snapshot)...)
		row.Verdict = verdict(*row, snapshot)
	}
}

func verdict(row observed.Row, snapshot observed.Snapshot) observed.Verdict {
	anyRecord := func(is func(k8s.Record) bool) bool { return slices.ContainsFunc(row.Records, is) }
	switch {
	case row.Member == nil:
		return observed.VerdictLeftover
	case len(row.Conflicts) > 0:
		return observed.VerdictConflicting
	case anyRecord(asksToLeave),
		snapshot.Claim.Hold != nil && snapshot.Claim.Hold.Subject.MemberID == row.Member.ID:
		return observed.VerdictLeaving
	case row.Member.Name == "":
		return observed.VerdictUnstarted
	case row.Condition.Health == raft.Dead:
		return observed.VerdictDown
	case row.Member.Learner:
		return observed.VerdictLearner
	case anyRecord(saysLeft):
		return observed.VerdictSaysLeft
	case len(row.Records) == 0 && snapshot.RecordsKept:
		return observed.VerdictNoRecord
	case anyRecord(isBlank):
		return observed.VerdictBlankRecord
	case row.Condition.Health == raft.Unknown:
		return observed.VerdictUnknown
	}
	return observed.VerdictHealthy
}

func saysLeft(record k8s.Record) bool { return record.Joined == "False" }

func isBlank(record k8s.Record) bool { return record.MemberID == 0 && record.PeerAddress == "" }

func recordConflicts(row observed.Row) (found []observed.Conflict) {
	for _, record := range row.Records {
		if record.PeerAddress != "" && !row.Member.PeerAddresses().Has(record.PeerAddress) {
			found = append(found, observed.Conflict{
				Kind: observed.RecordHasOtherAddress, With: record.String(), Value: record.PeerAddress,
			})
		}
	}
	return found
}

func (t table) nameConflicts(row *observed.Row, names map[*observed.Row]netname.Names) (found []observed.Conflict) {
	for _, other := range t {
		shared := lists.Filter(names[row], func(name string) bool { return slices.Contains(names[other], name) })
		if other != row && len(shared) > 0 {
			found = append(found, observed.Conflict{Kind: observed.NameIsShared, With: other.String(), Value: shared.String()})
		}
	}
	return found
}

func hostConflicts(row observed.Row, hosts []hostinfo.Host, etcd observed.Etcd) (found []observed.Conflict) {
	if row.Host != nil && quorum.Displaced(*row.Host, *row.Member) {
		found = append(found, observed.Conflict{Kind: observed.HostLacksPeerAddress, With: row.Host.String()})
	}
	for _, host := range hosts {
		holdsData := host.Reached() && !etcd.IsForeign(host) && etcd.IdentityOf(host).MemberID == row.Member.ID
		if holdsData && !isHostOf(row, host) {
			found = append(found, observed.Conflict{Kind: observed.HostHasCopy, With: host.String()})
		}
	}
	return found
}

// nodeConflicts finds the Nodes of other names that claim a member's peer address. A Node that is
// down may only have had the address before, and the member's own Node outweighs the others.
func nodeConflicts(row observed.Row, nodes []k8s.Node) (found []observed.Conflict) {
	peers := row.Member.PeerAddresses()
	if row.Node != nil && peers.Meets(row.Node.InternalIPs) {
		return nil
	}
	for _, node := range sortedBy(nodes, func(node k8s.Node) string { return node.Name }) {
		down := node.Ready == "False" || node.Ready == "Unknown"
		if !down && peers.Meets(node.InternalIPs) && !row.Names().Has(node.Name) {
			found = append(found, observed.Conflict{Kind: observed.NodeHasPeerAddress, With: node.String()})
		}
	}
	return found
}

func nodeNameNotes(host *hostinfo.Host) []observed.Note {
	if host == nil || host.NodeName == "" || netname.NamesOf(host.Hostname).Has(host.NodeName) {
		return nil
	}
	return []observed.Note{{
		Kind: observed.NodeNamedOtherwise, NodeName: host.NodeName, Hostname: host.Hostname, Cause: host.NodeNameCause,
	}}
}
