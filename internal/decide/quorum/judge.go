package quorum

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Case is a removal to be judged.
type Case struct {
	Etcd   observed.Etcd
	Target raft.ID
	// WasDead means that the target was dead before the run touched it.
	WasDead bool
	// Request gives the consents.
	Request op.Request
	// Removal, if set, returns the exact request that removes another member.
	Removal func(raft.ID) op.Request
	// Unreached says why hosts could not be asked. It only goes into a refusal's facts.
	Unreached []string
}

// Judge says in which order the target can go, or why it cannot.
//
// Only members that proved their health count. etcd's own guard counts a hung member as active,
// and accepts a removal that ends the cluster.
func (c Case) Judge() (op.Order, *reason.Reason) {
	if why := Writable(c.Etcd); why != nil {
		return "", why
	}
	target, listed := c.Etcd.Member(c.Target)
	if !listed {
		return "", reason.Of(reason.TargetNotListed{Store: c.Etcd.Store(), ClusterID: c.Etcd.ClusterID, MemberID: c.Target})
	}
	c.Request.MemberID = c.Target
	if target.Learner {
		return op.StopFirst, c.keepsTwoVoters(target)
	}
	if why := cmp.Or(c.keepsQuorum(target), c.keepsTwoVoters(target)); why != nil {
		return "", why
	}
	if len(Survivors(c.Etcd, c.Target)) < majority(len(c.Etcd.Voters())) {
		return op.LeaveFirst, nil
	}
	return op.StopFirst, nil
}

// keepsQuorum refuses to remove a voter if the quorum may be lost, or is weakened without consent.
func (c Case) keepsQuorum(target raft.Member) *reason.Reason {
	voters, healthy := len(c.Etcd.Voters()), len(Survivors(c.Etcd, c.Target))
	allHealthy := healthy == voters-1
	// The survivors alone must commit the removal, unless the target can vote for it.
	needed := majority(voters)
	if c.Etcd.Condition(c.Target).Health == raft.Healthy {
		needed = majority(voters - 1)
	}
	switch {
	case voters == 1:
		return reason.Of(reason.OnlyVoter{Member: target})
	case healthy < needed && allHealthy:
		return reason.Of(reason.OwnVoteNeeded{MemberCondition: conditionOf(c.Etcd, target), Unreached: c.Unreached})
	case healthy < needed:
		return reason.Of(reason.TooFewHealthyVoters{
			Member: target, Healthy: healthy, Needed: needed, Unhealthy: c.unhealthyVoters(), Unreached: c.Unreached,
		})
	case !allHealthy && !c.WasDead && !c.Request.AllowDegraded:
		return reason.Of(reason.AnotherVoterUnhealthy{
			Member: target, Unhealthy: c.unhealthyVoters(), Unreached: c.Unreached, Request: c.Request,
		})
	}
	return nil
}

// keepsTwoVoters refuses to end on one voter without consent.
func (c Case) keepsTwoVoters(target raft.Member) *reason.Reason {
	if c.Request.AllowSingle || len(c.Etcd.Voters()) <= 1 || Tolerance(c.Etcd, c.Target).Voters > 1 {
		return nil
	}
	return reason.Of(reason.OneVoterWouldRemain{Member: target, SelfBalancing: c.Etcd.SelfBalancing, Request: c.Request})
}

// unhealthyVoters lists the voters in the way, and offers to remove one only if it is proved dead.
func (c Case) unhealthyVoters() (voters []reason.UnhealthyVoter) {
	for _, member := range Unhealthy(c.Etcd, c.Target) {
		voter := reason.UnhealthyVoter{MemberCondition: conditionOf(c.Etcd, member)}
		switch {
		case voter.Condition.Health != raft.Dead:
		case c.Removal != nil:
			voter.Removal = new(c.Removal(member.ID))
		default:
			voter.Removal, voter.HostUnchecked = &op.Request{Host: member.Name, MemberID: member.ID}, true
		}
		voters = append(voters, voter)
	}
	return voters
}

func conditionOf(etcd observed.Etcd, member raft.Member) reason.MemberCondition {
	return reason.MemberCondition{Member: member, Condition: etcd.Condition(member.ID)}
}

// Writable refuses a cluster that cannot take a change at all.
func Writable(etcd observed.Etcd) *reason.Reason { return cmp.Or(Unalarmed(etcd), Quorate(etcd)) }

// Quorate refuses a cluster that served no quorum read.
func Quorate(etcd observed.Etcd) *reason.Reason {
	if etcd.Quorum {
		return nil
	}
	return reason.Of(unread(etcd))
}

// Lost is [Quorate], with what the hosts show of the way out.
func Lost(findings observed.Findings) *reason.Reason {
	if findings.Snapshot.Etcd.Quorum {
		return nil
	}
	facts := unread(findings.Snapshot.Etcd)
	facts.Remains = new(Remains(findings))
	return reason.Of(facts)
}

func unread(etcd observed.Etcd) reason.NoQuorumRead {
	facts := reason.NoQuorumRead{Store: etcd.Store(), ClusterID: etcd.ClusterID, AnyAlive: etcd.AnyAlive()}
	for _, member := range etcd.Members {
		facts.Members = append(facts.Members, conditionOf(etcd, member))
	}
	return facts
}

// Unhealthy returns the voters, other than the target, that have not proved their health.
func Unhealthy(etcd observed.Etcd, target raft.ID) []raft.Member {
	return slices.DeleteFunc(etcd.Voters(), func(member raft.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health == raft.Healthy
	})
}

// Survivors returns the healthy voters other than the target, the leader first.
func Survivors(etcd observed.Etcd, target raft.ID) []raft.Member {
	survivors := slices.DeleteFunc(etcd.Voters(), func(member raft.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health != raft.Healthy
	})
	slices.SortStableFunc(survivors, func(a, b raft.Member) int {
		return lists.FalseFirst(a.ID != etcd.Leader, b.ID != etcd.Leader)
	})
	return survivors
}
