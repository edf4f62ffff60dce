package recovery

import (
	"cmp"
	"net"
	"net/url"
	"slices"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// remains is [quorum.Remains], where those are missing that the request must name.
func (c Case) remains(plan recovering.Plan) reason.Remains {
	remains := quorum.Remains(c.Findings)
	// A survivor that lags has never heard of a voter that joined later.
	for _, host := range c.hosts() {
		counted := slices.ContainsFunc(remains.Missing, func(voter reason.Missing) bool { return voter.Key == host.Key })
		if !host.Reached() && !counted {
			remains.Missing = append(remains.Missing, quorum.MissingHost(host, c.hosts()))
		}
	}
	remains.Missing = lists.Filter(remains.Missing, func(voter reason.Missing) bool { return !plan.Keeps(voter.Key) })
	return remains
}

// lost returns the hosts that the request gives up, if those are all that are missing and none can be running.
func (c Case) lost(remains reason.Remains) (lost []recovering.Lost, why *reason.Reason) {
	if why := checkNames(c.Request.Lost, remains, c.hosts()); why != nil {
		if unaccounted, is := why.Facts.(reason.VotersUnaccounted); is {
			unaccounted.FromBackup = c.Request.FromBackup
			why = reason.Of(unaccounted)
		}
		return nil, why
	}
	for _, voter := range remains.Missing {
		one := recovering.Lost{
			Name: voter.Host.Name, Address: voter.Host.Address, MemberID: voter.MemberID, Argument: voter.Argument,
			Peer: net.JoinHostPort(voter.Host.Address, usualPeerPort),
		}
		if member, known := c.Snapshot.Etcd.Member(voter.MemberID); known {
			one.Peer = listenerOf(member)
		}
		if hosts := withKey(voter.Key, c.hosts()); len(hosts) > 0 {
			one.Host = &hosts[0]
		}
		lost = append(lost, one)
	}
	slices.SortFunc(lost, func(a, b recovering.Lost) int { return cmp.Compare(a.Argument, b.Argument) })
	return lost, nil
}

// former returns those members of the backup that are neither survivors nor lost.
func (c Case) former(plan recovering.Plan) (former []recovering.Lost) {
	for _, member := range c.Backed.Members {
		peer := listenerOf(member)
		known := slices.ContainsFunc(plan.Lost, func(lost recovering.Lost) bool { return lost.Peer == peer }) ||
			slices.ContainsFunc(plan.Survivors, func(s recovering.Survivor) bool { return listenerOf(s.Member) == peer })
		if !known {
			former = append(former, recovering.Lost{Name: member.Name, Address: member.PeerAddresses()[0], Peer: peer})
		}
	}
	return former
}

// lostHost returns what the hosts alone tell of a name.
func (c Case) lostHost(name string) recovering.Lost {
	for _, host := range c.hosts() {
		if identify.Lists(host, name) || host.Listing.Address == name || host.Names().Has(name) {
			return recovering.Lost{Name: reason.LabelOf(host).Name, Address: host.Listing.Address, Argument: name, Host: &host}
		}
	}
	return recovering.Lost{Address: name, Argument: name}
}

func listenerOf(member raft.Member) string {
	peer, err := url.Parse(member.PeerURLs[0])
	if err != nil {
		return ""
	}
	return peer.Host
}
