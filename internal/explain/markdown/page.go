// Package markdown words a run for Temporal's Web UI. Workflow code calls it, so it must be deterministic.
package markdown

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Summary is a line of Markdown that labels a run in the Web UI.
func Summary(request op.Request) string {
	if request.Joins() || request.Recovers() {
		return titleSummary(request)
	}
	if request.DryRun {
		return prose("Plan the removal of %s from %s", request.Subject(), request.Cluster)
	}
	return prose("Remove %s from %s", request.Subject(), request.Cluster)
}

// Run is a run as the Web UI shows it. In a batch, it is the current removal.
type Run struct {
	Job     op.Job
	Subject claims.Subject
	Status  op.Status
	// Waiting means that the plan awaits an approval.
	Waiting bool
}

// Step labels a step. The Web UI shows the step's name beside it.
func (r Run) Step(step op.Step) string {
	subject, plan := r.Subject, r.Job.Plan
	switch step {
	case op.CollectFacts:
		return prose("Read the hosts of %s", r.Job.Request.Cluster)
	case op.TakeSnapshot:
		return "Read the members and Kubernetes"
	case op.CheckMachine:
		return prose("Check %s, and what lives on its node", plan.Machine.Object)
	case op.DeleteMachine:
		return prose("See %s deleted", plan.Machine.Object)
	case op.DiagnoseMachine:
		return prose("Look for an instance of %s", subject)
	case op.ReleaseMachine:
		return prose("Release %s", subject)
	case op.Identify:
		return prose("Plan the removal of %s", subject)
	case op.Isolate:
		return prose("Stop %s, and disarm its alarm", subject.Name)
	case op.TakeClaim:
		return "Keep other removals out"
	case op.Repoint:
		return prose("Move what depends on %s", subject.Name)
	case op.UpdateSANs:
		return "Bring the controllers in line with the inventory"
	case op.HandOver:
		return prose("Move the leadership off %s", subject.Name)
	case op.Undo:
		return "Put back what was changed"
	case op.Cleanup:
		return prose("Delete what %s left behind", subject.Name)
	case op.Backup:
		return "Save a snapshot of " + plan.Membership.Store()
	case op.Drain:
		return prose("Evict the pods of node %s", plan.Node.Name)
	case op.StopHost:
		return prose("Stop %s", plan.Host)
	case op.EtcdLeave:
		return prose("Remove %s for good", subject)
	}
	return cmp.Or(r.joinStep(step), recoverySteps[step], prose("For %s", subject))
}

// Page is the run's page: how it stands first, and then why.
func (r Run) Page() string {
	var d document
	result, subject, name := r.Status.Result, r.Subject, r.Job.Request.Cluster
	switch refusal := result.Refusal; {
	case refusal != nil:
		d.heading("%s: %s", refusal.Code, refusal.Message)
		d.paragraph("%s", result.State)
		d.list("Why", refusal.Evidence...)
		d.advice(refusal.Next, refusal.Commands)
	case r.Status.Done:
		d.heading("%s: %s, cluster %s", result.Outcome, subject, name)
	case r.Waiting:
		d.heading("Waiting for an approval to %s", explain.Goal(reason.GoalOf(r.Job.Plan)))
		d.paragraph("It waits for at most %s. To answer, send an update or a signal named %q or %q, with this input:",
			r.Job.Request.ApprovalWait(), op.ApproveSignal, op.RejectSignal)
		d.command(fmt.Sprintf(`{"digest":%q,"approver":"YOUR NAME","reason":"WHY"}`, r.Job.Plan.Digest))
		d.paragraph("%s", r.Status.LastError)
	default:
		if r.Job.Request.Joins() || r.Job.Request.Recovers() {
			d.heading("%s: %s in cluster %s", r.Status.Step, subject.Operation(), name)
		} else {
			d.heading("%s: removing %s from cluster %s", r.Status.Step, subject, name)
		}
		d.paragraph("%s", r.Status.Detail)
		if r.Status.LastError != "" {
			d.paragraph("Attempt %d. Last error: %s", r.Status.Attempt, r.Status.LastError)
		}
	}
	d.list("Changes", result.Changes...)
	d.tasks("Left for you", result.FollowUps, r.Job.Plan.Commands)
	d.tasks("Notes", result.Notes, nil) // a step's notes come with no list of commands
	if approval := result.Approval; approval != nil {
		d.list("Approval", "given by "+approval.Approver+": "+cmp.Or(approval.Reason, "no reason given"))
	}
	if plan := result.Plan; plan != nil {
		d.plan(*plan)
	}
	return d.String()
}

func (d *document) plan(plan op.Plan) {
	d.heading("Plan %s for %s", plan.Digest, plan.Subject)
	if len(plan.Parts) > 0 {
		for _, part := range plan.Parts {
			d.plan(part)
		}
		return
	}
	var steps []string
	for _, action := range explain.Actions(plan) {
		steps = append(steps, action.Text)
	}
	d.list("Steps", steps...)
	d.list("Evidence", plan.Evidence...)
	if plan.Goal == op.RemoveMember {
		d.list("Quorum", "before: "+explain.Tolerance(plan.Before), "after: "+explain.Tolerance(plan.After))
	}
	d.list("Warnings", plan.Warnings...)
}
