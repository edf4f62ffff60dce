package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) quorumRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.TargetNotListed:
		return say("%s cluster %s no longer lists member %s", f.Store, f.ClusterID, f.MemberID).
			Then("Run the same command again, to finish what is left.")
	case reason.OnlyVoter:
		return say("member %s is the cluster's only voter", f.Member).
			Because("it holds the only copy of the cluster's state").
			Then("Join another controller, then run the same command again. " +
				"To discard the cluster, use the distribution's own reset.")
	case reason.OwnVoteNeeded:
		return say("the removal of member %s needs that member's own vote, and it has not proved healthy", f.Member).
			Because(MemberHealth(f.Member, f.Condition)).Because(f.Unreached...).
			Then("Make it reachable and healthy, then run the same command again.")
	case reason.TooFewHealthyVoters:
		evidence, advice := w.unhealthyVoters(f.Unhealthy)
		return say("removing member %s could cost the cluster its quorum: "+
			"%d of the %d other voters proved healthy, and %d must",
			f.Member, f.Healthy, f.Healthy+len(f.Unhealthy), f.Needed).
			Because(evidence...).Because(f.Unreached...).Then("%s", advice)
	case reason.AnotherVoterUnhealthy:
		evidence, advice := w.unhealthyVoters(f.Unhealthy)
		return say("removing member %s would weaken the cluster further: another voter, %s, is not healthy",
			f.Member, f.Unhealthy[0].Member).
			Because(evidence...).Because(f.Unreached...).
			Then("%s\nOr, since quorum would survive:\n%s", advice, w.RemoveCommand(f.Request, "--allow-degraded"))
	case reason.OneVoterWouldRemain:
		refusal := say("removing member %s would leave a single voter", f.Member).
			Because("that host would hold the only copy of the cluster's state")
		if f.SelfBalancing {
			refusal.Because("dqlite keeps one voter while it has fewer than three members")
		}
		return refusal.Then("Join another controller first, or accept a single voter:\n%s",
			w.RemoveCommand(f.Request, "--allow-single"))
	case reason.AlarmsRaised:
		return w.alarmsRaised(f)
	case reason.RefusedUnderAlarm:
		return w.refusedUnderAlarm(f)
	case reason.SurvivorsDiffer:
		return survivorsDiffer(f)
	case reason.AlarmWithdrawn:
		return say("someone has disarmed the CORRUPT alarm of member %s, and it still runs", f.Member).
			Then("Run the same command again, for a new plan.")
	case reason.NoQuorumRead:
		return w.noQuorumRead(f)
	}
	return nil
}

// unhealthyVoters says how each voter is, and what to do about each.
func (w Writer) unhealthyVoters(voters []reason.UnhealthyVoter) (evidence []string, advice string) {
	var steps []string
	for _, voter := range voters {
		evidence = append(evidence, MemberHealth(voter.Member, voter.Condition))
		step := fmt.Sprintf("Make member %s reachable and healthy, then run the same command again.", voter.Member)
		if voter.Removal != nil {
			format := "Bring member %s back. Or, if it is dead for good, remove it first:\n%s"
			if voter.HostUnchecked {
				format = "Bring member %s back, or remove it first (add --gone if its host is dead):\n%s"
			}
			step = fmt.Sprintf(format, voter.Member, w.RemoveCommand(*voter.Removal))
		}
		steps = append(steps, step)
	}
	return evidence, strings.Join(steps, "\n")
}

func (w Writer) noQuorumRead(f reason.NoQuorumRead) *op.Refusal {
	refusal := say("%s cluster %s has no quorum, so its membership cannot change", f.Store, f.ClusterID)
	if f.ClusterID == 0 {
		refusal = say("%s answers on none of the controllers", f.Store)
	}
	if len(f.Members) == 0 {
		refusal.Because("no controller's " + f.Store + " gave a member list")
	}
	for _, each := range f.Members {
		refusal.Because(MemberHealth(each.Member, each.Condition))
	}
	if f.Remains != nil && len(f.Remains.Holders) > 0 {
		if !f.Remains.Enough {
			refusal.Because(backupsSeen(f.Remains.Backups)...)
		}
		return refusal.Then("%s", w.wayOut(f.Store, *f.Remains))
	}
	// A recovery loses writes, and a broken link on our side looks just like this.
	if !f.AnyAlive {
		return refusal.Then("Check that the controllers can be reached and that their %s runs, "+
			"then run the same command again.", f.Store)
	}
	return refusal.Then("Bring a majority of the voters back, then run the same command again. "+
		"If they are lost for good, this names the way out and the backups:\n%s", w.DoctorCommand())
}

// MemberHealth words a member's health, with the reason.
func MemberHealth(member raft.Member, condition raft.Condition) string {
	text := fmt.Sprintf("member %s is %s", member, condition.Health)
	if condition.Health == raft.Unknown {
		text = fmt.Sprintf("the health of member %s is unknown", member)
	}
	if condition.Reason != "" {
		text += ": " + condition.Reason
	}
	return text
}
