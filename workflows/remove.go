package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// mostRounds bounds how often a run with Replan starts over.
const mostRounds = 4

// RemoveController takes one host out of its cluster.
//
// Before the member leaves etcd, any failure or cancellation is undone. After that the run only
// goes forward. Its error always carries a result: see [ResultOf].
func RemoveController(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request)
	if err != nil {
		return Result{}, err
	}
	refusal := r.validate(ctx, RemoveControllerType)
	if refusal == nil {
		refusal = r.rounds(ctx)
	}
	return r.end(ctx, refusal)
}

// rounds removes one host, in as many rounds as the request allows.
func (r *run) rounds(ctx workflow.Context) *Refusal {
	for {
		if refusal := r.remove(ctx); !r.replan(ctx, refusal) {
			return refusal
		}
	}
}

// remove is one round: plan, then change.
func (r *run) remove(ctx workflow.Context) *Refusal {
	if refusal := r.agree(ctx); refusal != nil || !r.hasWork() {
		return refusal
	}
	return r.carryOut(ctx)
}

// agree makes a plan, and has it approved if it must be.
func (r *run) agree(ctx workflow.Context) *Refusal {
	if refusal := r.plan(ctx); refusal != nil || !r.hasWork() || !r.gate.closedTo(r.job.Plan) {
		return refusal
	}
	if refusal := r.awaitApproval(ctx); refusal != nil {
		return refusal
	}
	return r.lookAgain(ctx)
}

func (r *run) hasWork() bool { return !r.job.Request.DryRun && !r.job.Plan.Idle }

// carryOut carries out the job's plan of a removal.
func (r *run) carryOut(ctx workflow.Context) *Refusal {
	// From the leave on, a cancellation must not cut a step short.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	// A corrupt member's alarm blocks every write, an undo's too. So this comes first, and is never undone.
	if refusal := r.step(ctx, op.Isolate)(); refusal != nil {
		return refusal
	}
	// Each step runs only if the plan needs it.
	refusal := r.inOrder(ctx,
		r.step(ctx, op.TakeClaim),
		r.repoint(ctx),
		r.together(ctx, op.Backup, op.Drain),
		r.step(ctx, op.CheckMachine),
		r.step(ctx, op.HandOver),
		r.step(ctx, op.StopHost),
		r.step(steady, op.EtcdLeave),
	)
	if refusal != nil {
		if refusal = r.turnBack(steady, refusal); refusal != nil {
			return refusal
		}
	}
	return r.cleanUp(steady)
}

// plan finds out what the request means. It changes nothing, except to win back a quorum that an
// earlier run's stop has cost.
func (r *run) plan(ctx workflow.Context) *Refusal {
	findings, refusal := r.look(ctx)
	if refusal == nil && !r.job.Request.DryRun && !r.job.Request.Recovers() && len(findings.Stranded()) > 0 {
		if _, refusal = r.change(ctx, op.Revive, findings); refusal == nil {
			findings, refusal = r.look(ctx)
		}
	}
	if refusal != nil {
		return refusal
	}
	var plan Plan
	if refusal := r.execute(ctx, r.planner(), &plan, findings); refusal != nil {
		return refusal
	}
	return r.adopt(ctx, plan, findings.Facts.MustApprove)
}

func (r *run) look(ctx workflow.Context) (observed.Findings, *Refusal) {
	findings := observed.Findings{Request: r.job.Request}
	first := observed.Findings{Request: r.job.Request, Parent: r.parentToCheck(ctx)}
	if refusal := r.execute(ctx, op.CollectFacts, &findings.Facts, first); refusal != nil {
		return findings, refusal
	}
	r.searchable = findings.Facts.Searchable
	refusal := r.execute(ctx, op.TakeSnapshot, &findings.Snapshot, findings)
	return findings, refusal
}
