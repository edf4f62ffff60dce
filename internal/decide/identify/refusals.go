package identify

import (
	"cmp"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

func (q inquiry) unknownHost() *reason.Reason {
	return reason.Of(reason.NameUnknown{
		Name: q.Request.Host, Known: q.knownNames(), Observations: q.andUnreached(q.aboutRows()),
	})
}

func (q inquiry) neverSeen() *reason.Reason {
	return reason.Of(reason.MemberIDUnknown{MemberID: q.Request.MemberID, Observations: q.aboutRows(q.members()...)})
}

func (q inquiry) unconfirmedMove(row observed.Row) *reason.Reason {
	return reason.Of(reason.MoveUnconfirmed{
		Host: reason.LabelOf(*row.Host), Member: *row.Member, Observations: q.andUnreached(q.about(*row.Host)),
	})
}

func (q inquiry) foreign(host hostinfo.Host) *reason.Reason {
	likely := lists.Filter(q.likelyRows(host), lacksHost)
	return reason.Of(reason.HostOfOtherCluster{
		Host:         reason.LabelOf(host),
		Why:          q.etcd.Foreign[host.Key],
		Choices:      q.choices(likely...),
		Observations: q.about(host, likely...),
	})
}

// unproved refuses a host that resembles members, and has nothing to prove that it is one of them.
func (q inquiry) unproved(host hostinfo.Host, likely []observed.Row) *reason.Reason {
	label, member := reason.LabelOf(host), *likely[0].Member
	choices, seen := q.choices(lists.Filter(likely, lacksHost)...), q.about(host, likely...)
	switch {
	case len(likely) > 1 || likely[0].Host != nil:
		return reason.Of(reason.ResemblesOtherMember{Host: label, Member: member, Choices: choices, Observations: seen})
	case quorum.Displaced(host, member) && !host.Listing.Addresses().Meets(member.PeerAddresses()):
		return reason.Of(reason.MovedWithoutData{
			Hostname:     host.Hostname,
			Address:      cmp.Or(host.Listing.PrivateAddress, host.Listing.Address),
			Member:       member,
			Choices:      choices,
			Observations: seen,
		})
	}
	return reason.Of(reason.IdentityUnproved{Host: label, Member: member, Choices: choices, Observations: seen})
}

// noMatch refuses a host, or without one the request's name, that may yet be one of the open members.
func (q inquiry) noMatch(host *hostinfo.Host, open []observed.Row) *reason.Reason {
	facts := reason.NoMemberMatches{
		Name: q.Request.Host, Choices: q.deadChoices(open), Observations: q.andUnreached(q.aboutRows(open...)),
	}
	if host != nil {
		facts.Host = new(reason.LabelOf(*host))
	}
	return reason.Of(facts)
}

// unreachedAndUnmatched refuses a host that neither answers nor resembles any member.
func (q inquiry) unreachedAndUnmatched(host hostinfo.Host, open []observed.Row) *reason.Reason {
	return reason.Of(reason.UnreachedHostMayBeMember{
		Host: q.seen(host), Choices: q.deadChoices(open), Observations: q.aboutRows(open...),
	})
}

// unreachable refuses a member whose host cannot be asked. The host is nil if the inventory lacks it.
func (q inquiry) unreachable(host *hostinfo.Host, row observed.Row) *reason.Reason {
	if q.Request.Gone && row.Host == nil && row.Condition.Alive {
		return q.alive(row)
	}
	if q.Request.Gone && row.Host == nil && showsLife(host) {
		return q.notGone(*host)
	}
	facts := reason.MemberHostUnreached{
		Member: *row.Member, Alive: row.Condition.Alive, Observations: q.andUnreached(q.aboutRows(row)),
	}
	if host != nil && !host.Reached() {
		facts.Entry = new(q.seen(*host))
	}
	if row.Host == nil {
		facts.OnlyByName = q.Request.Gone
		if host == nil || host.Answer == "" || keyShowsSuccessor(host, row) {
			facts.Choices = q.choices(row)
		}
	} else {
		facts.Elsewhere = new(q.seen(*row.Host))
		facts.Choices = q.choices(append(q.unrelatedLeftovers(row, row.Addresses()...), row)...)
	}
	return reason.Of(facts)
}

func (q inquiry) hostAnswers(host hostinfo.Host, row observed.Row) *reason.Reason {
	return reason.Of(reason.MemberHostAnswers{
		Host: reason.LabelOf(host), Member: *row.Member, Request: q.pinned(row), Observations: q.about(host),
	})
}

func (q inquiry) alive(row observed.Row) *reason.Reason {
	return reason.Of(reason.MemberAlive{Member: *row.Member, Observations: q.andUnreached(q.aboutRows(row))})
}

func (q inquiry) floating(host hostinfo.Host, row observed.Row) *reason.Reason {
	return reason.Of(reason.OnlyFloatingAddress{
		Host: reason.LabelOf(host), Member: *row.Member, Observations: q.about(host),
	})
}

func (q inquiry) unsupported(host hostinfo.Host) *reason.Reason {
	label, seen := reason.LabelOf(host), q.about(host)
	if host.Unsupported != "" {
		return reason.Of(reason.InstallationUnsupported{Host: label, Why: host.Unsupported, Observations: seen})
	}
	return reason.Of(reason.StorageUnsupported{Host: label, Storage: host.Storage, Observations: seen})
}

func (q inquiry) notInInventory(row observed.Row) reason.MemberNotInInventory {
	facts := reason.MemberNotInInventory{Member: *row.Member, Reached: row.Host != nil, Observations: q.aboutRows(row)}
	facts.Installer = q.Facts.Installer.Name
	for _, host := range q.hosts {
		if !host.Listed() && !host.Reached() && row.Addresses().Has(host.Listing.Address) {
			facts.Tried = append(facts.Tried, reason.BorrowedLogin{From: host.Listing.Sibling, Problem: host.Problem})
		}
	}
	return facts
}
