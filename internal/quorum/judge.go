package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
)

// Case is a removal to be judged.
type Case struct {
	Etcd   cluster.Etcd
	Target cluster.ID
	// WasDead means that the target was dead before the run touched it.
	WasDead bool
	// Request and Selector give the consents, and word the commands that a refusal suggests.
	Request  cluster.Request
	Selector []string
}

// Judge says in which order the target can go, or why it cannot.
//
// Only members that proved their health count. etcd's own guard counts a hung member as active,
// and accepts a removal that ends the cluster.
func (c Case) Judge() (cluster.Order, *cluster.Refusal) {
	if refusal := Writable(c.Etcd); refusal != nil {
		return "", refusal
	}
	target, _ := c.Etcd.Member(c.Target)
	if target.Learner {
		return cluster.StopFirst, nil
	}
	c.Request.MemberID = c.Target
	voters, ailing := len(c.Etcd.Voters()), Ailing(c.Etcd, c.Target)
	healthy := voters - 1 - len(ailing)

	var order cluster.Order
	switch {
	case voters == 1:
		return "", cluster.Refuse(cluster.LastVoter, "member %s is the cluster's only voter", target).
			Then("Join another controller first. To discard the cluster, use the distribution's own reset.")
	case healthy >= majority(voters):
		order = cluster.StopFirst
	case healthy >= majority(voters-1) && c.Etcd.Condition(c.Target).Health == cluster.Healthy:
		order = cluster.LeaveFirst
	default:
		return "", c.blame(ailing, cluster.Refuse(cluster.WouldLoseQuorum,
			"removing member %s could cost the cluster its quorum: %d of the %d other voters proved healthy, and %d must",
			target, healthy, voters-1, max(majority(voters-1), healthy+1)))
	}
	if len(ailing) > 0 && !c.WasDead && !c.Request.AllowDegraded {
		refusal := c.blame(ailing, cluster.Refuse(cluster.OtherVoterDown,
			"member %s is live, and another voter, %s, is not healthy", target, ailing[0]))
		refusal.Next += "\nOr, since quorum would survive:\n" + c.Request.Command(c.Selector, "--allow-degraded")
		return "", refusal
	}
	if voters == 2 && !c.Request.AllowSingle {
		return "", cluster.Refuse(cluster.SingleVoterLeft, "removing member %s would leave a single voter", target).
			Because("that host would hold the only copy of the cluster's state").
			Then("Join another controller first, or accept a single voter:\n%s", c.Request.Command(c.Selector, "--allow-single"))
	}
	return order, nil
}

// blame lists the ailing voters, and advises removing one only if it is proved dead.
func (c Case) blame(ailing []cluster.Member, refusal *cluster.Refusal) *cluster.Refusal {
	var advice []string
	for _, member := range ailing {
		condition := c.Etcd.Condition(member.ID)
		refusal.Because(describe(member, condition))
		if condition.Health == cluster.Dead {
			removal := cluster.Request{Host: member.Name, MemberID: member.ID}
			advice = append(advice, fmt.Sprintf("Bring member %s back, or remove it first (add --gone if its host is dead):\n%s", member, removal.Command(c.Selector)))
		} else {
			advice = append(advice, fmt.Sprintf("Make member %s reachable and healthy, then run the same command again.", member))
		}
	}
	if len(ailing) == 0 {
		target, _ := c.Etcd.Member(c.Target)
		refusal.Because(describe(target, c.Etcd.Condition(c.Target)))
		advice = append(advice, fmt.Sprintf("The removal needs the vote of member %s itself. Make it reachable and healthy, then run the same command again.", target))
	}
	return refusal.Then("%s", strings.Join(advice, "\n"))
}

// Writable refuses a cluster that cannot take a change at all.
func Writable(etcd cluster.Etcd) *cluster.Refusal { return cmp.Or(Unalarmed(etcd), Quorate(etcd)) }

// Unalarmed refuses a cluster in which a member has raised an alarm.
func Unalarmed(etcd cluster.Etcd) *cluster.Refusal {
	if len(etcd.Alarms) > 0 {
		var alarms []string
		for _, alarm := range etcd.Alarms {
			who := alarm.MemberID.String()
			if member, found := etcd.Member(alarm.MemberID); found {
				who = member.String()
			}
			alarms = append(alarms, fmt.Sprintf("member %s has raised %s", who, alarm.Kind))
		}
		return cluster.Refuse(cluster.AlarmActive, "etcd has an alarm: %s", alarms[0]).Because(alarms...).
			Then("Mend the cause (for NOSPACE, compact and defragment), run `etcdctl alarm disarm`, then run the same command again.")
	}
	return nil
}

// Quorate refuses a cluster that served no quorum read.
func Quorate(etcd cluster.Etcd) *cluster.Refusal {
	if etcd.Quorum {
		return nil
	}
	refusal := cluster.Refuse(cluster.NoQuorum, "etcd cluster %s has no quorum, so its membership cannot change", etcd.ClusterID)
	if etcd.ClusterID == 0 {
		refusal.Message = "etcd answers on none of the controllers"
	}
	for _, member := range etcd.Members {
		refusal.Because(describe(member, etcd.Condition(member.ID)))
	}
	return refusal.Then("Bring a majority of the voters back. If they are lost for good, restore etcd from a backup with your distribution's disaster recovery.")
}

// Ailing returns the voters, other than the target, that have not proved their health.
func Ailing(etcd cluster.Etcd, target cluster.ID) []cluster.Member {
	return slices.DeleteFunc(etcd.Voters(), func(member cluster.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health == cluster.Healthy
	})
}

// Survivors returns the healthy voters other than the target, the leader first.
func Survivors(etcd cluster.Etcd, target cluster.ID) []cluster.Member {
	survivors := slices.DeleteFunc(etcd.Voters(), func(member cluster.Member) bool {
		return member.ID == target || etcd.Condition(member.ID).Health != cluster.Healthy
	})
	slices.SortStableFunc(survivors, func(a, b cluster.Member) int { return count(b.ID == etcd.Leader) - count(a.ID == etcd.Leader) })
	return survivors
}

// Tolerance returns how many failures the cluster survives without the given member.
// With zero, that is the cluster as it is.
func Tolerance(etcd cluster.Etcd, without cluster.ID) cluster.Tolerance {
	healthy := len(Survivors(etcd, without))
	voters := healthy + len(Ailing(etcd, without))
	return cluster.Tolerance{Voters: voters, Healthy: healthy, Quorum: majority(voters), Spare: healthy - majority(voters)}
}

func majority(voters int) int { return voters/2 + 1 }

func describe(member cluster.Member, condition cluster.Condition) string {
	text := fmt.Sprintf("member %s is %s", member, condition.Health)
	if condition.Health == cluster.Unknown {
		text = fmt.Sprintf("the health of member %s is unknown", member)
	}
	if condition.Reason != "" {
		text += ": " + condition.Reason
	}
	return text
}
