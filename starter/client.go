// Package starter starts, follows and answers removals through a Temporal client.
//
// It reads a run from its memo and its history, never by a query, so that looking at a run needs no
// worker and moves nothing forward.
package starter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/workflows"
)

// Options configure a Client. The zero value suits a fleet on the default task queue.
type Options struct {
	// Namespace must be the one that the Temporal client was made for.
	Namespace string
	TaskQueue string
	// LocalWorker means that a worker on the same Temporal client will run the workflow.
	LocalWorker bool
}

// Client is a typed view of the removals in one Temporal namespace.
type Client struct {
	temporal client.Client
	options  Options
}

// New wraps a Temporal client, which stays the caller's to close.
func New(temporal client.Client, options Options) *Client {
	options.Namespace = cmp.Or(options.Namespace, client.DefaultNamespace)
	options.TaskQueue = cmp.Or(options.TaskQueue, workflows.TaskQueue)
	return &Client{temporal, options}
}

// ErrRunning means that the cluster has a removal that has not ended. [Client.Running] finds it.
var ErrRunning = errors.New("a removal is running on this cluster")

// localTaskTimeout is how long a workflow task that died with its process holds up the resumption.
const localTaskTimeout = 2 * time.Second

// WorkflowID returns the ID under which all removals of a cluster run, so that only one runs at a time.
func WorkflowID(cluster string) string { return "unseat-remove-" + cluster }

// Start starts a removal, a batch, or a dry run. It returns once a worker has the run: one that no worker
// takes is ended with the refusal NoWorker, lest it begin hours later with nobody watching.
func (c *Client) Start(ctx context.Context, request workflows.Request) (Ref, error) {
	if request.Old != "" {
		request = request.AsReplacement()
	}
	if _, why := parse.Request(request); why != nil {
		return Ref{}, explain.Writer{}.Refusal(why)
	}
	options := client.StartWorkflowOptions{
		ID:            WorkflowID(request.Cluster),
		TaskQueue:     c.options.TaskQueue,
		Memo:          map[string]any{workflows.StatusMemo: workflows.Status{Request: request}},
		StaticSummary: workflows.Summary(request),

		WorkflowIDConflictPolicy:                 enums.WORKFLOW_ID_CONFLICT_POLICY_FAIL,
		WorkflowExecutionErrorWhenAlreadyStarted: true,
	}
	if request.DryRun {
		options.ID = "unseat-plan-" + request.Cluster + "-" + strings.ToLower(rand.Text()[:10])
	}
	if c.options.LocalWorker {
		options.EnableEagerStart, options.WorkflowTaskTimeout = true, localTaskTimeout
	} else if err := c.awaitPollers(ctx, c.options.TaskQueue); err != nil {
		return Ref{}, err
	}
	if err := ctx.Err(); err != nil {
		return Ref{}, err
	}
	// A start that is cut short may still happen, and the caller would not know what to cancel.
	run, err := c.temporal.ExecuteWorkflow(context.WithoutCancel(ctx), options, workflows.TypeFor(request), request)
	if taken, ok := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); ok {
		return Ref{}, c.whyTaken(ctx, Ref{Workflow: options.ID, Run: taken.RunId})
	}
	if err != nil {
		return Ref{}, fmt.Errorf("start the workflow: %w", err)
	}
	ref := Ref{Workflow: run.GetID(), Run: run.GetRunID()}
	if c.options.LocalWorker {
		return ref, nil
	}
	return ref, c.awaitPickup(ctx, ref)
}

// whyTaken tells a removal from another workflow under a cluster's ID, such as one whose type was misspelt.
func (c *Client) whyTaken(ctx context.Context, holder Ref) error {
	_, err := c.Describe(ctx, holder)
	if errors.Is(err, ErrNotFound) {
		return refuse(nil, reason.WorkflowIDTaken{Workflow: holder.Workflow})
	}
	return cmp.Or(err, ErrRunning)
}

// Cancel asks a run to stop. It undoes its changes if the member has not left, and else cleans up.
// It also ends a wait for a Machine, and gives up an undo that keeps trying.
func (c *Client) Cancel(ctx context.Context, ref Ref) error {
	if run, err := c.Describe(ctx, ref); err == nil && run.Cancelling && run.Status.Waits() {
		return c.temporal.SignalWorkflow(ctx, run.Workflow, run.Run, workflows.StopWaitingSignal, nil)
	}
	return c.temporal.CancelWorkflow(ctx, ref.Workflow, ref.Run)
}

// Approve lets a waiting run go on. It needs a worker, and fails if the approval is early or stale.
func (c *Client) Approve(ctx context.Context, ref Ref, approval workflows.Approval) error {
	return c.answer(ctx, ref, workflows.ApproveName, approval)
}

// Reject ends a waiting run, as Approve lets it go on.
func (c *Client) Reject(ctx context.Context, ref Ref, approval workflows.Approval) error {
	return c.answer(ctx, ref, workflows.RejectName, approval)
}

func (c *Client) answer(ctx context.Context, ref Ref, name string, approval workflows.Approval) error {
	if err := c.AwaitWorker(ctx, ref); err != nil {
		return err
	}
	update, err := c.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
		WorkflowID: ref.Workflow, RunID: ref.Run, UpdateName: name, Args: []any{approval},
		WaitForStage: client.WorkflowUpdateStageCompleted,
	})
	if err != nil {
		return err
	}
	return update.Get(ctx, nil)
}

// refuse words facts. The selector is the flags that name the cluster in the commands that it suggests.
func refuse(selector []string, facts reason.Facts) *workflows.Refusal {
	return explain.Writer{Selector: selector}.Refusal(reason.Of(facts))
}
