package activities

import (
	"context"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol/join"
)

// PlanJoin ties the request to a blank host, judges the quorum, and returns the plan of a join or a replacement.
func (a *Activities) PlanJoin(ctx context.Context, in observed.Findings) (op.Plan, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (op.Plan, error) {
		planned, err := try.observer().JoinPlanner().Plan(ctx, in)
		return try.writer(in.Request).Plan(planned), err
	})
}

// ClaimJoin takes the cluster's one claim for a join.
func (a *Activities) ClaimJoin(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onNewcomer(ctx, job, join.Join.Claim)
}

// PrepareHost gives the newcomer its program, keys and configuration.
func (a *Activities) PrepareHost(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onNewcomer(ctx, job, join.Join.Prepare)
}

// AddLearner adds the newcomer's member, with no vote.
func (a *Activities) AddLearner(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onNewcomer(ctx, job, join.Join.AddLearner)
}

// StartHost starts the distribution on the newcomer.
func (a *Activities) StartHost(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onNewcomer(ctx, job, join.Join.Start)
}

// AwaitVote waits until the newcomer is a healthy voter.
func (a *Activities) AwaitVote(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.join(ctx, job).AwaitVote(ctx, try.joinReporter(ctx, job))
	})
}

// AwaitReady waits until the newcomer serves the API, and its Node is Ready.
func (a *Activities) AwaitReady(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.join(ctx, job).AwaitReady(ctx, try.joinReporter(ctx, job))
	})
}

// FinishJoin tells the newcomer that it stays, revokes its token, and frees the claim or passes it on.
func (a *Activities) FinishJoin(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.join(ctx, job).Finish(ctx, try.last())
	})
}

// UndoJoin takes back the newcomer's member, and leaves its host blank.
func (a *Activities) UndoJoin(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.join(ctx, job).Undo(ctx, try.last())
	})
}

// FreeClaim frees the claim of a replacement that has stopped between its parts.
func (a *Activities) FreeClaim(ctx context.Context, job op.Job) (op.Report, error) {
	return a.onNewcomer(ctx, job, join.Join.FreeClaim)
}

func (a *Activities) onNewcomer(
	ctx context.Context, job op.Job, step func(join.Join, context.Context) (op.Report, error),
) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return step(try.join(ctx, job), ctx)
	})
}

func (try *attempt) join(ctx context.Context, job op.Job) join.Join {
	base := try.removal(ctx, job)
	return join.Join{Cluster: base.Cluster, Newcomers: try.cluster, Job: base.Job, Recorder: base.Recorder}
}

// joinReporter tells the workflow of each milestone that is awaited. Its problems change too often for a history.
func (try *attempt) joinReporter(ctx context.Context, job op.Job) func(joining.Wait) {
	return func(wait joining.Wait) { try.detail(ctx, explain.Awaiting(*job.Plan.Join, wait.For)) }
}
