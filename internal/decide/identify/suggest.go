package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// pinned returns the request that removes a row's member by name and ID. It calls the host gone if it must.
func (q inquiry) pinned(row observed.Row) op.Request {
	request := q.Request
	request.MemberID = row.MemberID()
	if !provenNames(row).Has(request.Host) {
		request.Host = cmp.Or(row.Member.Name, row.Member.PeerAddresses().String())
	}
	q.Request = request
	named := q.namedHosts()
	answers := len(named) == 1 && (named[0].Reached() || keyShowsSuccessor(&named[0], row))
	request.Gone = row.Host == nil && (!answers || row.Condition.Health != raft.Dead) && !anyShowsLife(named)
	request.Reset = request.Reset && row.Host != nil
	return request
}

// removal returns the request that removes another member than ours, with none of our consents.
func (q inquiry) removal(id raft.ID) op.Request {
	row, _ := q.rowOf(id)
	q.Request = op.Request{}
	return q.pinned(row)
}

// cleanUp returns the request that deletes a leftover row's objects.
func (q inquiry) cleanUp(row observed.Row) op.Request {
	answers := slices.ContainsFunc(q.hosts, func(host hostinfo.Host) bool {
		return host.Names().Meets(row.Names()) && !q.etcd.Has(q.ownID(host))
	})
	return op.Request{Host: row.Name(), MemberID: q.formerID(row), Gone: !answers && !anyShowsLife(q.hostsOf(row))}
}

// possibleOwners returns the members whose objects a leftover row may yet hold: if it names no former
// member, those that no host has proved to be its own.
func (q inquiry) possibleOwners(row observed.Row) []raft.Member {
	if q.formerID(row) != 0 {
		return nil
	}
	return membersOf(q.unaccounted(nil))
}

// choices offers a request for each of rows, except a member that is alive out of our reach.
func (q inquiry) choices(rows ...observed.Row) (choices []reason.Choice) {
	for _, row := range rows {
		if q.offline || row.Host == nil && row.Condition.Alive {
			continue
		}
		choice := reason.Choice{Row: withoutHosts(row)[0]}
		if row.Member != nil {
			choice.Request = q.pinned(row)
		} else if choice.MayBelongTo = q.possibleOwners(row); len(choice.MayBelongTo) == 0 {
			choice.Request = q.cleanUp(row)
		}
		choices = append(choices, choice)
	}
	return choices
}

// deadChoices is choices among members that nothing ties to the request. It offers only dead ones.
func (q inquiry) deadChoices(rows []observed.Row) []reason.Choice {
	return q.choices(lists.Filter(rows, func(row observed.Row) bool { return row.Condition.Health == raft.Dead })...)
}

// formerHost offers the request that stops the host of a member that has left.
func (q inquiry) formerHost(host hostinfo.Host) reason.FormerHost {
	stop := op.Request{Host: host.Listing.Address, MemberID: q.ownID(host), Reset: q.Request.Reset}
	return reason.FormerHost{Host: reason.LabelOf(host), Stop: stop}
}

// asked returns the request as the operator made it, for a refusal that suggests it again with a change.
func (q inquiry) asked() op.Request {
	request := q.Request
	request.Gone = request.Gone || q.batchGone
	return request
}

// goneIfNeeded calls the host gone in a request that is refused only for want of a host.
func (q inquiry) goneIfNeeded(request op.Request) op.Request {
	q.Request = request
	_, why := q.plan()
	wantsHost := why != nil && (why.Code == codes.HostUnreachable || why.Code == codes.AccessDenied)
	request.Gone = wantsHost && !q.etcd.Condition(request.MemberID).Alive && !anyShowsLife(q.namedHosts())
	return request
}
