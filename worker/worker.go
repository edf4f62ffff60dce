// Package worker runs unseat's workflows and activities on a Temporal worker.
//
// To host them in a worker of your own:
//
//	clusters, err := worker.OpenDirectory("/etc/unseat/clusters", worker.DirectoryOptions{})
//	...
//	defer clusters.Close()
//	w := sdkworker.New(temporal, "unseat", worker.Options())
//	worker.Register(w, worker.Config{Clusters: clusters.Find})
package worker

import (
	"cmp"
	"encoding/json"
	"runtime/debug"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/unseat/unseat/activities"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/failure"
	"github.com/unseat/unseat/workflows"
)

// mostSteps bounds the steps that one worker runs at a time.
const mostSteps = 64

// MemoSizeWarning is the value for the client option of that name. Every plan is past the SDK's default of 2 KiB.
const MemoSizeWarning = 512 << 10

// Config is what a worker needs.
type Config struct {
	// Clusters finds a cluster by the name in a request. Use [Directory.Find], or a function around it.
	Clusters func(name string) (*Cluster, error)
	// Logger gets a line for each attempt at a step. It may be nil.
	Logger *zap.Logger
	// StopTimeout is how long a worker from [New] lets its steps finish once it is told to stop.
	StopTimeout time.Duration
}

// New returns a worker with everything registered. It is not started.
func New(c client.Client, taskQueue string, config Config) sdkworker.Worker {
	sdkworker.SetBinaryChecksum("unseat " + Version()) // or the SDK hashes the whole executable before it polls
	options := Options()
	options.WorkerStopTimeout = config.StopTimeout
	w := sdkworker.New(c, taskQueue, options)
	Register(w, config)
	return w
}

// Version returns the version of the running program.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(unknown)"
}

// Options returns the options with which to make a worker of your own. With the SDK's, heartbeats
// are held back until they are nearly late, and a step may be taken for dead and run again.
func Options() sdkworker.Options {
	return sdkworker.Options{
		// Both decide how soon a killed worker's run moves on.
		StickyScheduleToStartTimeout: 500 * time.Millisecond,
		MaxHeartbeatThrottleInterval: 250 * time.Millisecond,
		// On a busy machine a workflow task can stall for longer than the default second.
		DeadlockDetectionTimeout: 30 * time.Second,
		// A burst of plans waits in Temporal, where it costs no heartbeats and no memory.
		MaxConcurrentActivityExecutionSize: mostSteps,
	}
}

// Register adds the workflows and their activities to a worker.
func Register(registry sdkworker.Registry, config Config) {
	RegisterWorkflows(registry)
	registry.RegisterActivity(&activities.Activities{
		Clusters: config.Clusters, Logger: cmp.Or(config.Logger, zap.NewNop()),
	})
	registry.RegisterActivityWithOptions(func() error { return nil },
		activity.RegisterOptions{Name: workflows.PingActivity})
}

// WorkflowRegistry is a worker or a replayer.
type WorkflowRegistry interface {
	RegisterWorkflowWithOptions(w any, options workflow.RegisterOptions)
}

// RegisterWorkflows adds the workflows alone.
func RegisterWorkflows(registry WorkflowRegistry) {
	register := func(name string, run removal) {
		registry.RegisterWorkflowWithOptions(strictly(run), workflow.RegisterOptions{Name: name})
	}
	register(workflows.RemoveControllerType, workflows.RemoveController)
	register(workflows.JoinControllerType, workflows.JoinController)
	register(workflows.ReplaceControllerType, workflows.ReplaceController)
	register(workflows.RecoverQuorumType, workflows.RecoverQuorum)
	register(workflows.RemoveMachineType, workflows.RemoveMachine)
	register(workflows.RemoveControllersType, workflows.RemoveControllers)
}

// removal is one of the workflows.
type removal func(workflow.Context, op.Request) (op.Result, error)

// strictly decodes a workflow's input itself, so that a bad one ends in a refusal like any other.
// The SDK would drop a second input unseen.
func strictly(run removal) func(workflow.Context, json.RawMessage, json.RawMessage) (op.Result, error) {
	bad := func(facts reason.Facts) (op.Result, error) {
		return op.Result{}, failure.Of(op.Result{Refusal: refuse(facts), Side: op.Before, State: explain.Untouched})
	}
	return func(ctx workflow.Context, input, surplus json.RawMessage) (op.Result, error) {
		if len(surplus) > 0 {
			return bad(reason.SurplusInput{})
		}
		var request op.Request
		if err := json.Unmarshal(input, &request); err != nil && len(input) > 0 {
			return bad(reason.UnreadableInput{Error: err.Error()})
		}
		return run(ctx, request)
	}
}

// refuse words facts that suggest no command.
func refuse(facts reason.Facts) *op.Refusal { return explain.Writer{}.Refusal(reason.Of(facts)) }
