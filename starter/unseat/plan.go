package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (a *app) planCommand() *cobra.Command {
	request := op.Request{DryRun: true}
	command := &cobra.Command{
		Use:   "plan HOST...",
		Short: "Show what a removal would do, and what would block it",
		Long: "Show what a removal would do, and what would block it. " +
			"It takes the flags of remove, and changes nothing.",
		Example: `  unseat plan cp3 -c k0sctl.yaml
  unseat plan 192.0.2.3 --gone -o json`,
		Args:              anyHosts(&request),
		ValidArgsFunction: a.completeHost,
		RunE:              func(command *cobra.Command, _ []string) error { return a.plan(command.Context(), request) },
	}
	requestFlags(command.Flags(), &request)
	return command
}

func (a *app) plan(ctx context.Context, request op.Request) error {
	b, err := a.backendFor(&request)
	if err != nil {
		return err
	}
	var plan op.Plan
	if b.fleet == nil {
		plan, err = b.site.plan(ctx, request)
	} else {
		var s *session
		if s, err = a.connect(ctx, b); err != nil {
			return err
		}
		defer a.release(s)
		plan, err = s.plan(ctx, request)
	}
	if err != nil {
		return err
	}
	result := unchanged(op.Planned, plan)
	return conclusion[op.Result]{document: result, text: func(style report.Style) string {
		return report.Plan(style, plan) + "\n" + report.Result(style, result)
	}}.to(a.console)
}

// plan makes the plan here, with no workflow.
func (s *site) plan(ctx context.Context, request op.Request) (op.Plan, error) {
	if request.OfMachines() {
		plan, err := s.Planner().PlanRelease(ctx, request)
		return s.writer.Plan(plan), err
	}
	findings, err := s.Look(ctx, request)
	if err != nil {
		return op.Plan{}, err
	}
	planner := s.Planner().Plan
	if request.Joins() {
		planner = s.JoinPlanner().Plan
	} else if request.Recovers() {
		planner = s.RecoveryPlanner().Plan
	}
	plan, err := planner(ctx, findings)
	return s.writer.Plan(plan), err
}

// plan has a worker make the plan, in a dry run.
func (s *session) plan(ctx context.Context, request op.Request) (op.Plan, error) {
	request.DryRun = true
	ref, err := s.Start(ctx, request)
	if err != nil {
		return op.Plan{}, err
	}
	result, err := s.Follow(ctx, ref, func(op.Status) {})
	switch {
	case err != nil:
		return op.Plan{}, err
	case result.Refusal != nil:
		return op.Plan{}, result.Refusal
	case result.Plan == nil:
		return op.Plan{}, reason.Of(reason.RunWithoutPlan{Workflow: ref.Workflow})
	}
	return *result.Plan, nil
}

// unchanged is the result of a plan that was not run.
func unchanged(outcome op.Outcome, plan op.Plan) op.Result {
	result := op.Result{
		Outcome: outcome, Cluster: plan.Cluster, Host: plan.Subject.Name, MemberID: plan.Subject.MemberID,
		Plan: &plan, Side: plan.Side(),
	}
	if outcome == op.AlreadyRemoved {
		result.FollowUps = plan.FollowUps
	}
	return result
}
