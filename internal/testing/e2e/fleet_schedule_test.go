//go:build lab && tools

package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

const callersQueue = "callers"

func callingParent(ctx workflow.Context, request op.Request) (op.Result, error) {
	if info := workflow.GetInfo(ctx); info.RetryPolicy != nil && info.Attempt == 1 {
		return op.Result{}, errors.New("the first attempt fails")
	}
	result, _ := workflows.RemoveAsChild(ctx, request, workflows.ChildOptions{}) // the result has the refusal
	return result, nil
}

func callingGrandparent(ctx workflow.Context, request op.Request) (result op.Result, err error) {
	err = workflow.ExecuteChildWorkflow(ctx, callingParent, request).Get(ctx, &result)
	return result, err
}

// scheduled has a Schedule start a workflow once, and returns how that ends.
func (f fleet) scheduled(workflowType any, queue string, request op.Request) ending {
	f.t.Helper()
	schedule, err := f.client.ScheduleClient().Create(f.t.Context(), client.ScheduleOptions{
		ID: rand.Text(), TriggerImmediately: true,
		Action: &client.ScheduleWorkflowAction{Workflow: workflowType, TaskQueue: queue, Args: []any{request}},
	})
	f.must(err)
	var id string
	f.must(lab.Await("the Schedule to start its run", func(ctx context.Context) error {
		described, err := schedule.Describe(ctx)
		if err != nil || len(described.Info.RecentActions) == 0 {
			return errors.Join(err, errors.New("it has started none"))
		}
		id = described.Info.RecentActions[0].StartWorkflowResult.WorkflowID
		return nil
	}))
	return f.result(id)
}

func TestFleetRecurringRunsMustPinTheirMembers(t *testing.T) {
	f := newFleet(t, lab.Spec{Hosts: lab.Hosts(5)})
	f.worker()
	callers := sdkworker.New(f.client, callersQueue, sdkworker.Options{DeadlockDetectionTimeout: time.Minute})
	callers.RegisterWorkflow(callingParent)
	callers.RegisterWorkflow(callingGrandparent)
	f.must(callers.Start())
	t.Cleanup(callers.Stop)

	one := op.Request{Cluster: "prod", Host: "cp3"}
	machines := op.Request{Cluster: "prod", Machines: []string{"default/m1"}, Release: true}
	batch := op.Request{Cluster: "prod", Hosts: []string{"cp4", "cp5"}, MemberIDs: []raft.ID{f.id("cp4")}}
	f.run("a Schedule starts each type with no pin", func(f fleet) {
		for _, request := range []op.Request{one, batch, machines} {
			f.scheduled(workflows.TypeFor(request), workflows.TaskQueue, request).refused(codes.BadRequest, "Schedule")
		}
	})
	f.run("a Schedule starts a caller", func(f fleet) {
		f.scheduled(callingParent, callersQueue, one).refused(codes.BadRequest, "its caller", "Temporal Schedule")
		f.scheduled(callingGrandparent, callersQueue, one).refused(codes.BadRequest, "its caller", "Schedule")
		f.scheduled(callingParent, callersQueue, machines).refused(codes.BadRequest, "its caller")
	})
	f.run("a caller is retried", func(f fleet) {
		retry := &temporal.RetryPolicy{InitialInterval: time.Millisecond}
		options := client.StartWorkflowOptions{ID: "retried", TaskQueue: callersQueue, RetryPolicy: retry}
		_, err := f.client.ExecuteWorkflow(f.t.Context(), options, callingParent, one)
		f.must(err)
		f.result(options.ID).refused(codes.BadRequest, "workflow retried", "retry policy")
		f.wantUntouched("cp3", "cp4", "cp5")
	})
	f.run("a dry run needs no pin", func(f fleet) {
		dry := one
		dry.DryRun = true
		f.scheduled(workflows.RemoveControllerType, workflows.TaskQueue, dry).is(op.Planned, f.id("cp3"))
	})
	f.run("a batch that pins all its members may recur", func(f fleet) {
		options := client.StartWorkflowOptions{ID: "cron", TaskQueue: workflows.TaskQueue, CronSchedule: "@every 1s"}
		pinned := batch.Pinning(f.id("cp5"))
		run, err := f.client.ExecuteWorkflow(f.t.Context(), options, workflows.RemoveControllersType, pinned)
		f.must(err)
		err = run.GetWithOptions(f.t.Context(), nil, client.WorkflowRunGetOptions{DisableFollowingRuns: true})
		if !workflow.IsContinueAsNewError(err) { // that is how each run of a cron workflow ends
			f.must(err)
		}
		f.must(f.client.TerminateWorkflow(f.t.Context(), options.ID, "", "the test is done"))
		f.wantMembers("cp1", "cp2", "cp3")
	})
	f.run("a Schedule removes a pinned member, and not its successor", func(f fleet) {
		pinned := one
		pinned.MemberID = f.id("cp3")
		f.scheduled(workflows.RemoveControllerType, workflows.TaskQueue, pinned).is(op.Removed, pinned.MemberID)
		_, err := f.Join(f.Host("cp3").Spec())
		f.must(err)
		f.scheduled(workflows.RemoveControllerType, workflows.TaskQueue, pinned)
		f.wantIntact("cp3")
	})
}
