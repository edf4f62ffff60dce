package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// PingActivity does nothing. That it runs shows that a task queue has one of unseat's workers.
const PingActivity = "UnseatPing"

// ChildOptions configure a child workflow. The zero value is ready to use.
type ChildOptions struct {
	// TaskQueue is that of unseat's workers. The default is [TaskQueue].
	TaskQueue string
	// WorkflowID is where approvals go. By default Temporal picks one.
	WorkflowID string
	// PickupTimeout is how long to wait for a worker before the refusal [NoWorker]. The default is 15 seconds.
	PickupTimeout time.Duration
}

// RemoveAsChild runs a removal, or a batch, as a child workflow, and waits for its end.
//
// If ctx is cancelled, it returns only once the child has undone its changes, or has cleaned up if
// it was too late for that. If the parent closes in any other way, the child is cancelled too, and
// not terminated with its host stopped, as it would be by default.
//
// When the removal is refused, fails or is cancelled, the result comes with the error. Its Refusal
// says why, and its State where that has left the cluster.
func RemoveAsChild(ctx workflow.Context, request Request, options ChildOptions) (Result, error) {
	return asChild(ctx, TypeFor(request), request, options)
}

// JoinAsChild runs [JoinController] as [RemoveAsChild] runs a removal.
func JoinAsChild(ctx workflow.Context, request Request, options ChildOptions) (Result, error) {
	return asChild(ctx, JoinControllerType, request.AsJoin(), options)
}

// ReplaceAsChild runs [ReplaceController] as [RemoveAsChild] runs a removal.
func ReplaceAsChild(ctx workflow.Context, request Request, options ChildOptions) (Result, error) {
	return asChild(ctx, ReplaceControllerType, request.AsReplacement(), options)
}

// RecoverAsChild runs [RecoverQuorum] as [RemoveAsChild] runs a removal.
func RecoverAsChild(ctx workflow.Context, request Request, options ChildOptions) (Result, error) {
	return asChild(ctx, RecoverQuorumType, request.AsRecovery(), options)
}

func asChild(ctx workflow.Context, workflowType string, request Request, options ChildOptions) (Result, error) {
	queue := cmp.Or(options.TaskQueue, TaskQueue)
	if err := awaitWorker(ctx, request, queue, cmp.Or(options.PickupTimeout, 15*time.Second)); err != nil {
		return explained(Result{}, err)
	}
	// These replace any child options in ctx: a time-out there would end the run with no undo.
	ctx = workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		TaskQueue: queue, WorkflowID: options.WorkflowID, StaticSummary: Summary(request),
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL, WaitForCancellation: true,
	})
	var result Result
	err := workflow.ExecuteChildWorkflow(ctx, workflowType, request).Get(ctx, &result)
	return explained(result, err)
}

// awaitWorker keeps a child from waiting on a queue that nobody polls, to begin days later.
func awaitWorker(ctx workflow.Context, request Request, queue string, patience time.Duration) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, Summary: "Look for a worker",
		ScheduleToStartTimeout: patience, StartToCloseTimeout: 5 * time.Second,
		// Someone else's worker on that queue fails it, as an activity that it does not know.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	err := workflow.ExecuteActivity(ctx, PingActivity).Get(ctx, nil)
	failed, ok := errors.AsType[*temporal.ActivityError](err)
	if !ok || temporal.IsCanceledError(err) {
		return err
	}
	result := untouched(request)
	result.Refusal = word(explain.Writer{}, reason.Of(reason.PingUnanswered{
		TaskQueue: queue, Namespace: workflow.GetInfo(ctx).Namespace, Error: failed.Unwrap().Error(),
	}))
	return failure.Of(result)
}

// explained puts in place of a result the one that its error carries, if any.
func explained(result Result, err error) (Result, error) {
	if carried, ok := ResultOf(err); ok {
		result = carried
	}
	return result, err
}
