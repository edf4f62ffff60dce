package markdown

import (
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
)

// titleSummary labels a run that is no removal.
func titleSummary(request op.Request) string {
	title := explain.RunTitle(request, request.Subject())
	if request.DryRun {
		return prose("Plan: %s", title)
	}
	return prose("%s", title)
}

// joinStep labels a step of a join, and returns nothing for any other.
func (r Run) joinStep(step op.Step) string {
	switch name := r.Job.Request.New; step {
	case op.PlanJoin:
		return prose("Check %s, and plan its join", name)
	case op.ClaimJoin:
		return "Keep other changes out"
	case op.PrepareHost:
		return prose("Give %s its keys and configuration", name)
	case op.AddLearner:
		return prose("Add a learner for %s", name)
	case op.StartHost:
		return prose("Start %s", name)
	case op.AwaitVote:
		return prose("Wait until %s votes", name)
	case op.AwaitReady:
		return prose("Wait until %s serves the API", name)
	case op.FinishJoin:
		return prose("Let %s stay", name)
	case op.UndoJoin:
		return prose("Take the join of %s back", name)
	case op.FreeClaim:
		return "Let other changes in"
	}
	return ""
}
