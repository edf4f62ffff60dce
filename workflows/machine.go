package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// RemoveMachineType is the workflow type for a [Request] that names Machines. Its output is a [Result].
const RemoveMachineType = "RemoveMachine"

// RemoveMachine releases Machines that never had an instance, and whose deletion waits for one.
//
// It touches no host and no member, so it takes no claim and has nothing to undo. Its error always
// carries a result: see [ResultOf].
func RemoveMachine(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request)
	if err != nil {
		return Result{}, err
	}
	return r.end(ctx, r.release(ctx))
}

func (r *run) release(ctx workflow.Context) *Refusal {
	request := r.job.Request
	if refusal := r.validate(ctx, RemoveMachineType); refusal != nil {
		return refusal
	}
	var diagnosed op.Diagnosed
	if refusal := r.execute(ctx, op.DiagnoseMachine, &diagnosed, request, r.parentToCheck(ctx)); refusal != nil {
		return refusal
	}
	refusal := r.adopt(ctx, diagnosed.Plan, diagnosed.MustApprove)
	if refusal != nil || request.DryRun || r.job.Plan.Idle {
		return refusal
	}
	if refusal := r.awaitApproval(ctx); refusal != nil {
		return refusal
	}

	// A cancellation must not lose the record of a finalizer that was dropped.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	return r.inOrder(ctx, func() *Refusal {
		report, failed := r.changeOrStopWaiting(steady, op.ReleaseMachine)
		return r.released(failed, report.Left)
	})
}

func (r *run) released(failed, left *Refusal) *Refusal {
	result := &r.status.Result
	switch {
	case failed != nil:
		r.stand(Unknown, reason.StateReleaseFailed)
		return failed
	case left != nil && left.Code != codes.WorkLeft && len(result.Changes) == 0:
		result.Side = Before
		return left
	case left != nil && left.Code != codes.WorkLeft: // some were released, and then one was refused
		r.stand(Before, reason.StateMachinesLeft)
		left.Code = codes.WorkLeft
		return left
	case left != nil: // a deletion is overdue, and may yet go through
		r.stand(Unknown, reason.StateMachinesLeft)
		return left
	}
	result.Side = After
	result.Outcome, result.State, result.FollowUps = Removed, "", r.job.Plan.FollowUps
	return nil
}

// deleteMachine follows the leave, if a Machine owns the host. It returns the job that remains for
// Cleanup, and what is left if the Machine is not gone.
func (r *run) deleteMachine(ctx workflow.Context) (rest op.Job, left *Refusal) {
	rest = r.job
	if !rest.Plan.Needs(op.DeleteMachine) {
		return rest, nil
	}
	report, failed := r.changeOrStopWaiting(ctx, op.DeleteMachine)
	if failed != nil {
		report.Left = r.refuse(reason.CleanupFailed{Subject: rest.Plan.Subject, Failed: failed, Again: r.job.Pinned()})
	}
	rest.Plan.RetireHost()
	if report.Left != nil {
		// The Node stays with its Machine. On Harvester, deleting it would delete the Machine after all.
		rest.Plan.Objects = nil
	}
	return rest, report.Left
}
