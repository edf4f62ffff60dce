package workflows

import (
	"cmp"
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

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

		refusal = r.rounds(ctx)
		r.settle(refusal)
		r.measure(ctx)
		whole = including(whole, r.status.Result)
		if refusal != nil {
			whole.Outcome, whole.State = "", stoppedAt(batch.Plan.Parts, i, r.status.Result.State)
			return withRest(*refusal, batch, batch.Plan.Parts[i+1:])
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

// stoppedAt says where a batch that stopped at one of its parts has left the cluster.
func stoppedAt(parts []Plan, stop int, state string) string {
	var sentences []string
	if stop > 0 {
		sentences = append(sentences, "Removed: "+namesOf(parts[:stop])+".")
	}
	sentences = append(sentences, fmt.Sprintf("Stopped at %s: %s", parts[stop].Subject, state))
	if rest := parts[stop+1:]; len(rest) > 0 {
		sentences = append(sentences, "Not begun: "+namesOf(rest)+".")
	}
	return strings.Join(sentences, " ")
}

func namesOf(parts []Plan) string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Subject.Name
	}
	return strings.Join(names, ", ")
}

// withRest adds to a refusal the commands for the parts that were not begun.
func withRest(refusal Refusal, batch op.Job, rest []Plan) *Refusal {
	if len(rest) > 0 {
		refusal.Next += "\nAfter that, in this order:"
	}
	for _, part := range rest {
		refusal.Next += "\n" + op.Job{Request: batch.Request.Part(part), Plan: part}.Again()
	}
	return &refusal
}
