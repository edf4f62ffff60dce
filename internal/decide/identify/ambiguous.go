package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

func (q inquiry) manyHosts(hosts []hostinfo.Host) *reason.Reason {
	members := lists.Filter(q.members(), func(row observed.Row) bool {
		isItsHost := func(host hostinfo.Host) bool { return q.ownID(host) == row.MemberID() }
		return slices.ContainsFunc(hosts, isItsHost) || row.Names().Has(q.Request.Host)
	})
	facts := reason.NameOfManyHosts{
		Name:         q.Request.Host,
		AnyMember:    len(members) > 0,
		Choices:      q.choices(members...),
		Observations: q.aboutHosts(inOrder(hosts)),
	}
	for _, host := range lists.Filter(hosts, q.memberHasLeft) {
		facts.Former = append(facts.Former, q.formerHost(host))
	}
	return reason.Of(facts)
}

func (q inquiry) manyRows(rows []observed.Row) *reason.Reason {
	return reason.Of(reason.NameOfManyRows{
		Name: q.Request.Host, Choices: q.choices(rows...), Observations: q.aboutRows(rows...),
	})
}

// formerAndRivals refuses a removed member's host whose name or address something else has too.
func (q inquiry) formerAndRivals(host hostinfo.Host, rivals []observed.Row) *reason.Reason {
	return reason.Of(reason.NameOfManyRows{
		Name:         q.Request.Host,
		Choices:      q.choices(rivals...),
		Former:       new(q.formerHost(host)),
		Observations: q.about(host, rivals...),
	})
}

// contradiction refuses a name and a member ID that do not go together. The pinned row is empty if
// that member has left. It suggests no removal, since either half may be the mistake.
func (q inquiry) contradiction(named []observed.Row, pinned observed.Row) *reason.Reason {
	return reason.Of(reason.NameContradictsID{
		Name:         q.Request.Host,
		MemberID:     q.Request.MemberID,
		Named:        membersOf(named),
		Pinned:       pinned.Member,
		Observations: q.aboutRows(lists.Filter(append(named, pinned), hasMember)...),
	})
}

// otherMachine refuses a host whose address has gone to something other than what is meant.
func (q inquiry) otherMachine(host hostinfo.Host, meant string, row observed.Row) *reason.Reason {
	owner, listed := reason.Occupant{Hostname: host.Hostname, Member: row.Member}, Lists(host, meant)
	for _, record := range row.Records {
		if record.Annotations != "" && record.Name == netname.Canonical(meant) && !listed {
			return reason.Of(reason.NodeOfEarlierName{Node: record.Object, Owner: owner, Observations: q.about(host)})
		}
	}
	// The newcomer is the one thing that must not be suggested.
	others := lists.Filter(q.rowsNamed(meant), func(other observed.Row) bool {
		return other.Member == nil || other.MemberID() != row.MemberID()
	})
	if !listed && row.Addresses().Has(meant) {
		return reason.Of(reason.AddressOnlyInObject{
			Address: meant, Owner: owner, Observations: q.about(host, append(others, row)...),
		})
	}
	return reason.Of(reason.AddressReused{
		Name:         meant,
		Address:      host.Listing.Address,
		Owner:        owner,
		Choices:      q.choices(others...),
		Observations: q.about(host, others...),
	})
}

func (q inquiry) aliases(host, other hostinfo.Host, row observed.Row) *reason.Reason {
	return reason.Of(reason.EntriesOfOneMachine{
		Keys: [2]string{host.Key, other.Key}, Hostname: host.Hostname, Observations: q.aboutRows(row),
	})
}

func (q inquiry) copyOfMember(host hostinfo.Host, row observed.Row) *reason.Reason {
	return reason.Of(reason.DataOnTwoHosts{
		Host: reason.LabelOf(host), Member: *row.Member, Observations: q.about(host, row),
	})
}
