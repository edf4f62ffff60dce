package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// pinned returns the command that removes a row's member by name and ID, with --gone if it needs that.
func (q inquiry) pinned(row observed.Row) string {
	request := q.Request
	request.MemberID = row.MemberID()
	if !provenNames(row).Has(request.Host) {
		request.Host = cmp.Or(row.Member.Name, row.Member.PeerAddresses().String())
	}
	q.Request = request
	answers := slices.ContainsFunc(q.namedHosts(), hostinfo.Host.Reached) && len(q.namedHosts()) == 1
	request.Gone = row.Host == nil && (!answers || row.Condition.Health != raft.Dead)
	request.Reset = request.Reset && row.Host != nil
	return request.Command(q.Facts.Selector)
}

// removal returns the command that removes another member than the request's, with none of its consents.
func (q inquiry) removal(id raft.ID) op.Request {
	row, _ := q.rowOf(id)
	return op.Request{MemberID: row.MemberID()}
}

// sweep returns the command that deletes a leftover row's objects.
func (q inquiry) sweep(row observed.Row) string {
	request := op.Request{Host: row.Name(), MemberID: cmp.Or(recordedID(row), q.formerID(row))}
	request.Gone = !slices.ContainsFunc(q.hosts, func(host hostinfo.Host) bool { return host.Names().Meets(row.Names()) && !q.etcd.Has(q.ownID(host)) })
	return request.Command(q.Facts.Selector)
}

// inDoubt reports whether a leftover row may yet be a member's: it names no former member, and
// some member has no host to speak for it.
func (q inquiry) inDoubt(row observed.Row) bool {
	return cmp.Or(recordedID(row), q.formerID(row)) == 0 && len(q.unaccounted(nil)) > 0
}

// choices offers a command for each of rows, except a member that lives out of our reach. Where
// there is a choice, or a live member is at stake, each command says what it would remove.
func (q inquiry) choices(lead string, rows []observed.Row) string {
	rows = filter(rows, func(row observed.Row) bool { return row.Host != nil || !row.Condition.Alive })
	if len(rows) == 0 || q.offline {
		return "Compare the sources, and correct the one that is out of date:\n" + q.membersCommand()
	}
	if len(rows) == 1 && rows[0].Member != nil && !rows[0].Condition.Alive {
		return lead + ":\n" + q.pinned(rows[0])
	}
	lines := []string{lead + "."}
	for _, row := range rows {
		switch {
		case row.Member != nil:
			lines = append(lines, fmt.Sprintf("To remove %s, %s:", row, health(row)), q.pinned(row))
		case q.inDoubt(row):
			lines = append(lines, fmt.Sprintf("To delete %s, first make the host of %s reachable.", row, either(q.unaccounted(nil))))
		default:
			lines = append(lines, fmt.Sprintf("To delete %s:", row), q.sweep(row))
		}
	}
	return strings.Join(lines, "\n")
}

func health(row observed.Row) string {
	if row.Condition.Health == raft.Unknown {
		return "whose health is unknown"
	}
	return "which is " + string(row.Condition.Health)
}

// guesses is choices among members that nothing ties to the request. It offers only dead ones.
func (q inquiry) guesses(remedy string, rows []observed.Row) string {
	dead := filter(rows, func(row observed.Row) bool { return row.Condition.Health == raft.Dead })
	if len(dead) == 0 {
		return remedy + ", then run the same command again."
	}
	return q.choices(remedy+". Or, if you mean a member that is dead for good", dead)
}

// retire offers the command that stops the host of a member that has left.
func (q inquiry) retire(host hostinfo.Host) string {
	request := op.Request{Host: host.Listing.Address, MemberID: q.ownID(host), Reset: q.Request.Reset}
	return fmt.Sprintf("To stop host %s, whose member has left:\n%s", host, request.Command(q.Facts.Selector))
}

func (q inquiry) membersCommand() string { return op.Command("members", "", q.Facts.Selector...) }
