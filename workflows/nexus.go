package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// The names under which other namespaces call a removal. The operation takes a [Request], for one
// host or several, and returns a [Result].
const (
	NexusService   = "unseat"
	NexusOperation = "remove"
)

// RemoveThroughNexus runs a removal in the namespace behind a Nexus endpoint, and waits for its end.
// It returns as [RemoveAsChild] does, and waits likewise if ctx is cancelled. If the caller is
// terminated, the removal runs on to its end.
func RemoveThroughNexus(ctx workflow.Context, endpoint string, request Request) (Result, error) {
	// The removal's own namespace cannot see how this workflow was started.
	if how := recurrence(ctx); how != "" && !request.Repeatable() && since(ctx, pinsChange) {
		result := untouched(request)
		result.Refusal = word(explain.Writer{}, reason.Of(reason.UnpinnedRecurrence{
			Request: request, How: how, Caller: workflow.GetInfo(ctx).WorkflowExecution.ID,
		}))
		return result, failure.Of(result)
	}
	options := workflow.NexusOperationOptions{
		Summary: Summary(request), CancellationType: workflow.NexusOperationCancellationTypeWaitCompleted,
	}
	var result Result
	service := workflow.NewNexusClient(endpoint, NexusService)
	err := service.ExecuteOperation(ctx, NexusOperation, request, options).Get(ctx, &result)
	return explained(result, err)
}
