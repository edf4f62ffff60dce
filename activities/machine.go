package activities

import (
	"context"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/removal"
)

// CheckMachine makes sure that the Machine's deletion can follow the leave.
func (a *Activities) CheckMachine(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines removal.Machines) (cluster.Report, error) {
		return cluster.Report{}, try.removal(ctx, job).CheckMachine(ctx, machines)
	})
}

// DeleteMachine has the Machine of a member that has left deleted, and waits until it is gone.
func (a *Activities) DeleteMachine(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines removal.Machines) (cluster.Report, error) {
		return try.removal(ctx, job).DeleteMachine(ctx, machines, func(news string) { try.detail(ctx, news) })
	})
}

// DiagnoseMachine finds out whether the request's Machines ever had an instance, and returns the plan.
func (a *Activities) DiagnoseMachine(
	ctx context.Context, request cluster.Request, parent *cluster.Execution,
) (cluster.Diagnosed, error) {
	return run(ctx, a, request, func(ctx context.Context, try *attempt) (cluster.Diagnosed, error) {
		if err := checkAncestors(ctx, request, parent); err != nil {
			return cluster.Diagnosed{}, err
		}
		plan, err := try.PlanRelease(ctx, request)
		return cluster.Diagnosed{Plan: plan, MustApprove: try.MustApprove()}, err
	})
}

// ReleaseMachine drops the finalizers that the plan names.
func (a *Activities) ReleaseMachine(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines removal.Machines) (cluster.Report, error) {
		return try.removal(ctx, job).Release(ctx, machines, func(news string) { try.detail(ctx, news) })
	})
}

func (a *Activities) onMachines(ctx context.Context, job cluster.Job, step func(context.Context, *attempt, removal.Machines) (cluster.Report, error)) (cluster.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (cluster.Report, error) {
		machines, err := try.Machines(ctx, job.Plan.Others)
		if err != nil {
			return cluster.Report{}, err
		}
		return step(ctx, try, machines)
	})
}
