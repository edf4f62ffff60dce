package recovery

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Needed refuses a recovery that no reading of data could justify.
func (c Case) Needed() *reason.Reason {
	etcd := c.Snapshot.Etcd
	if etcd.Quorum {
		return reason.Of(reason.QuorumNotLost{
			Store: etcd.Store(), ClusterID: etcd.ClusterID, FromBackup: c.Request.FromBackup != "",
		})
	}
	if etcd.Split && c.Request.FromBackup == "" {
		return identify.OneCluster(c.Findings)
	}
	return nil
}

// Plan returns the recovery, or why there must be none.
//
// The survivors become a cluster by themselves, so any majority that still runs somewhere would be a second one. That
// is why each voter must be either reached or named.
func (c Case) Plan(now time.Time) (op.Plan, *reason.Reason) {
	if why := cmp.Or(c.Needed(), c.checkBackup()); why != nil {
		return op.Plan{}, why
	}
	c.Snapshot.Etcd.Membership = c.membership()
	recovery := recovering.Plan{Backup: c.Backup, ClusterID: c.Snapshot.Etcd.ClusterID, Epoch: c.epoch(), At: now.UTC()}
	var why *reason.Reason
	if recovery.Survivors, why = c.survivors(); why != nil {
		return op.Plan{}, why
	}
	voters, usable := len(c.Snapshot.Etcd.Voters()), c.newestFirst(recovery.Hosts())
	remains := c.remains(recovery.Survivors)
	if c.Backup == nil && 2*len(usable) > voters && voters > 0 {
		return op.Plan{}, c.majorityRemains(remains)
	}
	if recovery.Lost, why = c.lost(remains); why != nil {
		return op.Plan{}, why
	}
	switch {
	case len(recovery.Survivors) == 0:
		return op.Plan{}, reason.Of(reason.NoVoterRemains{Store: c.Snapshot.Etcd.Store(), Remains: remains})
	case c.Backup != nil:
	case len(usable) == 0:
		return op.Plan{}, reason.Of(reason.NoUsableData{
			Survivors: recovery.Survivors, Backups: c.Snapshot.Backups, Again: c.Request,
		})
	default:
		recovery.Source = usable[0].Key
	}

	plan := c.draft(recovery)
	// Each committed entry is on a majority, so it is on a survivor unless the others are a majority by themselves.
	complete := c.Backup == nil && 2*len(usable) >= voters
	plan.Remarks = slices.Insert(plan.Remarks, 0, op.Remark(reason.WritesAtStake{Plan: recovery, Complete: complete}))
	return plan, nil
}

// Unfinished returns the plan that finishes an earlier recovery, if one has passed its point of no return and has yet
// to start a controller that answers.
func (c Case) Unfinished(now time.Time) (op.Plan, bool) {
	controllers := c.Controllers()
	for _, witness := range controllers {
		record := c.Seen[witness.Key].Record
		hosts := lists.Filter(controllers, func(host hostinfo.Host) bool { return c.Seen[host.Key].Record.SameRun(record) })
		open := slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return c.Seen[host.Key].Record.State.Open() })
		if !record.State.Committed() || !open {
			continue
		}
		recovery := recovering.Plan{Finishes: &record, ClusterID: c.Snapshot.Etcd.ClusterID, At: now.UTC()}
		for _, host := range hosts {
			recovery.Survivors = append(recovery.Survivors, recovering.Survivor{Host: host})
		}
		// The members have changed since the hosts were named, so only the inventory knows them now.
		for _, name := range c.Request.Lost {
			if lost := c.lostHost(name); !slices.ContainsFunc(hosts, lost.Is) {
				recovery.Lost = append(recovery.Lost, lost)
			}
		}
		return c.draft(recovery), true
	}
	return op.Plan{}, false
}

func (c Case) draft(recovery recovering.Plan) op.Plan {
	etcd, voters := c.Snapshot.Etcd, len(recovery.Peers())
	plan := op.Plan{
		Cluster: c.Facts.Cluster, Selector: c.Facts.Selector, Goal: op.RecoverQuorum, Subject: c.Request.Subject(),
		Recovery: &recovery,
		Voting: op.Voting{
			Membership: etcd.Membership, Authority: c.authority(),
			Before: quorum.Tolerance(etcd, 0), After: quorum.AllHealthy(voters),
		},
		Remarks: []op.Remark{reason.DataKept{Plan: recovery}},
	}
	toAdd := reason.VotersToAdd{Voters: voters}
	for _, lost := range recovery.Lost {
		toAdd.Hosts = append(toAdd.Hosts, lost.Address)
	}
	for _, holder := range quorum.Remains(c.Findings).Holders {
		if holder.Learner && c.Backup == nil {
			toAdd.Hosts = append(toAdd.Hosts, holder.Host.Address)
		}
	}
	if len(recovery.Lost) > 0 {
		plan.Remarks = append(plan.Remarks, reason.LostMayReturn{Lost: recovery.Lost})
	}
	plan.Remarks = append(plan.Remarks, toAdd)
	plan.Seal()
	return plan
}

// membership goes by a running member's list, or else by the newest data. A backup's members may be long gone, so they
// do not count.
func (c Case) membership() raft.Membership {
	etcd := c.Snapshot.Etcd
	id, members := etcd.ClusterID, etcd.Members
	if usable := c.newestFirst(c.Controllers()); len(members) == 0 && len(usable) > 0 {
		members = c.Seen[usable[0].Key].Contents.Members
	}
	if c.Backup != nil {
		id = cmp.Or(c.Backup.ClusterID, id, idFrom(c.authority()))
	}
	return raft.NewMembership(id, members)
}

// survivors returns the controllers that are to vote, in the order of their peer URLs.
func (c Case) survivors() (survivors []recovering.Survivor, why *reason.Reason) {
	etcd := c.Snapshot.Etcd
	for _, host := range c.Controllers() {
		seen := c.Seen[host.Key]
		named := slices.ContainsFunc(c.Request.Lost, func(name string) bool { return c.lostHost(name).Is(host) })
		member, listed := etcd.Member(etcd.IdentityOf(host).MemberID)
		if !listed && (seen.Problem != "" || c.Backup != nil) {
			member, listed = memberAt(host, slices.Concat(etcd.Members, c.Backed.Members))
		}
		votes := listed && !member.Learner && !quorum.Displaced(host, member)
		if named || !votes && c.Backup == nil && len(etcd.Members) > 0 {
			continue
		}
		if !votes {
			if host.PeerAddress == "" {
				return nil, reason.Of(reason.SurvivorWithoutPeerURL{Host: host.String()})
			}
			peer := "https://" + net.JoinHostPort(host.PeerAddress, "2380")
			member = raft.Member{ID: host.Logged.MemberID, Name: host.Hostname, PeerURLs: []string{peer}}
		}
		if seen.Problem != "" {
			seen.Log = recovering.Log{}
		}
		survivors = append(survivors, recovering.Survivor{Host: host, Member: member, Log: seen.Log, Problem: seen.Problem})
	}
	slices.SortFunc(survivors, func(a, b recovering.Survivor) int {
		return cmp.Compare(a.Member.PeerURLs[0], b.Member.PeerURLs[0])
	})
	return survivors, nil
}

func memberAt(host hostinfo.Host, members []raft.Member) (raft.Member, bool) {
	for _, member := range members {
		if member.PeerAddresses().Meets(host.Addresses.With(host.PeerAddress)) {
			return member, true
		}
	}
	return raft.Member{}, false
}

// remains is [quorum.Remains], where those are missing that the request must name.
func (c Case) remains(survivors []recovering.Survivor) reason.Remains {
	remains := quorum.Remains(c.Findings)
	// A survivor that lags has never heard of a voter that joined later.
	for _, host := range c.hosts() {
		counted := slices.ContainsFunc(remains.Missing, func(voter reason.Missing) bool {
			return voter.Host.Address == host.Listing.Address
		})
		if !host.Reached() && !counted {
			remains.Missing = append(remains.Missing, reason.Missing{Host: reason.LabelOf(host)})
		}
	}
	remains.Missing = lists.Filter(remains.Missing, func(voter reason.Missing) bool {
		return !slices.ContainsFunc(survivors, func(survivor recovering.Survivor) bool {
			return voter.Host.Address == survivor.Host.Listing.Address
		})
	})
	return remains
}

func (c Case) majorityRemains(remains reason.Remains) *reason.Reason {
	if len(c.Stranded()) > 0 {
		return identify.Usable(c.Findings) // it has the command that starts a host which a removal has stopped
	}
	return reason.Of(reason.MajorityRemains{Store: c.Snapshot.Etcd.Store(), Remains: remains})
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
		host := c.lostHost(voter.Host.Address)
		host.Name, host.MemberID = voter.Host.Name, voter.MemberID
		if member, known := c.Snapshot.Etcd.Member(voter.MemberID); known {
			host.Peer = listenerOf(member)
		} else {
			host.Peer = net.JoinHostPort(host.Address, "2380")
		}
		lost = append(lost, host)
	}
	return lost, nil
}

// lostHost returns what the hosts alone tell of a name.
func (c Case) lostHost(name string) recovering.Lost {
	for _, host := range c.hosts() {
		if identify.Lists(host, name) || host.Listing.Address == name || host.Names().Has(name) {
			return recovering.Lost{Name: reason.LabelOf(host).Name, Address: host.Listing.Address, Host: &host}
		}
	}
	return recovering.Lost{Address: name}
}

func listenerOf(member raft.Member) string {
	peer, err := url.Parse(member.PeerURLs[0])
	if err != nil {
		return ""
	}
	return peer.Host
}
