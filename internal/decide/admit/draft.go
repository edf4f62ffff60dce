package admit

import (
	"cmp"
	"net"
	"net/url"
	"slices"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Draft is the plan of a join before the newcomer has been inspected.
type Draft struct {
	Case
	Plan op.Plan
	// Old is the plan of the removal, in a replacement.
	Old *op.Plan
	// etcd is the cluster as the newcomer will find it.
	etcd         observed.Etcd
	removesFirst bool
}

// Begin drafts the join. A healthy controller goes only once its successor serves. Any other goes first: etcd takes
// no new member while a voter is down. So does one whose own machine joins again.
func (c Case) Begin(old *op.Plan) (Draft, *reason.Reason) {
	d := Draft{Case: c, Old: old, etcd: c.Snapshot.Etcd}
	held := c.Snapshot.Claim
	if old != nil {
		if old.Goal == op.RemoveWorker {
			return d, reason.Of(reason.WorkerReplaced{Subject: old.Subject, Request: c.Request})
		}
		healthy := old.Goal == op.RemoveMember && old.Health == raft.Healthy
		d.removesFirst = c.resumed == nil && (c.Request.InPlace() || !healthy)
		held.Hold = nil // the removal's plan has judged the claim
	}
	if d.removesFirst {
		d.etcd = quorum.Without(d.etcd, old.Subject.MemberID)
	}
	before := quorum.Tolerance(d.etcd, 0)
	d.Plan = op.Plan{
		Cluster: c.Facts.Cluster, Selector: c.Facts.Selector, Goal: op.AddMember, Subject: c.subject(),
		Voting: op.Voting{Membership: d.etcd.Membership, Authority: d.etcd.Authority, Before: before, After: before},
		Join:   &joining.Newcomer{Host: c.Host},
	}
	for _, row := range d.memberRows() {
		if row.Host != nil {
			d.Plan.Others = append(d.Plan.Others, *row.Host)
		}
	}
	for _, host := range c.Snapshot.Hosts(c.Facts) {
		if host.ServesAPI && !d.etcd.IsForeign(host) {
			d.Plan.Others = append(d.Plan.Others, host)
		}
	}

	if member, found := d.ownMember(); found {
		return d, d.settleAsMember(member)
	}
	if why := cmp.Or(claim.VacantForJoin(held, d.Plan.Subject, d.etcd.Membership), Joinable(d.etcd, d.job())); why != nil {
		return d, why
	}
	d.Plan.After = quorum.WithVoter(before)
	d.Plan.Join.Like = d.like()
	return d, nil
}

func (d Draft) job() op.Job { return op.Job{Request: d.Request, Plan: d.Plan} }

// memberRows returns the rows of the members that the newcomer will find.
func (d Draft) memberRows() []observed.Row {
	rows := identify.Join(d.Snapshot.Hosts(d.Facts), d.Snapshot)
	return lists.Filter(rows, func(row observed.Row) bool { return d.etcd.Has(row.MemberID()) })
}

// ownMember returns the member that has the newcomer's data, or else its address.
func (d Draft) ownMember() (raft.Member, bool) {
	if d.isMember() {
		return d.etcd.Member(d.etcd.IdentityOf(d.Host).MemberID)
	}
	for _, member := range d.etcd.Members {
		if member.PeerAddresses().Meets(d.Host.Addresses) {
			return member, true
		}
	}
	return raft.Member{}, false
}

// settleAsMember leaves nothing to do for a newcomer that is a healthy voter, and refuses any other member.
func (d *Draft) settleAsMember(member raft.Member) *reason.Reason {
	facts := reason.NewcomerIsMember{
		Host:            d.Host.String(),
		MemberCondition: reason.MemberCondition{Member: member, Condition: d.etcd.Condition(member.ID)},
		Instead:         op.Request{Host: d.Host.Listing.Address, New: d.Host.Listing.Address, MemberID: member.ID},
	}
	switch removes := d.Old != nil && d.Old.Goal == op.RemoveMember; {
	case !d.isMember() || !Votes(d.etcd, member), removes && d.Old.Subject.MemberID == member.ID:
		return reason.Of(facts)
	case removes && d.Old.After.Voters%2 == 0:
		// A replacement that stopped after its join leaves one voter too many. This is more likely a slip of the hand.
		facts.Old, facts.Instead = &d.Old.Subject, op.Request{Host: d.Request.Host, MemberID: d.Old.Subject.MemberID}
		return reason.Of(facts)
	}
	d.Plan.Idle, d.Plan.Subject.MemberID = true, member.ID
	d.Plan.Join.Present, d.Plan.Join.PeerURL, d.Plan.Join.Like = true, member.PeerURLs[0], d.Host
	d.Plan.Membership = quorum.Without(d.etcd, member.ID).Membership
	d.Plan.Others = lists.Filter(d.Plan.Others, func(host hostinfo.Host) bool { return !host.SameMachine(d.Host) })
	d.Plan.Remarks = []op.Remark{reason.NewcomerVotes{Host: d.Host.String(), Member: member}}
	return nil
}

// Votes reports whether a member is a healthy voter. A store that assigns the votes itself may keep it standing by.
func Votes(etcd observed.Etcd, member raft.Member) bool {
	return etcd.Condition(member.ID).Health == raft.Healthy && (!member.Learner || etcd.SelfBalancing)
}

// Joinable refuses unless each member of the job's plan is a healthy voter. etcd adds no member while a voter is
// down, and has room for one learner.
func Joinable(etcd observed.Etcd, job op.Job) *reason.Reason {
	facts := reason.JoinNeedsHealthyMembers{Subject: job.Plan.Subject, New: job.Request.New}
	for _, member := range job.Plan.Membership.Members {
		if !Votes(etcd, member) {
			facts.Members = append(facts.Members, reason.MemberCondition{Member: member, Condition: etcd.Condition(member.ID)})
		}
	}
	if len(facts.Members) > 0 {
		return reason.Of(facts)
	}
	return nil
}

// like chooses the controller to copy. It prefers one that is not sick, then one of the same role, then the old one,
// and then the one whose login reaches the newcomer.
func (d Draft) like() hostinfo.Host {
	kubelet, known := d.role()
	otherRole := func(host hostinfo.Host) bool { return known && kubelet != (host.NodeName != "") }
	isOld := func(host hostinfo.Host) bool { return d.Old != nil && d.Old.Host != nil && d.Old.Host.Key == host.Key }
	isSibling := func(host hostinfo.Host) bool { return host.Key == d.Host.Listing.Sibling }
	members := lists.Filter(d.Plan.Others, func(host hostinfo.Host) bool {
		return d.etcd.Has(d.etcd.IdentityOf(host).MemberID)
	})
	return slices.MinFunc(members, func(a, b hostinfo.Host) int {
		return cmp.Or(
			lists.FalseFirst(a.Sick(), b.Sick()), lists.FalseFirst(otherRole(a), otherRole(b)),
			lists.FalseFirst(isOld(b), isOld(a)), lists.FalseFirst(isSibling(b), isSibling(a)),
		)
	})
}

// role says whether the newcomer is to run a kubelet, if the inventory or the old controller tells.
func (d Draft) role() (kubelet, known bool) {
	switch {
	case d.Host.Listing.Role != "":
		return d.Host.Listing.Role != hostinfo.ControllerAlone, true
	case d.Old != nil && d.Old.Goal == op.RemoveMember:
		return d.Old.Node != nil, true
	}
	return false, false
}

// LikeNode returns the name of the Node whose labels and taints the newcomer gets, if there is one.
func (d Draft) LikeNode() string {
	if d.Old != nil && d.Old.Node != nil {
		return d.Old.Node.Name
	}
	return d.Plan.Join.Like.NodeName
}

// Routes returns the connections that the newcomer must be able to make.
func (d Draft) Routes() (routes []joining.Route) {
	for _, member := range d.etcd.Members {
		if peer, err := url.Parse(member.PeerURLs[0]); err == nil {
			routes = append(routes, joining.Route{From: d.Host, To: peer.Host})
		}
	}
	if like := d.Plan.Join.Like; like.APIAddress != "" && !netname.IsLoopback(like.APIAddress) {
		if server, err := url.Parse(like.KubeletServer); err == nil &&
			like.APIAddress == netname.URLHost(like.KubeletServer) {
			routes = append(routes, joining.Route{From: d.Host,
				To: net.JoinHostPort(like.APIAddress, cmp.Or(server.Port(), "443"))})
		}
	}
	return routes
}

// RoutesBack returns the connections that the members must be able to make to the newcomer.
func (d Draft) RoutesBack(own joining.System) (routes []joining.Route) {
	if peer, err := url.Parse(d.peerURL(own)); err == nil && peer.Host != "" {
		for _, host := range d.Plan.Others {
			routes = append(routes, joining.Route{From: host, To: peer.Host, MayRefuse: true})
		}
	}
	return routes
}

// LikePeer returns the peer URL of the controller that the newcomer is to be like.
func (d Draft) LikePeer() string {
	member, _ := d.etcd.Member(d.etcd.IdentityOf(d.Plan.Join.Like).MemberID)
	return append(member.PeerURLs, "")[0]
}

// peerURL returns the URL of the newcomer's member, or nothing if it has no address for one.
func (d Draft) peerURL(own joining.System) string {
	address := cmp.Or(d.Host.Listing.PrivateAddress, own.Source)
	peer, err := url.Parse(d.LikePeer())
	if err != nil || !ownAddresses(d.Host).Has(address) {
		return ""
	}
	peer.Host = net.JoinHostPort(netname.Canonical(address), peer.Port())
	return peer.String()
}
