package activities

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// checkAncestors refuses an unpinned request if its parent workflow recurs, or any workflow above that.
// It stops at one whose history has expired, or that the worker may not read.
func checkAncestors(ctx context.Context, request op.Request, ancestor *op.Execution) error {
	for ancestor != nil {
		head, err := activity.GetClient(ctx).WorkflowService().GetWorkflowExecutionHistory(ctx,
			&workflowservice.GetWorkflowExecutionHistoryRequest{
				Namespace:       ancestor.Namespace,
				Execution:       &common.WorkflowExecution{WorkflowId: ancestor.Workflow, RunId: ancestor.Run},
				MaximumPageSize: 1,
			})
		_, expired := errors.AsType[*serviceerror.NotFound](err)
		_, denied := errors.AsType[*serviceerror.PermissionDenied](err)
		if err != nil && !expired && !denied {
			return fmt.Errorf("find out how workflow %s was started: %w", ancestor.Workflow, err)
		}
		events := head.GetHistory().GetEvents()
		if len(events) == 0 {
			return nil
		}
		start := events[0].GetWorkflowExecutionStartedEventAttributes()
		_, scheduled := start.GetSearchAttributes().GetIndexedFields()[op.ScheduledByAttribute]
		if how := op.RecurrenceOf(start.GetAttempt(), start.GetCronSchedule(), scheduled); how != "" {
			return reason.Of(reason.UnpinnedRecurrence{Request: request, How: how, Caller: ancestor.Workflow})
		}
		parent := start.GetParentWorkflowExecution()
		if parent == nil {
			return nil
		}
		ancestor = &op.Execution{
			Namespace: start.GetParentWorkflowNamespace(), Workflow: parent.GetWorkflowId(), Run: parent.GetRunId(),
		}
	}
	return nil
}
