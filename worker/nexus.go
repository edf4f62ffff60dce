package worker

import (
	"context"
	"encoding/json"

	"github.com/nexus-rpc/sdk-go/nexus"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporalnexus"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/unseat/unseat/workflows"
)

// RegisterNexus adds the service through which other namespaces start a removal. It is reachable
// only once a Nexus endpoint points at the worker's task queue.
func RegisterNexus(registry sdkworker.NexusServiceRegistry) {
	service := nexus.NewService(workflows.NexusService)
	service.MustRegister(temporalnexus.MustNewWorkflowRunOperationWithOptions(
		temporalnexus.WorkflowRunOperationOptions[json.RawMessage, workflows.Result]{
			Name: workflows.NexusOperation, Handler: startForNexus,
		}))
	registry.RegisterNexusService(service)
}

// startForNexus passes the input on as it came, so that the workflow refuses a bad one in its own words.
func startForNexus(
	ctx context.Context, input json.RawMessage, call nexus.StartOperationOptions,
) (temporalnexus.WorkflowHandle[workflows.Result], error) {
	// A call that is sent again has the same ID, and so starts no second run.
	options := client.StartWorkflowOptions{ID: "unseat-nexus-" + call.RequestID}
	var request workflows.Request
	if json.Unmarshal(input, &request) == nil {
		options.StaticSummary = workflows.Summary(request)
	}
	return temporalnexus.ExecuteUntypedWorkflow[workflows.Result](ctx, call, options, workflows.TypeFor(request), input)
}
