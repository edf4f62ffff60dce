package starter

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/workflows"
)

// Follow calls changed with a run's status now and after each change, and returns its result.
// A run that was refused, failed or cancelled has a result too, with a Refusal. An error means only
// that the run could not be followed: it may go on.
func (c *Client) Follow(ctx context.Context, ref Ref, changed func(workflows.Status)) (workflows.Result, error) {
	run, err := c.Describe(ctx, ref)
	if err != nil {
		return workflows.Result{}, err
	}
	changed(run.Status)
	if !run.Open() {
		return c.resultOf(ctx, run)
	}
	for event, err := range c.events(ctx, run.Ref) {
		if err != nil {
			return workflows.Result{}, fmt.Errorf("follow workflow %s: %w", run.Workflow, err)
		}
		memo := event.GetWorkflowPropertiesModifiedEventAttributes().GetUpsertedMemo()
		if memo == nil || event.GetEventId() <= run.events {
			continue
		}
		if err := absorb(&run.Status, memo); err != nil {
			return workflows.Result{}, fmt.Errorf("read the status of workflow %s: %w", run.Workflow, err)
		}
		changed(run.Status)
	}
	return c.resultOf(ctx, run)
}

// resultOf waits for a run's end, and returns its result however it ended.
func (c *Client) resultOf(ctx context.Context, run Run) (result workflows.Result, err error) {
	err = c.temporal.GetWorkflow(ctx, run.Workflow, run.Run).Get(ctx, &result)
	if refused, ok := workflows.ResultOf(err); ok {
		result, err = refused, nil
	} else if ended, ok := errors.AsType[*temporal.WorkflowExecutionError](err); ok {
		result, err = run.cutShort(fmt.Sprint(ended.Unwrap())), nil
	}
	if result.Plan == nil {
		result.Plan = run.Status.Result.Plan
	}
	return result, err
}
