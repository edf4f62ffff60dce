package activities

import (
	"context"
	"fmt"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
)

// CheckMachine makes sure that the Machine's deletion can follow the leave.
func (a *Activities) CheckMachine(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines protocol.Machines) (op.Report, error) {
		return op.Report{}, try.removal(ctx, job).CheckMachine(ctx, machines)
	})
}

// DeleteMachine has the Machine of a member that has left deleted, and waits until it is gone.
func (a *Activities) DeleteMachine(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines protocol.Machines) (op.Report, error) {
		return try.removal(ctx, job).DeleteMachine(ctx, machines, func(m k8s.Machine, wait k8s.MachineWait) {
			try.detail(ctx, fmt.Sprintf("%s: %s", m.Object, explain.MachineWait(wait)))
		})
	})
}

// DiagnoseMachine finds out whether the request's Machines ever had an instance, and returns the plan.
func (a *Activities) DiagnoseMachine(
	ctx context.Context, request op.Request, parent *op.Execution,
) (op.Diagnosed, error) {
	return run(ctx, a, request, func(ctx context.Context, try *attempt) (op.Diagnosed, error) {
		if err := checkAncestors(ctx, request, parent); err != nil {
			return op.Diagnosed{}, err
		}
		plan, err := try.observer().Planner().PlanRelease(ctx, request)
		mustApprove := try.cluster.Policy().RequireApproval
		return op.Diagnosed{Plan: try.writer(request).Plan(plan), MustApprove: mustApprove}, err
	})
}

// ReleaseMachine drops the finalizers that the plan names.
func (a *Activities) ReleaseMachine(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onMachines(ctx, job, func(ctx context.Context, try *attempt, machines protocol.Machines) (op.Report, error) {
		return try.removal(ctx, job).Release(ctx, machines, func(m k8s.Machine) {
			try.detail(ctx, fmt.Sprintf("%s: %s", m.Object, m.Stage))
		})
	})
}

func (a *Activities) onMachines(
	ctx context.Context, job op.Job, step func(context.Context, *attempt, protocol.Machines) (op.Report, error),
) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		machines, err := try.observer().Machines(ctx, job.Plan.Others)
		if err != nil {
			return op.Report{}, err
		}
		return step(try.awaitingWebhooks(ctx, job), try, machines)
	})
}
