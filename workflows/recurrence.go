package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// pinsChange is the version from which a Schedule's run needs a pin, and a batch's memberIDs count as one.
const pinsChange = "recurring-runs-pin-members"

// recurrence tells how the current workflow recurs, be it a removal or its caller.
func recurrence(ctx workflow.Context) op.Recurrence {
	info, scheduledBy := workflow.GetInfo(ctx), temporal.NewSearchAttributeKeyKeyword(op.ScheduledByAttribute)
	scheduled := workflow.GetTypedSearchAttributes(ctx).ContainsKey(scheduledBy)
	return op.RecurrenceOf(info.Attempt, info.CronSchedule, scheduled)
}

// checkPins refuses a run that recurs, if its names may have passed to the hosts' replacements since the last one.
func (r *run) checkPins(ctx workflow.Context) *Refusal {
	request, how, info := r.job.Request, recurrence(ctx), workflow.GetInfo(ctx)
	refuse := how != "" && !request.Repeatable()
	refusedBefore := (info.Attempt > 1 || info.CronSchedule != "") && request.MemberID == 0 && !request.DryRun
	if refuse != refusedBefore && !since(ctx, pinsChange) {
		refuse = refusedBefore
	}
	if !refuse {
		return nil
	}
	return r.refuse(reason.UnpinnedRecurrence{Request: request, How: how})
}

// parentToCheck returns the workflow whose recurrence the first step must look up, if any. Temporal
// tells a child nothing of how its parent was started.
func (r *run) parentToCheck(ctx workflow.Context) *op.Execution {
	info := workflow.GetInfo(ctx)
	parent := info.ParentWorkflowExecution
	if parent == nil || r.job.Request.Repeatable() || len(r.status.Steps) > 0 {
		return nil
	}
	return &op.Execution{Namespace: info.ParentWorkflowNamespace, Workflow: parent.ID, Run: parent.RunID}
}

// since reports whether the run has a change, which it lacks if it passed this point under an earlier release.
func since(ctx workflow.Context, change string) bool {
	return workflow.GetVersion(ctx, change, workflow.DefaultVersion, 1) == 1
}
