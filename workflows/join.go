package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// JoinControllerType is the workflow type for a [Request] that has New alone. Its output is a [Result].
const JoinControllerType = "JoinController"

// The outcomes of a join and of a replacement.
const (
	Joined          = op.Joined
	AlreadyJoined   = op.AlreadyJoined
	Replaced        = op.Replaced
	AlreadyReplaced = op.AlreadyReplaced
)

// JoinController makes a blank host a controller like the others.
//
// Until the host votes and serves, any failure or cancellation is undone, and leaves it blank. Its error always
// carries a result: see [ResultOf].
func JoinController(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request.AsJoin())
	if err != nil {
		return Result{}, err
	}
	refusal := r.validate(ctx, JoinControllerType)
	if refusal == nil {
		refusal = r.agree(ctx)
	}
	if refusal == nil && r.hasWork() {
		if refusal = r.join(ctx); refusal == nil {
			r.succeed(Joined)
		}
	}
	return r.end(ctx, refusal)
}

// join carries out the job's plan of a join.
func (r *run) join(ctx workflow.Context) *Refusal {
	steady, _ := workflow.NewDisconnectedContext(ctx)
	// Each step runs only if the plan needs it.
	refusal := r.inOrder(ctx,
		r.step(ctx, op.ClaimJoin),
		r.step(ctx, op.PrepareHost),
		r.step(ctx, op.AddLearner),
		r.step(ctx, op.StartHost),
		r.step(ctx, op.AwaitVote),
		r.step(ctx, op.AwaitReady),
	)
	if refusal != nil {
		return r.undoJoin(steady, refusal)
	}

	plan, result := r.job.Plan, &r.status.Result
	member, _ := admit.Added(*plan.Join, plan.Membership, *result.Membership)
	result.Joined = &op.Member{Host: plan.Subject.Name, MemberID: member.ID}
	report, failed := r.change(steady, op.FinishJoin, r.job)
	switch {
	case failed != nil:
		r.standJoin(reason.StateJoinUnfinished)
	case report.Left != nil:
		r.standJoin(reason.StateJoinStays)
	default:
		return nil
	}
	return r.refuse(reason.JoinUnfinished{Subject: plan.Subject, Failed: cmp.Or(failed, report.Left),
		Again: r.job.Request})
}

func (r *run) undoJoin(ctx workflow.Context, cause *Refusal) *Refusal {
	subject := r.job.Plan.Subject
	switch report, failed := r.undo(ctx, op.UndoJoin); {
	case report.Standing == op.TakenOver:
		r.standJoin(reason.StateJoinTakenOver)
		return r.refuse(reason.RunTakenOver{Subject: subject, Stopped: cause})
	case failed != nil || report.Left != nil:
		r.standJoin(reason.StateJoinNotUndone)
		return r.refuse(reason.JoinNotUndone{Subject: subject, Stopped: cause, Undo: cmp.Or(failed, report.Left)})
	case report.Standing == op.HasJoined:
		r.standJoin(reason.StateJoinStays)
	case r.job.Plan.Join.Manual():
		r.standJoin(reason.StateJoinNotAwaited)
	default:
		r.standJoin(reason.StateJoinUndone)
	}
	return cause
}

// standJoin records where a join has left the cluster.
func (r *run) standJoin(state reason.JoinState) {
	result := &r.status.Result
	result.State = explain.JoinState(state, r.job.Plan.Subject)
	if !r.job.Request.Replaces() {
		result.Side = state.Side()
	}
}

// succeed completes the result of a join, a replacement or a recovery.
func (r *run) succeed(outcome Outcome) {
	result := &r.status.Result
	result.Outcome, result.Side, result.State = outcome, After, ""
	result.FollowUps = english.AppendNew(result.FollowUps, result.Plan.FollowUps)
	if outcome == Joined {
		result.MemberID = result.Joined.MemberID
	}
	if newcomer := result.Plan.Join; newcomer != nil && newcomer.Present {
		result.Outcome = AlreadyJoined
	}
}

// planner returns the step that makes the next plan. Once a replacement has joined its host, only a removal is left.
func (r *run) planner() op.Step {
	if r.job.Request.Recovers() {
		return op.PlanRecovery
	}
	if goal := r.job.Plan.Goal; r.job.Request.Joins() && goal != op.RemoveMember && goal != op.CleanUp {
		return op.PlanJoin
	}
	return op.Identify
}
