package identify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// evidence says how the request was tied to its target.
func (q inquiry) evidence(t target) []string {
	var lines []string
	if q.Request.MemberID != 0 {
		lines = append(lines, "the request pins member "+q.Request.MemberID.String())
	}
	if t.named != nil {
		lines = append(lines, q.describeHost(*t.named))
	}
	switch {
	case t.goal == op.RemoveMember:
		if t.row.HostKey == observed.ByPeerAddress {
			lines = append(lines, fmt.Sprintf("the host is configured with the peer address %s, which is this member's alone", t.host.PeerAddress))
		}
		if t.host == nil && q.Request.MemberID == 0 {
			lines = append(lines, fmt.Sprintf("the address %s is this member's alone", t.row.Member.PeerAddresses()))
		}
		return append(lines, q.describeRows(t.row)...)
	case t.goal == op.RemoveWorker:
		return append(lines, fmt.Sprintf("%s is a worker's, and no member has its name or address", t.row.Node.Object))
	case !q.etcd.Quorum:
		return append(lines, fmt.Sprintf("the member list of cluster %s, which may be stale, has no member for it", q.etcd.ClusterID))
	case t.id != 0:
		return append(lines, fmt.Sprintf("a quorum read of cluster %s lacks member %s", q.etcd.ClusterID, t.id))
	}
	return append(lines, fmt.Sprintf("no member of cluster %s can be this host's", q.etcd.ClusterID))
}

// describeHost says what was collected from a host.
func (q inquiry) describeHost(host hostinfo.Host) string {
	if !host.Reached() {
		return host.Problem
	}
	identity, store := q.etcd.IdentityOf(host), q.etcd.Store()
	_, running := q.etcd.Identities[host.Key]
	switch {
	case host.Storage != "":
		return fmt.Sprintf("host %s: its data store is %s", host, host.Storage)
	case running:
		return fmt.Sprintf("host %s: its %s reports member %s of cluster %s", host, store, identity.MemberID, identity.ClusterID)
	case identity.MemberID != 0 && q.etcd.SelfBalancing:
		return fmt.Sprintf("host %s: its info.yaml records member %s of cluster %s", host, identity.MemberID, identity.ClusterID)
	case identity.MemberID != 0:
		return fmt.Sprintf("host %s: its write-ahead log records member %s of cluster %s", host, identity.MemberID, identity.ClusterID)
	case host.Worker:
		return fmt.Sprintf("host %s: it is installed as a worker, and has no %s data", host, store)
	case host.Service == nil:
		return fmt.Sprintf("host %s: no service is installed, and there is no %s data", host, store)
	}
	return fmt.Sprintf("host %s: service %s is installed, and there is no %s data in %s", host, host.Service.Name, store, host.DataDir)
}

// describeRows says what each source holds on each row.
func (q inquiry) describeRows(rows ...observed.Row) []string {
	var lines []string
	for _, row := range rows {
		if row.Member != nil {
			line := fmt.Sprintf("%s lists %s: %s", q.etcd.Store(), row, row.Condition.Health)
			if row.Condition.Reason != "" {
				line += " (" + row.Condition.Reason + ")"
			}
			lines = append(lines, line)
		}
		for _, record := range row.Records {
			lines = append(lines, fmt.Sprintf("%s has member %s and address %s; %s",
				record.Object, cmp.Or(record.MemberName, "ID "+cmp.Or(record.MemberID.String(), "none")), cmp.Or(record.PeerAddress, "none"), joinedBy(row, row.RecordKey)))
		}
		if node := row.Node; node != nil {
			lines = append(lines, fmt.Sprintf("%s has address %s; %s", node.Object, cmp.Or(node.InternalIPs.String(), "none"), joinedBy(row, row.NodeKey)))
		}
		if len(row.Conflicts) > 0 {
			lines = append(lines, row.String()+": "+strings.Join(row.Conflicts, "; "))
		}
		lines = append(lines, row.Notes...)
	}
	return lines
}

func joinedBy(row observed.Row, key observed.Key) string {
	if row.Member == nil {
		return "it belongs to no member"
	}
	return "joined by " + string(key)
}

func (q inquiry) unreachedHosts() []string {
	var lines []string
	for _, host := range filter(q.hosts, func(host hostinfo.Host) bool { return !host.Reached() && !host.Listing.Worker }) {
		lines = append(lines, host.Problem)
	}
	return lines
}

func either(rows []observed.Row) string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.String()
	}
	return strings.Join(names, " or ")
}
