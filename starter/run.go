package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/workflows"
)

// Ref names a run. With no Run, it is the latest of its workflow.
type Ref struct {
	Workflow string
	Run      string
}

// Run is one removal, as Temporal has recorded it.
type Run struct {
	Ref
	Started time.Time
	Ended   time.Time // zero until it has
	// Status holds the plan, in its Result, once there is one.
	Status workflows.Status

	// Only Describe fills these in.
	StartedBy  string // the identity of the client that started it
	Cancelling bool   // it was asked to stop, and has not ended

	events int64 // how much of its history Status reflects
}

var workflowTypes = []string{
	workflows.RemoveControllerType, workflows.RemoveControllersType, workflows.RemoveMachineType,
	workflows.JoinControllerType, workflows.ReplaceControllerType, workflows.RecoverQuorumType,
}

// ErrNotFound means that Temporal has no such removal.
var ErrNotFound = errors.New("no such removal")

// Open reports whether the run has yet to end.
func (r Run) Open() bool { return r.Ended.IsZero() }

// Subject returns what the run removes, as far as it knows yet.
func (r Run) Subject() claims.Subject {
	if plan := r.Status.Result.Plan; plan != nil && !r.Status.Request.Batch() {
		return plan.Subject
	}
	subject := r.Status.Request.Subject()
	if subject.MemberID == 0 {
		subject.Name = cmp.Or(subject.Name, r.Workflow)
	}
	return subject
}

// AwaitsApproval reports whether a run has a plan and waits for a yes.
func AwaitsApproval(status workflows.Status) bool {
	if len(status.Steps) == 0 || status.Done || status.Result.Plan == nil {
		return false
	}
	latest := status.Steps[len(status.Steps)-1]
	return latest.Step == op.Approve && latest.Ended.IsZero()
}

// Describe returns a run as it stands, or ErrNotFound.
func (c *Client) Describe(ctx context.Context, ref Ref) (Run, error) {
	described, err := c.temporal.DescribeWorkflowExecution(ctx, ref.Workflow, ref.Run)
	info := described.GetWorkflowExecutionInfo()
	_, missing := errors.AsType[*serviceerror.NotFound](err)
	if missing || err == nil && !slices.Contains(workflowTypes, info.GetType().GetName()) {
		return Run{}, ErrNotFound
	}
	if err != nil {
		return Run{}, fmt.Errorf("describe workflow %s: %w", ref.Workflow, err)
	}
	run, err := runOf(info)
	if err != nil {
		return Run{}, err
	}
	run.Cancelling = run.Open() && described.GetWorkflowExtendedInfo().GetCancelRequested()

	service := c.temporal.WorkflowService()
	head, err := service.GetWorkflowExecutionHistory(ctx, &workflowservice.GetWorkflowExecutionHistoryRequest{
		Namespace: c.options.Namespace, Execution: info.GetExecution(), MaximumPageSize: 1,
	})
	if err != nil {
		return Run{}, fmt.Errorf("read the history of workflow %s: %w", ref.Workflow, err)
	}
	if events := head.GetHistory().GetEvents(); len(events) > 0 {
		started := events[0].GetWorkflowExecutionStartedEventAttributes()
		run.StartedBy = started.GetIdentity()
		if parent := started.GetParentWorkflowExecution(); parent != nil {
			run.StartedBy = "workflow " + parent.GetWorkflowId()
		}
		// Another client's run has no memo until a worker takes it. Input that is unreadable is the worker's to refuse.
		var input workflows.Request
		data := converter.GetDefaultDataConverter()
		if run.Status.Request.Cluster == "" && data.FromPayloads(started.GetInput(), &input) == nil {
			run.Status.Request = input
		}
	}
	if !run.Open() && !run.Status.Done {
		if run.Status.Result, err = c.resultOf(ctx, run); err != nil {
			return Run{}, err
		}
	}
	return run, nil
}

// Running returns the cluster's removal that has not ended, if there is one under [WorkflowID].
func (c *Client) Running(ctx context.Context, cluster string) (Run, bool, error) {
	run, err := c.Describe(ctx, Ref{Workflow: WorkflowID(cluster)})
	if errors.Is(err, ErrNotFound) {
		return Run{}, false, nil
	}
	return run, err == nil && run.Open(), err
}

func runOf(info *workflow.WorkflowExecutionInfo) (Run, error) {
	run := Run{
		Ref:     Ref{Workflow: info.GetExecution().GetWorkflowId(), Run: info.GetExecution().GetRunId()},
		Started: info.GetStartTime().AsTime(),
		events:  info.GetHistoryLength(),
	}
	if err := absorb(&run.Status, info.GetMemo()); err != nil {
		return Run{}, fmt.Errorf("read the status of workflow %s: %w", run.Workflow, err)
	}
	if info.GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING && info.GetCloseTime() != nil {
		run.Ended = info.GetCloseTime().AsTime()
	}
	return run, nil
}

// absorb brings a status up to date with a memo, or with a change to one.
func absorb(status *workflows.Status, memo *common.Memo) error {
	data, plan := converter.GetDefaultDataConverter(), status.Result.Plan
	if payload, found := memo.GetFields()[workflows.StatusMemo]; found {
		*status = workflows.Status{}
		if err := data.FromPayload(payload, status); err != nil {
			return err
		}
	}
	if payload, found := memo.GetFields()[workflows.PlanMemo]; found {
		plan = nil
		if err := data.FromPayload(payload, &plan); err != nil {
			return err
		}
	}
	status.Result.Plan = plan
	return nil
}

// cutShort is the result of a run that was ended from outside, so that it wrote none.
func (r Run) cutShort(how string) workflows.Result {
	result, request := r.Status.Result, r.Status.Request
	result.Outcome, result.Cluster, result.Host = "", request.Cluster, r.Subject().Name
	facts := reason.RunCutShort{Subject: r.Subject(), Error: how}
	plan := result.Plan
	if plan == nil || request.DryRun || plan.Goal == op.RemoveSeveral {
		result.Side, result.State = cmp.Or(result.Side, op.Before), explain.Untouched
		result.Refusal = refuse(nil, facts)
		return result
	}
	// The status says Unknown before a leave is sent, so its side can be trusted. That of a batch is one part's.
	if result.Side == "" || result.Side == op.After && request.Batch() {
		result.Side = op.Unknown
	}
	result.State = explain.CutShortState(r.Status.Step)
	switch request.Target().(type) {
	case op.SeveralHosts:
		request = request.Part(*plan)
	case op.Machines:
		result.State = explain.State(reason.StateReleaseCutShort, plan.Subject)
	}
	facts.Again, facts.Planned = new(request.Pinned(*plan)), plan.Subject
	result.Refusal = refuse(plan.Selector, facts)
	return result
}
