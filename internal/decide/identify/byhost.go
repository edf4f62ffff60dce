package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// byHost resolves a host that answered.
func (q inquiry) byHost(host hostinfo.Host) (target, *reason.Reason) {
	if host.Storage != "" {
		return target{}, q.unsupported(host)
	}
	if q.etcd.IsForeign(host) {
		return target{}, q.foreign(host)
	}
	id := q.ownID(host)
	row, isMember := q.rowOf(id)
	tied := lists.Filter(q.rows, func(row observed.Row) bool { return isHostOf(row, host) })
	if id == 0 && len(tied) == 1 {
		row, isMember = tied[0], true
	}
	if refusal := q.crossCheck(host, row); refusal != nil {
		return target{}, refusal
	}
	switch {
	case isMember:
		return q.member(row, &host)
	case id != 0:
		return q.formerMember(id, &host), nil
	}

	if likely := q.likelyRows(host); len(likely) > 0 {
		return target{}, q.unproved(host, likely)
	}
	if open := q.unaccounted(&host); len(open) > 0 && !q.plainWorker(&host) {
		return target{}, q.noMatch(&host, open)
	}
	return q.nonMember(&host), nil
}

// crossCheck makes sure that the machine which answered is the one that the request names.
// Addresses get reused, and inventories go stale.
func (q inquiry) crossCheck(host hostinfo.Host, row observed.Row) *reason.Reason {
	name, listed := q.Request.Host, host.Listing.Hostname
	hasData := row.Member != nil || q.ownID(host) != 0
	if !hasData && host.Service == nil {
		return nil // a blank host is never touched
	}
	row.Host = &host
	goesBy := provenNames(row)
	if !answersTo(row, name) {
		return q.otherMachine(host, name, row)
	}
	others := func(name string) []observed.Row {
		members := lists.Filter(q.rowsNamed(name), func(other observed.Row) bool {
			isOther := other.Member != nil && other.MemberID() != row.MemberID()
			return isOther && (other.Host == nil || answersTo(other, name))
		})
		return append(members, q.unrelatedLeftovers(row, name)...)
	}
	if !goesBy.Has(name) && !goesBy.Has(listed) && len(others(listed)) > 0 {
		return q.otherMachine(host, listed, row)
	}
	if rivals := others(name); len(rivals) > 0 && hasData {
		if row.Member == nil {
			return q.formerAndRivals(host, rivals)
		}
		return q.manyRows(append(rivals, row))
	}
	aliases := lists.Filter(q.hosts, func(other hostinfo.Host) bool {
		return other.Key != host.Key && other.Listed() && host.Listed() && host.SameMachine(other)
	})
	if len(aliases) > 0 && row.Member != nil {
		return q.aliases(host, aliases[0], row)
	}
	return nil
}

// answersTo reports whether a row's host or member has the name or address. Its objects do not
// count, since a namesake may have written them last.
func answersTo(row observed.Row, name string) bool {
	own := provenNames(row).With(row.Host.Listing.Addresses()...).With(row.Host.Addresses...).With(row.Host.Key)
	return own.Has(name) || row.Member != nil && row.Member.PeerAddresses().Has(name)
}

// byListing resolves a host that did not answer, and that only the inventory knows.
func (q inquiry) byListing(host hostinfo.Host) (target, *reason.Reason) {
	likely := q.likelyRows(host)
	atAddress := lists.Filter(likely, func(row observed.Row) bool {
		return row.Member.PeerAddresses().Meets(host.Listing.Addresses())
	})
	switch {
	case len(likely) > 1:
		return target{}, q.manyRows(likely)
	case len(atAddress) == 1:
		return q.byListedAddress(host, atAddress[0])
	case len(likely) == 1:
		return target{}, q.unreachable(&host, likely[0])
	}
	recorded := slices.ContainsFunc(q.rowsNamed(host.Listing.Addresses()...), func(row observed.Row) bool {
		return recordedID(row) != 0
	})
	if open := q.unaccounted(&host); len(open) > 0 && !recorded && !q.plainWorker(&host) {
		return target{}, q.unreachedAndUnmatched(host, open)
	}
	return q.nonMember(&host), nil
}

// byListedAddress resolves a host that did not answer, and is listed at the row's peer address.
func (q inquiry) byListedAddress(host hostinfo.Host, row observed.Row) (target, *reason.Reason) {
	name, listed := q.Request.Host, host.Listing.Hostname
	if row.Host != nil {
		// The member answers elsewhere. It is the same host only if it says so itself.
		if !row.Host.Names().With(row.Host.Addresses...).Has(name) {
			return target{}, q.unreachable(&host, row)
		}
		return q.byHost(*row.Host)
	}
	if listed != "" && row.Member.Name != "" && !row.Names().Has(listed) {
		return target{}, q.otherMachine(host, listed, row)
	}
	if !provenNames(row).Has(name) {
		leftovers := q.unrelatedLeftovers(row, host.Listing.Addresses().With(name, listed)...)
		if len(leftovers) > 0 {
			return target{}, q.manyRows(append(leftovers, row))
		}
	}
	return q.member(row, &host)
}
