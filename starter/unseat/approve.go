package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/starter"
)

// answer is one use of the approve command, and its document.
type answer struct {
	Workflow string      `json:"workflow"`
	Run      string      `json:"run"`
	Rejected bool        `json:"rejected"`
	Approval op.Approval `json:"approval"`
	yes      bool
}

func (a *app) approveCommand() *cobra.Command {
	var name string
	var given answer
	command := &cobra.Command{
		Use:   "approve [RUN|HOST]",
		Short: "Approve or reject the plan of a waiting removal",
		Long: `Approve or reject the plan of a removal that waits for that. It shows the plan and asks, unless
--digest says which plan you have read.

If no other process is driving the run, this one does, and follows it to its end.`,
		Example: `  unseat approve -c k0sctl.yaml --reason "change 4711"
  unseat approve cp3 --digest 5f0c1b7a9e42
  unseat approve cp3 --reject --reason "wrong week"`,
		Args:              optional("RUN or HOST", &name),
		ValidArgsFunction: a.completeHost,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withOpenRun(ctx, name, func(s *session, run starter.Run) error { return a.approve(ctx, s, run, given) })
		},
	}
	flags := command.Flags()
	flags.StringVar(&given.Approval.Digest, "digest", "", "the `DIGEST` of the plan that you have read")
	flags.StringVar(&given.Approval.Reason, "reason", "", "`TEXT` for the record")
	flags.StringVar(&given.Approval.Approver, "approver", "", "`NAME` for the record (default: user@host)")
	flags.BoolVar(&given.Rejected, "reject", false, "end the run instead, with nothing changed")
	flags.BoolVarP(&given.yes, "yes", "y", false, "do not ask")
	return command
}

func (a *app) approve(ctx context.Context, s *session, run starter.Run, given answer) error {
	if err := a.review(ctx, run, given); err != nil {
		return err
	}
	given.Workflow, given.Run = run.Workflow, run.Run
	given.Approval.Digest = run.Status.Result.Plan.Digest
	given.Approval.Approver = cmp.Or(given.Approval.Approver, identity())
	send, verb := s.Approve, "Approved"
	if given.Rejected {
		send, verb = s.Reject, "Rejected"
	}
	attended, err := s.attended()
	if err == nil && !attended {
		err = a.work(s, run)
	}
	if err == nil {
		err = send(ctx, run.Ref, given.Approval)
	}
	if declined, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return op.Refuse(codes.NotApproved, "the removal of %s did not take the answer: %s", run.Subject(), declined.Message())
	}
	if err != nil {
		return err
	}
	line := verb + " plan " + given.Approval.Digest + " to " + report.Goal(*run.Status.Result.Plan) + "."
	if attended {
		return conclusion[answer]{document: given, text: func(style report.Style) string { return report.Notice(style, line) }}.to(a.console)
	}
	a.console.notice(line, "No other process is driving the run, so this one does.")
	a.console.endParagraph()
	if err = a.follow(ctx, s, run, given.Approval.Digest); given.Rejected {
		return expected(err, codes.NotApproved)
	}
	return err
}

// review makes sure that the approver has seen the plan which the run waits with.
func (a *app) review(ctx context.Context, run starter.Run, given answer) error {
	if !starter.AwaitsApproval(run.Status) || run.Cancelling {
		return op.Refuse(codes.NotApproved, "the removal of %s is not waiting for an approval", run.Subject()).
			Because(run.String()).Then("See where it stands:\n%s", op.Command("status", run.Run, a.selector()...))
	}
	plan := *run.Status.Result.Plan
	switch digest := given.Approval.Digest; {
	case digest != "" && digest != plan.Digest:
		return op.Refuse(codes.PlanChanged, "the plan to remove %s has the digest %s, not %s", run.Subject(), plan.Digest, digest).
			Then("Read the plan as it is now:\n%s", op.Command("approve", run.Run, a.selector()...))
	case digest != "" || given.Rejected:
		return nil
	}
	a.console.say(report.Plan(a.console.style(), plan))
	if given.yes {
		return nil
	}
	if !a.console.keyboard.present() {
		return op.Refuse(codes.ConsentNeeded, "there is no terminal at which to ask whether to %s", report.Goal(plan)).
			Then("To approve this plan:\n%s", op.Command("approve", run.Run, slices.Concat(a.selector(), []string{"--digest", plan.Digest})...))
	}
	if yes, err := a.console.confirm(ctx, report.Question(plan)); yes || err != nil {
		return err
	}
	return op.Refuse(codes.NotApproved, "no answer was sent, and the removal of %s still waits", run.Subject()).Then("To end it, add --reject.")
}
