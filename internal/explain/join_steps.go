package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// joinStep adds what one step of a join changes.
func (l *actionList) joinStep(step op.Step) {
	n, store := *l.plan.Join, l.plan.Membership.Store()
	switch step {
	case op.PrepareHost:
		if n.Wipe {
			l.add(Action{Destroys: true}, "Wipe %s on %s, with %s.", Folders(n.Host), n.Host, n.Host.Wipe.Program)
		}
		if n.Program != "" {
			l.add(Action{}, "Copy %s from %s, and check its SHA-256.", n.Program, n.Like)
		}
		l.add(Action{}, "Give %s the cluster's keys, and the configuration and flags of %s, with its own name and address.",
			n.Host, n.Like)
	case op.AddLearner:
		l.add(Action{}, "Add a learner at %s to %s.", n.PeerURL, store)
	case op.StartHost:
		if n.AddsItself {
			l.add(Action{}, "Have %s %s join it at %s, as a learner, with a short-lived token.", n.Like.Distribution, n.Version,
				n.Address())
		} else {
			l.add(Action{}, "Start %s %s on it.", n.Like.Distribution, n.Version)
		}
	case op.AwaitVote:
		for _, line := range procedure(n) {
			l.add(Action{}, "%s", line)
		}
		if !n.Present {
			l.add(Action{}, "Wait until it has caught up, votes, and serves the API.")
		}
	case op.AwaitReady:
		if n.Node != nil {
			l.add(Action{}, "Give node %s %s and %s.",
				n.Node.Name, english.Count(len(n.Node.Labels), "label"), english.Count(len(n.Node.Taints), "taint"))
		}
	case op.FinishJoin:
		if n.Keepalived {
			l.add(Action{}, "Start keepalived on it, for the floating address %s.", n.Like.Keeps)
		}
		if l.plan.Listed != nil {
			l.add(Action{}, "Add it to spec.api.sans on each controller, one at a time and with no restart.")
		}
	}
}

// procedure says who joins a newcomer that we only wait for, and how.
func procedure(n joining.Newcomer) []string {
	if n.OwnerOf != nil {
		return []string{fmt.Sprintf("The owner of %s makes a new Machine and joins it. "+
			"If it has no reason to, scale it up by one.", n.OwnerOf)}
	}
	var lines []string
	for _, line := range n.Procedure {
		lines = append(lines, "Your part: "+strings.ReplaceAll(line, "$controller",
			cmp.Or(n.LikeAddress, n.Like.Listing.Address)))
	}
	return lines
}

// Awaiting says what a join is waiting for, and what the operator must do for it.
func Awaiting(n joining.Newcomer, next joining.Milestone) string {
	lines := []string{"waiting " + milestone(next)}
	if next == joining.MemberAdded {
		lines = append(lines, procedure(n)...)
	}
	return strings.Join(lines, "\n")
}

func milestone(m joining.Milestone) string {
	switch m {
	case joining.MemberAdded:
		return "for its member to be added"
	case joining.MemberStarted:
		return "for its member to start and reach its peers"
	case joining.CaughtUp:
		return "for its member to catch up and vote"
	case joining.Healthy:
		return "for its member to prove its health"
	case joining.ServesAPI:
		return "for its API server"
	}
	return "for its Node to be Ready"
}

// JoinState says in a sentence where a join that ended short has left the cluster.
func JoinState(state reason.JoinState, subject claims.Subject) string {
	name := subject.String()
	switch state {
	case reason.StateJoinUnderWay:
		return name + " has not joined yet."
	case reason.StateJoinUndone:
		return "This run did not join " + name + ". It has undone its changes and freed the claim."
	case reason.StateJoinNotAwaited:
		return "This run has stopped waiting for " + name + ", and freed the claim."
	case reason.StateJoinNotUndone:
		return "This run did not join " + name + ". That host may have the cluster's keys, and the claim is held."
	case reason.StateJoinTakenOver:
		return "Another run has taken over the join of " + name + ", and with it the undo."
	case reason.StateJoinUnfinished:
		return name + " votes and stays. The claim is held until its join is finished."
	case reason.StateOldRemoved:
		return name + " is out of the cluster for good."
	}
	return name + " has joined, and stays."
}

// joinGoal says in a few words what the plan of a join or a replacement is for.
func joinGoal(plan reason.PlanGoal) string {
	switch {
	case plan.Goal == op.AddMember && plan.Idle:
		return fmt.Sprintf("nothing to do; %s is a controller of cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == op.AddMember:
		return fmt.Sprintf("join %s to cluster %s", plan.Subject, plan.Cluster)
	case plan.Idle:
		return fmt.Sprintf("nothing to do; %s has taken the place of %s in cluster %s", plan.Successor, plan.Subject,
			plan.Cluster)
	case plan.Successor == plan.Subject.Name:
		return fmt.Sprintf("remove %s from cluster %s, and join it again", plan.Subject, plan.Cluster)
	}
	return fmt.Sprintf("replace %s with %s in cluster %s", plan.Subject, plan.Successor, plan.Cluster)
}

// RunTitle names a request in a heading, as in "Removal of cp3 from cluster prod".
func RunTitle(request op.Request, subject claims.Subject) string {
	switch {
	case request.Recovers():
		return "Recovery of the quorum of cluster " + request.Cluster
	case request.Replaces():
		return fmt.Sprintf("Replacement of %s by %s in cluster %s", subject, request.New, request.Cluster)
	case request.Joins():
		return fmt.Sprintf("Join of %s to cluster %s", subject, request.Cluster)
	}
	return fmt.Sprintf("Removal of %s from cluster %s", subject, request.Cluster)
}

// joinWords returns the verb and the arguments of the command that carries out a request with a new host.
func joinWords(request op.Request) (verb string, arguments []string) {
	switch {
	case request.InPlace():
		return "replace", []string{request.Host}
	case request.Replaces():
		return "replace", []string{request.Host, request.New}
	}
	return "join", []string{request.New}
}
