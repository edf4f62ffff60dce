package workflows

import (
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/failure"
	"github.com/unseat/unseat/internal/temporal/measure"
)

// run is the state of one workflow. In a batch, the job and the result are those of the current part.
type run struct {
	job    op.Job
	status Status
	gate   gate
	// mayReplan means that this round ended with nothing left to undo.
	mayReplan bool
	// firstStep is where the current removal begins in the status.
	firstStep  int
	searchable bool
	// effects holds what failed attempts have done, until their step ends.
	effects []op.Effects
	// news holds the progress of attempts that the status does not show yet.
	news []op.Progress
	// cancelRequested reports whether the run has been cancelled, also to code in a disconnected context.
	cancelRequested func() bool
	// undoAttempts is set while an undo has another limit than its usual one.
	undoAttempts int32
}

func begin(ctx workflow.Context, request Request) (*run, error) {
	execution := workflow.GetInfo(ctx).WorkflowExecution
	r := &run{
		job:    op.Job{Request: request, Holder: claims.Holder{Workflow: execution.ID, Run: execution.RunID}},
		status: Status{Request: request, Steps: []op.StepStatus{}, Result: untouched(request)},
	}
	r.cancelRequested = func() bool { return ctx.Err() != nil }
	workflow.Go(ctx, r.hearProgress)
	if err := r.hearAnswers(ctx); err != nil {
		return nil, err
	}
	return r, workflow.SetQueryHandlerWithOptions(ctx, StatusQuery, func() (Status, error) { return r.status, nil },
		workflow.QueryHandlerOptions{
			Description: "The step, its attempt and last error, the plan, and all changes so far.",
		})
}

func untouched(request Request) Result {
	return Result{
		Cluster: request.Cluster, Host: request.Subject().Name, MemberID: request.MemberID,
		Side: Before, State: explain.Untouched,
	}
}

func (r *run) validate(ctx workflow.Context, workflowType string) *Refusal {
	request := r.job.Request
	if _, why := parse.Request(request); why != nil {
		return word(r.writer(), why)
	}
	if TypeFor(request) != workflowType {
		return r.refuse(reason.WrongWorkflowType{
			Wanted:  TypeFor(request),
			OneHost: RemoveControllerType, SeveralHosts: RemoveControllersType, Machines: RemoveMachineType,
			Join: JoinControllerType, Replace: ReplaceControllerType, Recover: RecoverQuorumType,
		})
	}
	return r.checkPins(ctx)
}

// adopt pins a plan, unless someone confirmed another.
func (r *run) adopt(ctx workflow.Context, plan Plan, mustApprove bool) *Refusal {
	confirmed := r.job.Request.PlanDigest
	r.job.Done = op.Done{}
	r.job.Plan, r.gate.required = plan, mustApprove || r.job.Request.RequireApproval
	result := &r.status.Result
	result.Plan, result.MemberID, result.Host = &plan, plan.Subject.MemberID, plan.Subject.Name
	result.Side = plan.Side()
	if r.job.Request.Batch() {
		r.status.MemberIDs = r.job.Request.Pinned(plan).MemberIDs
	}
	r.publishPlan(ctx)
	r.index(ctx)
	if confirmed != "" && confirmed != plan.Digest {
		// Unless the request pins the member, the new plan may be for its successor.
		r.mayReplan = r.job.Request.MemberID != 0
		return r.refuse(reason.AgreedPlanChanged{
			Subject: plan.Subject, Agreed: confirmed, Fresh: plan.Digest, Again: r.job.Pinned(),
		})
	}
	return nil
}

// replan prepares another round for the same member, if the request wants one and may have it.
func (r *run) replan(ctx workflow.Context, refusal *Refusal) bool {
	changed := refusal != nil && (refusal.Code == codes.MembershipChanged || refusal.Code == codes.PlanChanged)
	// Without an ID to pin, the name could come to mean a member that nobody has seen in a plan.
	pinnable := r.job.Plan.Subject.MemberID != 0
	lastRound := (r.job.Holder.Round+1)%mostRounds == 0
	if !changed || !pinnable || !r.mayReplan || !r.job.Request.Replan || lastRound || ctx.Err() != nil {
		return false
	}
	r.status.Result.Notes = append(r.status.Result.Notes, explain.Replanned(refusal))
	r.job.Request.MemberID, r.job.Request.PlanDigest = r.job.Plan.Subject.MemberID, ""
	r.job.Holder.Round++
	r.mayReplan = false
	return true
}

// settle completes the result.
func (r *run) settle(refusal *Refusal) {
	result := &r.status.Result
	switch {
	case refusal != nil:
		result.Refusal = refusal
		if result.Side == Before && r.job.HasChanged(op.Repoint) {
			result.State += explain.MovesStay
		}
	case r.job.Request.DryRun:
		result.Outcome, result.State = Planned, ""
	case r.job.Plan.Idle:
		result.Outcome, result.State, result.FollowUps = r.job.Plan.IdleOutcome(), "", r.job.Plan.FollowUps
	}
}

// measure records the current removal, which has ended.
func (r *run) measure(ctx workflow.Context) {
	measure.Run(workflow.GetMetricsHandler(ctx), r.job.Request, r.status.Result, r.status.Steps[r.firstStep:])
}

func (r *run) end(ctx workflow.Context, refusal *Refusal) (Result, error) {
	r.settle(refusal)
	result := &r.status.Result
	if len(result.Removals) == 0 { // else each has been measured
		r.measure(ctx)
	}
	r.status.Done = true
	r.publish(ctx)
	if refusal != nil {
		r.index(ctx, OutcomeAttribute.ValueSet(string(refusal.Code)))
	} else {
		r.index(ctx, OutcomeAttribute.ValueSet(string(result.Outcome)))
	}
	switch {
	case refusal == nil:
		return *result, nil
	case refusal.Code == codes.Cancelled && ctx.Err() != nil:
		return Result{}, temporal.NewCanceledError(*result)
	}
	return Result{}, failure.Of(*result)
}
