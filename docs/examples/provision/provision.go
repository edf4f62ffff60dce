package main

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/workflows"
)

// Replacement is the input of ProvisionAndReplace.
type Replacement struct {
	Cluster string `json:"cluster"`
	Old     string `json:"old"`
	New     string `json:"new"`
}

const provisionActivity = "Provision"

// ProvisionAndReplace has a machine made, and puts it in the place of a controller.
func ProvisionAndReplace(ctx workflow.Context, in Replacement) (workflows.Result, error) {
	children := workflows.ChildOptions{TaskQueue: workflow.GetInfo(ctx).TaskQueueName}

	// Learn of a refusal before paying for a machine, and pin the member, since names get reused.
	plan, err := workflows.RemoveAsChild(ctx, workflows.Request{Cluster: in.Cluster, Host: in.Old, DryRun: true}, children)
	if err != nil {
		return plan, err
	}

	provisioning := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 3},
	})
	if err := workflow.ExecuteActivity(provisioning, provisionActivity, in).Get(ctx, nil); err != nil {
		return workflows.Result{}, err
	}

	request := workflows.Request{Cluster: in.Cluster, Old: in.Old, MemberID: plan.MemberID, New: in.New}
	return workflows.ReplaceAsChild(ctx, request, children)
}
