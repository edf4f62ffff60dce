// Package admit decides whether a host can become a controller, what it is to be like, and in which order a
// replacement goes. It does no I/O and reads no clock.
//
// A plan is made in stages, with reads in between: [Find] ties the request to a host, [Case.Begin] chooses the
// controller to copy, and [Draft.Complete] judges what an inspection of both has shown.
package admit

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Case is a request to join a host, held against all that is known.
type Case struct {
	// Findings lack an unfinished join of the same host, with its member and its hold on the claim.
	observed.Findings
	// Host is the newcomer. If it is not listed and may not be tried, it has no key.
	Host hostinfo.Host
	// resumed is the hold of that unfinished join.
	resumed *claims.Hold
}

// Named returns the hosts that a newcomer's name leads to: by the inventory, or else by their own word.
func Named(hosts []hostinfo.Host, name string) []hostinfo.Host {
	login, _ := parse.Newcomer(name)
	atPort := func(host hostinfo.Host) bool {
		server, _, _ := strings.Cut(host.Key, " ")
		return login.Port == 0 || strings.HasSuffix(server, ":"+strconv.Itoa(login.Port))
	}
	for _, leadsTo := range []func(hostinfo.Host) bool{
		func(host hostinfo.Host) bool { return identify.Lists(host, login.Address) && atPort(host) },
		func(host hostinfo.Host) bool { return host.Listing.Addresses().Has(login.Address) && atPort(host) },
		func(host hostinfo.Host) bool {
			return host.Names().With(ownAddresses(host)...).Has(login.Address) && login.Port == 0
		},
	} {
		if named := lists.Filter(hosts, leadsTo); len(named) > 0 {
			return named
		}
	}
	return nil
}

// Sibling returns the controller whose login reaches a newcomer that the inventory lacks: the old one, or else
// the first that answered.
func Sibling(hosts []hostinfo.Host, request op.Request) hostinfo.Host {
	controllers := lists.Filter(hosts, func(host hostinfo.Host) bool { return !host.Listing.Worker })
	return slices.Concat(Named(controllers, request.Host), lists.Filter(controllers, hostinfo.Host.Reached),
		[]hostinfo.Host{{}})[0]
}

// Find ties a request to its newcomer.
func Find(findings observed.Findings) (Case, *reason.Reason) {
	if why := identify.Usable(findings); why != nil {
		return Case{}, why
	}
	c, name := Case{Findings: findings}, findings.Request.New
	c.Host = hostinfo.Host{Listing: hostinfo.Listing{Address: name}, Problem: "it is not in the inventory"}
	named := Named(findings.Snapshot.Hosts(findings.Facts), name)
	if len(named) > 1 && len(lists.Filter(named, named[0].SameMachine)) < len(named) {
		facts := reason.NewcomerAmbiguous{Name: name}
		for _, host := range named {
			facts.Hosts = append(facts.Hosts, host.String())
		}
		return Case{}, reason.Of(facts)
	}
	if len(named) > 0 {
		c.Host = named[0]
	}

	if hold := c.Snapshot.Claim.Hold; claim.HeldForJoin(c.Snapshot.Claim, c.subject()) {
		c.resumed, c.Snapshot.Claim.Hold = hold, nil
		if hold.Join != nil {
			member, _ := Added(hold.Join.Newcomer, hold.Join.Before, c.Snapshot.Etcd.Membership)
			c.Snapshot.Etcd = quorum.Without(c.Snapshot.Etcd, member.ID)
		}
	}
	return c, nil
}

func (c Case) subject() claims.Subject {
	names := c.Host.Listing.Addresses() // blank hosts often share a host name
	return claims.Subject{Name: strings.TrimSpace(c.Request.New), Names: names, Change: claims.Join}
}

// Removal returns the findings from which to plan the removal of the old controller, if there is one to remove.
func (c Case) Removal() (findings observed.Findings, wanted bool, why *reason.Reason) {
	findings = c.Findings
	request, voters := &findings.Request, len(c.Snapshot.Etcd.Voters())
	switch {
	case !request.Replaces(), request.InPlace() && c.resumed != nil: // the host's old member has gone
		return findings, false, nil
	case request.InPlace():
		request.Reset = request.Reset || c.Host.Role() == hostinfo.RoleController
	case voters == 1 && c.namesMember():
		return findings, false, reason.Of(reason.LoneVoterReplaced{Request: *request})
	case voters == 2 && !c.isMember():
		request.AllowSingle = true // by then there will be three
	}
	return findings, true, nil
}

// namesMember reports whether the old controller is still a member.
func (c Case) namesMember() bool {
	match, why := identify.Locate(c.Findings)
	return why == nil && match.Row.Member != nil
}

func (c Case) isMember() bool {
	etcd := c.Snapshot.Etcd
	return !etcd.IsForeign(c.Host) && etcd.Has(etcd.IdentityOf(c.Host).MemberID)
}

// Added returns the newcomer's member if the membership has it by now, and each other change since before.
func Added(newcomer joining.Newcomer, before, now raft.Membership) (member raft.Member, changes []string) {
	i := slices.IndexFunc(now.Members, func(m raft.Member) bool { return !before.Has(m.ID) && newcomer.Has(m) })
	if i >= 0 {
		member, now.Members = now.Members[i], slices.Delete(slices.Clone(now.Members), i, i+1)
	}
	return member, before.Diff(now)
}

// ownAddresses returns the addresses of a host that do not move to another.
func ownAddresses(host hostinfo.Host) netname.Names {
	return lists.Filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })
}
