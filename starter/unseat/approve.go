package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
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
			return a.withOpenRun(ctx, name, func(s *session, run starter.Run) error {
				return a.approve(ctx, s, run, given)
			})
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
		return reason.Of(reason.AnswerNotTaken{Subject: run.Subject(), Error: declined.Message()})
	}
	if err != nil {
		return err
	}
	line := verb + " plan " + given.Approval.Digest + " to " + report.Goal(*run.Status.Result.Plan) + "."
	if attended {
		text := func(style report.Style) string { return report.Notice(style, line) }
		return conclusion[answer]{document: given, text: text}.to(a.console)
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
		return reason.Of(reason.NotAwaitingApproval{Subject: run.Subject(), Open: run.Facts()})
	}
	plan := *run.Status.Result.Plan
	switch digest := given.Approval.Digest; {
	case digest != "" && digest != plan.Digest:
		return reason.Of(reason.StaleDigest{Subject: run.Subject(), Run: run.Run, Waiting: plan.Digest, Given: digest})
	case digest != "" || given.Rejected:
		return nil
	}
	a.console.say(report.Plan(a.console.style(), plan))
	if given.yes {
		return nil
	}
	if !a.console.keyboard.present() {
		return reason.Of(reason.CannotAskToApprove{Plan: reason.GoalOf(plan), Run: run.Run, Digest: plan.Digest})
	}
	if yes, err := a.console.confirm(ctx, report.Question(plan)); yes || err != nil {
		return err
	}
	return reason.Of(reason.AnswerNotSent{Subject: run.Subject()})
}
