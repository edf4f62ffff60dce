package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// RemoveControllers takes the request's Hosts out of their cluster.
//
// It judges all the removals before it begins any. Then it goes one at a time, each as
// [RemoveController] does and from fresh facts, and stops at the first refusal.
func RemoveControllers(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request)
	if err != nil {
		return Result{}, err
	}
	refusal := r.validate(ctx, RemoveControllersType)
	if refusal == nil {
		refusal = r.plan(ctx)
	}
	if refusal == nil && !request.DryRun && !r.job.Plan.Idle {
		if refusal = r.awaitApproval(ctx); refusal == nil {
			refusal = r.removeEach(ctx)
		}
	}
	return r.end(ctx, refusal)
}

// removeEach lends the run to each part of the plan in turn.
func (r *run) removeEach(ctx workflow.Context) (refusal *Refusal) {
	batch, whole := r.job, r.status.Result
	defer func() {
		r.job, r.status.Result = batch, whole
		r.publish(ctx)
		r.publishPlan(ctx)
	}()
	whole.Outcome, whole.State = AlreadyRemoved, ""
	for i, part := range batch.Plan.Parts {
		r.job.Request, r.job.Plan = batch.Request.Part(part), part
		r.job.Holder.Round = i * mostRounds // no two rounds of a run hold the claim under one name
		r.mayReplan, r.firstStep, r.gate.granted = false, len(r.status.Steps), part.Digest
		r.status.Result = untouched(r.job.Request)
		r.status.Result.MemberID, r.status.Result.Removals = part.Subject.MemberID, whole.Removals
		r.status.Result.Side = part.Side()

		refusal = r.rounds(ctx)
		r.settle(refusal)
		r.measure(ctx)
		whole = including(whole, r.status.Result)
		rest := batch.Plan.Parts[i+1:]
		whole.Side = op.SideOfBatch(r.status.Result.Side, rest)
		if refusal != nil {
			whole.Outcome, whole.State = "", explain.BatchState(batch.Plan.Parts, i, r.status.Result.State)
			return r.writer().WithRest(*refusal, requestsFor(batch.Request, rest))
		}
	}
	return nil
}

// including adds the result of one removal to that of its batch.
func including(whole, part Result) Result {
	if part.Outcome == Removed {
		whole.Outcome = Removed
	}
	whole.Changes, whole.Notes = append(whole.Changes, part.Changes...), append(whole.Notes, part.Notes...)
	whole.FollowUps = english.AppendNew(whole.FollowUps, part.FollowUps)
	whole.Backup, whole.Membership = cmp.Or(part.Backup, whole.Backup), cmp.Or(part.Membership, whole.Membership)
	part.Plan, part.Removals = nil, nil
	whole.Removals = append(whole.Removals, part)
	return whole
}

// requestsFor returns the request that carries out each of these parts of a batch.
func requestsFor(batch Request, parts []Plan) []Request {
	var requests []Request
	for _, part := range parts {
		requests = append(requests, batch.Part(part).Pinned(part))
	}
	return requests
}
