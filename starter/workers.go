package starter

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
)

const (
	// pollerPatience allows for a worker that is just starting.
	pollerPatience = 3 * time.Second
	// pickupPatience is for a queue that lists a poller, as it does for minutes after the worker's death.
	pickupPatience = 15 * time.Second
	pollInterval   = 25 * time.Millisecond
)

func (c *Client) noWorker(taskQueue string) *op.Refusal {
	return refuse(nil, reason.QueueUnpolled{TaskQueue: taskQueue, Namespace: c.options.Namespace})
}

// AwaitWorker refuses with NoWorker if nobody polls a run's task queue, so that the run cannot move.
func (c *Client) AwaitWorker(ctx context.Context, ref Ref) error {
	if c.options.LocalWorker {
		return nil
	}
	described, err := c.temporal.DescribeWorkflowExecution(ctx, ref.Workflow, ref.Run)
	if err != nil {
		return fmt.Errorf("describe workflow %s: %w", ref.Workflow, err)
	}
	return c.awaitPollers(ctx, described.GetExecutionConfig().GetTaskQueue().GetName())
}

func (c *Client) awaitPollers(ctx context.Context, taskQueue string) error {
	began := time.Now()
	return poll(ctx, func() (bool, error) {
		queue, err := c.temporal.DescribeTaskQueue(ctx, taskQueue, enums.TASK_QUEUE_TYPE_WORKFLOW)
		switch {
		case err != nil:
			return false, fmt.Errorf("look for workers on task queue %q: %w", taskQueue, err)
		case len(queue.GetPollers()) == 0 && time.Since(began) > pollerPatience:
			return false, c.noWorker(taskQueue)
		}
		return len(queue.GetPollers()) > 0, nil
	})
}

// awaitPickup terminates a run that no worker has begun. Should one begin it meanwhile, its first steps only read.
func (c *Client) awaitPickup(ctx context.Context, ref Ref) error {
	waiting, cancel := context.WithTimeoutCause(ctx, pickupPatience, c.noWorker(c.options.TaskQueue))
	defer cancel()
	for event, err := range c.events(waiting, ref) {
		if err != nil {
			if deadline, _ := waiting.Deadline(); waiting.Err() != nil || time.Until(deadline) < time.Second {
				<-waiting.Done() // the server gives up a moment before we do
				err = context.Cause(waiting)
			}
			ended := c.temporal.TerminateWorkflow(context.WithoutCancel(ctx), ref.Workflow, ref.Run, err.Error())
			return errors.Join(err, ended)
		}
		if event.GetEventType() == enums.EVENT_TYPE_WORKFLOW_TASK_STARTED {
			break
		}
	}
	return nil
}

// AwaitCaughtUp returns once a worker has run the workflow's code on all that has happened to the
// run, such as a request to cancel it.
func (c *Client) AwaitCaughtUp(ctx context.Context, ref Ref) error {
	return poll(ctx, func() (bool, error) {
		described, err := c.temporal.DescribeWorkflowExecution(ctx, ref.Workflow, ref.Run)
		return described.GetPendingWorkflowTask() == nil, err
	})
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := background.Pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}
