package recovery

import (
	"cmp"
	"net"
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

// usualPeerPort is for a member that no list has.
const usualPeerPort = "2380"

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

// checkReadings refuses to take the data of a member that answers for damaged. It may have changed while it was read.
func (c Case) checkReadings() *reason.Reason {
	for _, host := range c.candidates() {
		if _, answers := c.Snapshot.Etcd.Identities[host.Key]; answers && c.Seen[host.Key].Problem != "" {
			return reason.Of(reason.RunningMemberUnread{Host: host.String(), Problem: c.Seen[host.Key].Problem})
		}
	}
	return nil
}

// Plan returns the recovery, or why there must be none.
//
// The survivors become a cluster by themselves, so any majority that still runs somewhere would be a second one. That
// is why each voter must be either reached or named.
func (c Case) Plan(now time.Time) (op.Plan, *reason.Reason) {
	if why := cmp.Or(c.Needed(), c.checkReadings(), c.checkBackup()); why != nil {
		return op.Plan{}, why
	}
	c.Snapshot.Etcd.Membership = c.membership()
	recovery := recovering.Plan{Backup: c.Backup, ClusterID: c.Snapshot.Etcd.ClusterID, Epoch: c.epoch(), At: now.UTC()}
	var why *reason.Reason
	if recovery.Survivors, why = c.survivors(); why != nil {
		return op.Plan{}, why
	}
	usable, remains := c.newestFirst(recovery.Hosts()), c.remains(recovery)
	if c.Backup == nil && 2*c.votersWithData() > len(c.Snapshot.Etcd.Voters()) {
		return op.Plan{}, c.majorityRemains(remains)
	}
	if recovery.Lost, why = c.lost(remains); why != nil {
		return op.Plan{}, why
	}
	for _, holder := range remains.Holders {
		if !holder.Learner && !recovery.Keeps(holder.Key) {
			return op.Plan{}, reason.Of(reason.VoterWithoutService{Host: holder.Host.String()})
		}
	}
	switch {
	case len(recovery.Survivors) == 0:
		return op.Plan{}, reason.Of(reason.NoVoterRemains{Store: c.Snapshot.Etcd.Store(), Remains: remains})
	case c.Backup != nil:
		recovery.Former = c.former(recovery)
	case len(usable) == 0:
		return op.Plan{}, reason.Of(reason.NoUsableData{
			Survivors: recovery.Survivors, Backups: c.Snapshot.Backups, Again: c.Request,
		})
	default:
		recovery.Source = usable[0].Key
	}

	plan := c.draft(recovery)
	atStake := reason.WritesAtStake{Plan: recovery, Complete: c.Backup == nil && c.keepsAllWrites(recovery)}
	plan.Remarks = slices.Insert(plan.Remarks, 0, op.Remark(atStake))
	return plan, nil
}

// keepsAllWrites reports whether each committed entry must be on a survivor. That holds unless the others are a
// majority by themselves, or may have become one through a change of members.
func (c Case) keepsAllWrites(plan recovering.Plan) bool {
	unlisted := slices.ContainsFunc(plan.Lost, func(lost recovering.Lost) bool { return lost.MemberID == 0 })
	return 2*c.votersWithData() >= len(c.Snapshot.Etcd.Voters()) && !unlisted && !plan.Survivor(plan.Source).Log.Changing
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
	var toAdd reason.VotersToAdd
	for _, lost := range recovery.Lost {
		toAdd.Hosts = append(toAdd.Hosts, lost.Argument)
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

// membership goes by the newest data if that has been read, or else by a running member's list. A backup's members
// may be long gone, so they do not count.
func (c Case) membership() raft.Membership {
	etcd := c.Snapshot.Etcd
	id, members := etcd.ClusterID, etcd.Members
	if usable := c.newestFirst(c.candidates()); len(usable) > 0 && c.Seen[usable[0].Key].Contents != nil {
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
	for _, host := range c.candidates() {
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
			peer := "https://" + net.JoinHostPort(host.PeerAddress, usualPeerPort)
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

// votersWithData counts those that could be started, whether or not the request calls them lost.
func (c Case) votersWithData() int {
	etcd, usable := c.Snapshot.Etcd, c.newestFirst(c.candidates())
	return len(lists.Filter(etcd.Voters(), func(voter raft.Member) bool {
		return slices.ContainsFunc(usable, func(host hostinfo.Host) bool {
			return etcd.IdentityOf(host).MemberID == voter.ID && !quorum.Displaced(host, voter)
		})
	}))
}

func (c Case) majorityRemains(remains reason.Remains) *reason.Reason {
	if len(c.Stranded()) > 0 {
		return identify.Usable(c.Findings) // it has the command that starts a host which a removal has stopped
	}
	return reason.Of(reason.MajorityRemains{Store: c.Snapshot.Etcd.Store(), Remains: remains})
}
