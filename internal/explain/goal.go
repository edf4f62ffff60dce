package explain

import (
	"fmt"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Goal says in a few words what a plan is for, as in "remove cp3 (member c3) from cluster prod".
func Goal(plan reason.PlanGoal) string {
	switch {
	case plan.Goal == op.RecoverQuorum:
		return "win back the quorum of cluster " + plan.Cluster
	case plan.Goal == op.AddMember || plan.Goal == op.ReplaceMember:
		return joinGoal(plan)
	case plan.Goal == op.RemoveSeveral && plan.Idle:
		return fmt.Sprintf("nothing to do; %s have left cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == op.RemoveSeveral:
		return fmt.Sprintf("remove %s from cluster %s, in this order", plan.Subject, plan.Cluster)
	case plan.Idle:
		return fmt.Sprintf("nothing to do; %s has left cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == op.ReleaseMachines:
		return fmt.Sprintf("release %s in cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == op.CleanUp:
		return fmt.Sprintf("clean up after %s, which has left cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == op.RemoveWorker:
		return fmt.Sprintf("remove worker %s from cluster %s", plan.Subject, plan.Cluster)
	}
	return fmt.Sprintf("remove %s from cluster %s", plan.Subject, plan.Cluster)
}

// Tolerance says how many voters are healthy, and how many more of them may fail.
func Tolerance(t op.Tolerance) string {
	text := fmt.Sprintf("%d of %d voters healthy, quorum %d", t.Healthy, t.Voters, t.Quorum)
	switch {
	case t.Spare < 0:
		return text
	case t.Spare == 0:
		return text + ", survives no failure"
	}
	return text + ", survives " + english.Count(t.Spare, "failure")
}
