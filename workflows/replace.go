package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// ReplaceControllerType is the workflow type for a [Request] that has Old, and New unless that is the same machine.
// Its output is a [Result].
const ReplaceControllerType = "ReplaceController"

// ReplaceController puts a new controller in the place of an old one, under one claim.
//
// A healthy controller goes only once its successor votes and serves. Any other goes first. Each part is undone as in
// [JoinController] and [RemoveController], and one that is complete stays. Its error always carries a result: see
// [ResultOf].
func ReplaceController(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request.AsReplacement())
	if err != nil {
		return Result{}, err
	}
	refusal := r.validate(ctx, ReplaceControllerType)
	if refusal == nil {
		refusal = r.agree(ctx)
	}
	if refusal != nil || !r.hasWork() {
		return r.end(ctx, refusal)
	}

	whole := r.job
	switch {
	case whole.Plan.Goal == op.AddMember: // a run that was lost has removed the host's old member
		refusal = r.join(ctx)
	case whole.Plan.JoinsFirst():
		refusal = r.joinThenRemove(ctx, whole)
	default:
		refusal = r.removeThenJoin(ctx, whole)
	}
	r.job, r.status.Result.Plan, r.firstStep = whole, &whole.Plan, 0
	if r.status.Result.Outcome = ""; refusal == nil {
		r.succeed(Replaced)
	}
	return r.end(ctx, refusal)
}

func (r *run) joinThenRemove(ctx workflow.Context, whole op.Job) *Refusal {
	join, removal := whole.Plan.JoinAndRemoval()
	if !join.Idle {
		r.lend(whole, join, removal)
		if refusal := r.join(ctx); refusal != nil {
			return refusal
		}
	}
	if removal.Idle {
		return nil
	}
	r.lend(whole, removal, Plan{Idle: true})
	r.status.Result.State = explain.State(reason.StateNotRemoved, removal.Subject)
	if join.Idle {
		return r.removeOld(ctx)
	}
	refusal := r.planAfterJoin(ctx)
	if refusal == nil {
		refusal = r.removeOld(ctx)
	}
	if refusal != nil {
		r.freeClaim(ctx, join)
		r.status.Result.State = explain.JoinState(reason.StateJoinStays, join.Subject) + " " + r.status.Result.State
	}
	return refusal
}

func (r *run) removeThenJoin(ctx workflow.Context, whole op.Job) (left *Refusal) {
	join, removal := whole.Plan.JoinAndRemoval()
	if !removal.Idle {
		r.lend(whole, removal, join)
		// Work that is left over is no reason to stay a voter short, unless the same host has to be blank.
		if left = r.removeOld(ctx); left != nil && (left.Code != codes.WorkLeft || removal.Wipe) {
			r.freeClaim(ctx, join)
			return left
		}
	}
	if join.Idle {
		return left
	}
	state := r.status.Result.State
	r.lend(whole, join, Plan{Idle: true})
	refusal := r.join(ctx)
	if refusal == nil {
		r.status.Result.State = state
		return left
	}
	r.freeClaim(ctx, join)
	if removal.Idle || r.status.Result.Joined != nil {
		return refusal
	}
	r.status.Result.State = explain.JoinState(reason.StateOldRemoved, removal.Subject) + " " + r.status.Result.State
	return r.refuse(reason.SuccessorNotJoined{Old: removal.Subject, Failed: refusal, Again: r.job.Request})
}

// lend gives the run to one part of a replacement. The claim is kept after it, unless the next has nothing to do.
func (r *run) lend(whole op.Job, part, next Plan) {
	r.job = op.Job{Request: whole.Pinned(), Plan: part, Holder: whole.Holder}
	r.job.Request.PlanDigest, r.firstStep = "", len(r.status.Steps)
	if part.Goal == op.AddMember {
		r.job.Holder.Round = mostRounds // no two parts of a run hold the claim under one name
	} else {
		r.job.Request.Reset = r.job.Request.Reset || part.Wipe
	}
	if part.Moves != nil {
		r.job.Request.Repoint.To = part.Moves.To.String() // a fresh plan might choose another
	}
	if !next.Idle {
		r.job.Then = &next.Subject
	}
}

// planAfterJoin plans the removal afresh, since the newcomer is one of the survivors now. It refuses unless that does
// what was agreed to.
func (r *run) planAfterJoin(ctx workflow.Context) *Refusal {
	findings, refusal := r.look(ctx)
	var fresh Plan
	if refusal == nil {
		refusal = r.execute(ctx, op.Identify, &fresh, findings)
	}
	if agreed := r.job.Plan; refusal == nil && !fresh.Honours(agreed, *r.status.Result.Membership) {
		refusal = r.refuse(reason.AgreedPlanChanged{
			Subject: agreed.Subject, Agreed: agreed.Digest, Fresh: fresh.Digest, Again: r.job.Pinned(),
		})
	}
	if refusal == nil {
		r.job.Plan = fresh
	}
	return refusal
}

// removeOld carries out the job's plan of a removal.
func (r *run) removeOld(ctx workflow.Context) *Refusal {
	refusal := r.carryOut(ctx)
	if r.job.Then == nil && r.replan(ctx, refusal) { // a join that comes after has pinned the membership
		return r.rounds(ctx)
	}
	return refusal
}

// freeClaim gives up a claim that is kept for a part which will not come. If that fails, the next run takes it over.
func (r *run) freeClaim(ctx workflow.Context, join Plan) {
	steady, _ := workflow.NewDisconnectedContext(ctx)
	job := r.job
	job.Plan = join
	_ = r.execute(steady, op.FreeClaim, nil, job)
}
