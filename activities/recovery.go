package activities

import (
	"context"

	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol/recovery"
)

// PlanRecovery reads each survivor's log, and returns the plan that wins the quorum back.
func (a *Activities) PlanRecovery(ctx context.Context, in observed.Findings) (op.Plan, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (op.Plan, error) {
		planned, err := try.observer().RecoveryPlanner().Plan(ctx, in)
		return try.writer(in.Request).Plan(planned), err
	})
}

// StopSurvivors stops all survivors, and has each keep a verified copy of its data.
func (a *Activities) StopSurvivors(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.Stop)
}

// RebuildData makes the new members' data, and puts it beside the old.
func (a *Activities) RebuildData(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.Rebuild)
}

// ReplaceData replaces the first survivor's data. It is the point of no return.
func (a *Activities) ReplaceData(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.Replace)
}

// StartMembers replaces the other survivors' data, starts all, and waits until each is a healthy voter.
func (a *Activities) StartMembers(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.Start)
}

// ResetClaim waits for the API, and frees the claim that has come with the data.
func (a *Activities) ResetClaim(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.ResetClaim)
}

// UndoRecovery puts the survivors back, unless the first has its new data.
func (a *Activities) UndoRecovery(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onSurvivors(ctx, job, recovery.Recovery.Undo)
}

func (a *Activities) onSurvivors(
	ctx context.Context, job op.Job, step func(recovery.Recovery, context.Context) (op.Report, error),
) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		observer := try.observer()
		return step(recovery.Recovery{Cluster: observer.Seams(), Survivors: try.cluster, Lookout: observer, Job: job}, ctx)
	})
}
