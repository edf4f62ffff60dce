package main

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/workflows"
)

// Replacement is the input of ReplaceController.
type Replacement struct {
	Cluster string `json:"cluster"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

const (
	provisionActivity = "Provision"
	joinTimeout       = 30 * time.Minute
)

// ReplaceController joins a new controller, waits until it votes, and removes the old one.
func ReplaceController(ctx workflow.Context, in Replacement) (workflows.Result, error) {
	children := workflows.ChildOptions{TaskQueue: workflow.GetInfo(ctx).TaskQueueName}
	removal := workflows.Request{Cluster: in.Cluster, Host: in.Old}
	plan := func() (workflows.Result, error) {
		dryRun := removal
		dryRun.DryRun = true
		return workflows.RemoveAsChild(ctx, dryRun, children)
	}

	// Learn of a refusal before paying for a machine, and pin the member, since names get reused.
	before, err := plan()
	if err != nil {
		return before, err
	}
	if before.Plan.Idle {
		return before, errors.New(in.Old + " is not a member, so there is nothing to replace")
	}
	removal.MemberID = before.MemberID

	provisioning := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	if err := workflow.ExecuteActivity(provisioning, provisionActivity, in).Get(ctx, nil); err != nil {
		return workflows.Result{}, err
	}

	// While the newcomer catches up, a plan may well be refused.
	deadline := workflow.Now(ctx).Add(joinTimeout)
	for pause := time.Second; ; pause = min(2*pause, time.Minute) {
		now, err := plan()
		if err == nil && now.Plan.After.Healthy > before.Plan.After.Healthy &&
			now.Plan.After.Voters > before.Plan.After.Voters {
			return workflows.RemoveAsChild(ctx, removal, children)
		}
		if workflow.Now(ctx).After(deadline) {
			return now, errors.Join(fmt.Errorf("%s did not become a healthy voter within %s", in.New, joinTimeout), err)
		}
		if err := workflow.Sleep(ctx, pause); err != nil {
			return workflows.Result{}, err
		}
	}
}
