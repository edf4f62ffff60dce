package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Case is a removal to be judged.
type Case struct {
	Etcd   observed.Etcd
	Target raft.ID
	// WasDead means that the target was dead before the run touched it.
	WasDead bool
	// Request and Selector give the consents, and word the commands that a refusal suggests.
	Request  op.Request
	Selector []string
	// Removal, if set, returns the exact command that removes another member.
	Removal func(raft.ID) string
}

// Judge says in which order the target can go, or why it cannot.
//
// Only members that proved their health count. etcd's own guard counts a hung member as active,
// and accepts a removal that ends the cluster.
func (c Case) Judge() (op.Order, *reason.Reason) {
	if refusal := Writable(c.Etcd); refusal != nil {
		return "", refusal
	}
	target, listed := c.Etcd.Member(c.Target)
	if !listed {
		return "", op.Refuse(codes.MembershipChanged, "%s cluster %s no longer lists member %s", c.Etcd.Store(), c.Etcd.ClusterID, c.Target).
			Then("Run the same command again, to finish what is left.")
	}
	c.Request.MemberID = c.Target
	if target.Learner {
		return op.StopFirst, c.single(target)
	}
	voters, ailing := len(c.Etcd.Voters()), Ailing(c.Etcd, c.Target)
	healthy := voters - 1 - len(ailing)

	// The survivors alone must commit the removal, unless the target can vote for it.
	needed := majority(voters)
	if c.Etcd.Condition(c.Target).Health == raft.Healthy {
		needed = majority(voters - 1)
	}
	switch {
	case voters == 1:
		return "", op.Refuse(codes.LastVoter, "member %s is the cluster's only voter", target).
			Because("it holds the only copy of the cluster's state").
			Then("Join another controller first. To discard the cluster, use the distribution's own reset.")
	case len(ailing) == 0 && healthy < needed:
		return "", op.Refuse(codes.WouldLoseQuorum, "the removal of member %s needs that member's own vote, and it has not proved healthy", target).
			Because(Describe(target, c.Etcd.Condition(c.Target))).
			Then("Make it reachable and healthy, then run the same command again.")
	case healthy < needed:
		return "", c.blame(ailing, op.Refuse(codes.WouldLoseQuorum,
			"removing member %s could cost the cluster its quorum: %d of the %d other voters proved healthy, and %d must", target, healthy, voters-1, needed))
	}
	if len(ailing) > 0 && !c.WasDead && !c.Request.AllowDegraded {
		refusal := c.blame(ailing, op.Refuse(codes.OtherVoterDown,
			"removing member %s would weaken the cluster further: another voter, %s, is not healthy", target, ailing[0]))
		refusal.Next += "\nOr, since quorum would survive:\n" + c.Request.Command(c.Selector, "--allow-degraded")
		return "", refusal
	}
	if refusal := c.single(target); refusal != nil {
		return "", refusal
	}
	if healthy < majority(voters) {
		return op.LeaveFirst, nil
	}
	return op.StopFirst, nil
}

// single refuses to end on one voter without consent.
func (c Case) single(target raft.Member) *reason.Reason {
	if c.Request.AllowSingle || len(c.Etcd.Voters()) <= 1 || Tolerance(c.Etcd, c.Target).Voters > 1 {
		return nil
	}
	refusal := op.Refuse(codes.SingleVoterLeft, "removing member %s would leave a single voter", target).
		Because("that host would hold the only copy of the cluster's state").
		Then("Join another controller first, or accept a single voter:\n%s", c.Request.Command(c.Selector, "--allow-single"))
	if c.Etcd.SelfBalancing {
		refusal.Because("dqlite keeps one voter while it has fewer than three members")
	}
	return refusal
}

// blame lists the ailing voters, and advises removing one only if it is proved dead.
func (c Case) blame(ailing []raft.Member, refusal *reason.Reason) *reason.Reason {
	var advice []string
	for _, member := range ailing {
		condition := c.Etcd.Condition(member.ID)
		refusal = refusal.Because(Describe(member, condition))
		switch {
		case condition.Health != raft.Dead:
			advice = append(advice, fmt.Sprintf("Make member %s reachable and healthy, then run the same command again.", member))
		case c.Removal != nil:
			advice = append(advice, fmt.Sprintf("Bring member %s back. Or, if it is dead for good, remove it first:\n%s", member, c.Removal(member.ID)))
		default:
			removal := op.Request{Host: member.Name, MemberID: member.ID}
			advice = append(advice, fmt.Sprintf("Bring member %s back, or remove it first (add --gone if its host is dead):\n%s", member, removal.Command(c.Selector)))
		}
	}
	return refusal.Then("%s", strings.Join(advice, "\n"))
}

// Writable refuses a cluster that cannot take a change at all.
func Writable(etcd observed.Etcd) *reason.Reason { return cmp.Or(Unalarmed(etcd), Quorate(etcd)) }

// Unalarmed refuses a cluster in which a member has raised an alarm.
func Unalarmed(etcd observed.Etcd) *reason.Reason {
	if len(etcd.Alarms) > 0 {
		var alarms []string
		for _, alarm := range etcd.Alarms {
			who := alarm.MemberID.String()
			if member, found := etcd.Member(alarm.MemberID); found {
				who = member.String()
			}
			alarms = append(alarms, fmt.Sprintf("member %s has raised %s", who, alarm.Kind))
		}
		return op.Refuse(codes.AlarmActive, "etcd has an alarm: %s", alarms[0]).Because(alarms...).
			Then("Mend the cause (for NOSPACE, compact and defragment), run `etcdctl alarm disarm`, then run the same command again.")
	}
	return nil
}

// Quorate refuses a cluster that served no quorum read.
func Quorate(etcd observed.Etcd) *reason.Reason {
	if etcd.Quorum {
		return nil
	}
	store := etcd.Store()
	refusal := op.Refuse(codes.NoQuorum, "%s cluster %s has no quorum, so its membership cannot change", store, etcd.ClusterID)
	if etcd.ClusterID == 0 {
		refusal.Message = store + " answers on none of the controllers"
	}
	if len(etcd.Members) == 0 {
		refusal = refusal.Because("no controller's " + store + " gave a member list")
	}
	for _, member := range etcd.Members {
		refusal = refusal.Because(Describe(member, etcd.Condition(member.ID)))
	}
	// A restore loses writes, and a dead link of ours looks just like this.
	if !slices.ContainsFunc(etcd.Members, func(member raft.Member) bool { return etcd.Condition(member.ID).Alive }) {
		return refusal.Then("Check that the controllers can be reached and that their %s runs, then run the same command again.", store)
	}
	return refusal.Then("Bring a majority of the voters back. If they are lost for good, restore %s from a backup with your distribution's disaster recovery.", store)
}

// Ailing returns the voters, other than the target, that have not proved their health.
func Ailing(etcd observed.Etcd, target raft.ID) []raft.Member {
	return slices.DeleteFunc(etcd.Voters(), func(member raft.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health == raft.Healthy
	})
}

// Survivors returns the healthy voters other than the target, the leader first.
func Survivors(etcd observed.Etcd, target raft.ID) []raft.Member {
	survivors := slices.DeleteFunc(etcd.Voters(), func(member raft.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health != raft.Healthy
	})
	slices.SortStableFunc(survivors, func(a, b raft.Member) int { return count(b.ID == etcd.Leader) - count(a.ID == etcd.Leader) })
	return survivors
}

// Describe words a member's health, with the reason.
func Describe(member raft.Member, condition raft.Condition) string {
	text := fmt.Sprintf("member %s is %s", member, condition.Health)
	if condition.Health == raft.Unknown {
		text = fmt.Sprintf("the health of member %s is unknown", member)
	}
	if condition.Reason != "" {
		text += ": " + condition.Reason
	}
	return text
}
