package main

import (
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/starter"
)

// runView adds to the steps what a person must see once: the plan, and how to approve it.
type runView struct {
	*app
	seen, asked string // digests
	began       time.Time
}

// quietStart is how long the steps before the plan are held back, so that bad input gets its one line alone.
const quietStart = 2 * time.Second

func (v *runView) update(run starter.Run) {
	status, plan := run.Status, run.Status.Result.Plan
	if plan == nil && time.Since(v.began) < quietStart {
		return
	}
	// The plan arrives a moment before the end of the step that made it.
	planning := func(step op.StepStatus) bool { return step.Step.Plans() && step.Ended.IsZero() }
	// A batch that has run its parts goes back to its own plan.
	over := plan != nil && len(plan.Parts) > 0 && len(status.Result.Removals) > 0
	if plan != nil && plan.Digest != v.seen && !plan.Idle && !over && !slices.ContainsFunc(status.Steps, planning) {
		v.seen = plan.Digest
		v.console.draw(status.Steps[:stepsToPlan(status.Steps)])
		v.show(status, *plan)
		v.console.endParagraph()
	}
	if starter.AwaitsApproval(status) && !run.Cancelling && plan.Digest != v.asked {
		v.asked = plan.Digest
		v.console.draw(status.Steps[:len(status.Steps)-1])
		v.console.notice(strings.Split(approvalAdvice(run, v.selector()), "\n")...)
		v.console.endParagraph()
	}
	v.console.draw(status.Steps)
}

// show gives a part of a batch one line, since its plan was shown with the whole. A replan may change it.
func (v *runView) show(status op.Status, plan op.Plan) {
	if request := status.Request; request.Batch() && len(plan.Parts) == 0 && !request.Replan {
		v.console.notice("Next: " + report.Goal(plan) + ".")
	} else {
		v.console.say(report.Plan(v.console.style(), plan))
	}
}

// stepsToPlan counts the steps up to the one that made the latest plan.
func stepsToPlan(steps []op.StepStatus) int {
	for i, step := range slices.Backward(steps) {
		if step.Step.Plans() {
			return i + 1
		}
	}
	return 0
}

func approvalAdvice(run starter.Run, selector []string) string {
	digest, wait := run.Status.Result.Plan.Digest, run.Status.Request.ApprovalWait()
	return explain.Writer{Selector: selector}.HowToApprove(run.Run, digest, wait)
}
