package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (q inquiry) manyHosts(hosts []hostinfo.Host) *reason.Reason {
	refusal := op.Refuse(codes.Ambiguous, "%s names %d hosts of cluster %s", q.Request.Host, len(hosts), q.Facts.Cluster)
	var rows []observed.Row
	for _, host := range inOrder(hosts) {
		refusal = refusal.Because(q.describeHost(host))
	}
	for _, row := range q.rows {
		if slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return row.Member != nil && q.ownID(host) == row.MemberID() }) ||
			row.Member != nil && row.Names().Has(q.Request.Host) {
			rows = append(rows, row)
		}
	}
	next := "Name the host by its address."
	if len(rows) > 0 {
		next = q.choices("Name the host by its address, or pin the member that you mean", rows)
	}
	for _, host := range hosts {
		if id := q.ownID(host); id != 0 && !q.etcd.Has(id) {
			next += "\n" + q.retire(host)
		}
	}
	return refusal.Then("%s", next)
}

func (q inquiry) manyRows(rows []observed.Row) *reason.Reason {
	return op.Refuse(codes.Ambiguous, "%s can mean %s", q.Request.Host, either(rows)).
		Because(q.describeRows(rows...)...).
		Then("%s", q.choices("Check which one you mean", rows))
}

// formerAndRivals refuses a removed member's host whose name or address something else has too.
func (q inquiry) formerAndRivals(host hostinfo.Host, rivals []observed.Row) *reason.Reason {
	return op.Refuse(codes.Ambiguous, "%s can mean host %s, whose member has left, or %s", q.Request.Host, host, either(rivals)).
		Because(q.describeHost(host)).Because(q.describeRows(rivals...)...).
		Then("%s\n%s", q.choices("Check which one you mean", rivals), q.retire(host))
}

// contradiction refuses a name and a member ID that do not go together. The pinned row is empty if
// that member has left. It suggests no removal, since either half may be the slip.
func (q inquiry) contradiction(meant []observed.Row, pinned observed.Row) *reason.Reason {
	is, id := "another host", "a member that has left"
	if len(meant) > 0 {
		is = either(meant)
	}
	if pinned.Member != nil {
		id = pinned.String()
	}
	return op.Refuse(codes.Ambiguous, "the name and the ID disagree: %s is %s, and %s is %s", q.Request.Host, is, q.Request.MemberID, id).
		Because(q.describeRows(append(meant, pinned)...)...).
		Then("Look both up, and correct the one that is wrong:\n%s", q.membersCommand())
}

// otherMachine refuses a host whose address has gone to something other than what is meant.
func (q inquiry) otherMachine(host hostinfo.Host, meant string, row observed.Row) *reason.Reason {
	is := "host " + host.Hostname
	if row.Member != nil {
		is = row.String()
	}
	for _, record := range row.Records {
		if record.Annotations != "" && record.Name == netname.Canonical(meant) && !Lists(host, meant) {
			return op.Refuse(codes.Ambiguous, "%s is from an earlier name of %s, and deleting it would remove that member", record.Object, is).
				Because(q.describeHost(host)).
				Then("To remove the member, name its host as it names itself. To delete only that Node, first take off its etcd label:\n"+
					"kubectl label node %s node-role.kubernetes.io/etcd-", record.Name)
		}
	}
	// The newcomer is the one thing that must not be suggested.
	others := filter(q.rowsNamed(meant), func(other observed.Row) bool { return other.Member == nil || other.MemberID() != row.MemberID() })
	if !Lists(host, meant) && row.Addresses().Has(meant) {
		return op.Refuse(codes.Ambiguous, "%s is not an address of %s, though an object of its name has it", meant, is).
			Because(q.describeHost(host)).Because(q.describeRows(append(others, row)...)...).
			Then("Name the host as it names itself. To compare the sources:\n%s", q.membersCommand())
	}
	return op.Refuse(codes.Ambiguous, "%s should be at %s, but that address belongs to %s", meant, host.Listing.Address, is).
		Because(q.describeHost(host)).Because(q.describeRows(others...)...).
		Then("%s", q.choices("Correct that entry of the inventory first", others))
}

func (q inquiry) aliases(host, other hostinfo.Host, row observed.Row) *reason.Reason {
	return op.Refuse(codes.Ambiguous, "the inventory's %s and %s are one machine, %s", host.Key, other.Key, host.Hostname).
		Because(q.describeRows(row)...).
		Then("Correct the entry that is wrong, then run the same command again.")
}

func (q inquiry) copyOfMember(host hostinfo.Host, row observed.Row) *reason.Reason {
	return op.Refuse(codes.Ambiguous, "host %s holds the data of %s, and so does another host", host, row).
		Because(q.describeHost(host)).Because(q.describeRows(row)...).
		Then("Power off the copy and drop it from the inventory. unseat never stops or wipes a copy.")
}
