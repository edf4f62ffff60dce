package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/starter"
)

func (a *app) removeCommand() *cobra.Command {
	r := removal{app: a}
	command := &cobra.Command{
		Use:   "remove HOST...",
		Short: "Show the plan, ask, and remove a host; run it again to resume",
		Long: `Show the plan, ask, and remove a host. HOST is any of its names or addresses.

Several hosts are judged together first. Then they go one at a time, the dead first and the leader
last, until one is refused. --gone then applies only to the unreachable hosts, and --reset wipes
every host that is reachable.

If the removal is interrupted, the same command resumes it. Ctrl-C cancels: before the member has
left etcd everything is undone, and after that the run cleans up.`,
		Example: `  unseat remove cp3 -c k0sctl.yaml
  unseat remove cp3 --reset --yes -o json
  unseat remove cp4 cp5
  unseat remove cp3 --gone --member-id 8e9e05c52164694d
  unseat remove --machine openshift-machine-api/worker-x7 --release --kubeconfig ~/.kube/config
  unseat remove cp3 --cluster prod --address temporal.example.com:7233`,
		Args:              anyHosts(&r.request),
		ValidArgsFunction: a.completeHost,
		RunE:              r.runOrPlan,
	}
	r.runFlags(command.Flags())
	return command
}

func (r *removal) runFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&r.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&r.request.DryRun, "dry-run", false, "only show the plan, as 'unseat plan' does")
	requestFlags(flags, &r.request)
}

func (r *removal) runOrPlan(command *cobra.Command, _ []string) error {
	if r.request.DryRun {
		return r.app.plan(command.Context(), r.request)
	}
	return r.run(command.Context())
}

// removal is one use of the remove, join, replace or recover command.
type removal struct {
	*app
	request op.Request
	yes     bool

	backend backend
	// session and plan are begun side by side, and wait for what they began.
	session func() (*session, error)
	plan    func() (op.Plan, error)
	// offerFacts is set if the hosts are being read ahead of the run.
	offerFacts func()
}

func (r *removal) run(ctx context.Context) (err error) {
	if r.backend, err = r.backendFor(&r.request); err != nil {
		return err
	}
	mayResume := r.backend.hasRuns()
	defer r.begin(ctx)()
	if mayResume {
		if resumed, err := r.resume(ctx); resumed || err != nil {
			return err
		}
	}
	request := r.request
	if !r.yes {
		plan, err := r.plan()
		if err != nil {
			return err
		}
		if plan.Idle {
			return r.conclude(unchanged(plan.IdleOutcome(), plan))
		}
		if err := r.consent(ctx, plan); err != nil {
			return err
		}
		request.PlanDigest, request.MemberID = plan.Digest, cmp.Or(plan.Subject.MemberID, request.MemberID)
	}
	return r.start(ctx, request)
}

// begin starts Temporal while it reads the hosts or plans, and returns what ends both.
func (r *removal) begin(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.session = background.Start(func() (*session, error) { return r.connect(ctx, r.backend) })
	switch site := r.backend.site; {
	case site == nil:
		r.plan = func() (op.Plan, error) {
			s, err := r.session()
			if err != nil {
				return op.Plan{}, err
			}
			return s.plan(ctx, r.request)
		}
	case r.yes:
		r.offerFacts = site.ReadAhead(ctx, r.request)
	default:
		r.plan = background.Start(func() (op.Plan, error) { return site.plan(ctx, r.request) })
	}
	return func() {
		cancel()
		if s, err := r.session(); err == nil {
			r.release(s)
		}
	}
}

// resume follows the cluster's unfinished run, if it has one and the request is the same.
func (r *removal) resume(ctx context.Context) (bool, error) {
	s, err := r.session()
	if err != nil {
		return false, err
	}
	run, found, err := s.Running(ctx, r.request.Cluster)
	if !found {
		return false, err
	}
	if refusal := run.Conflict(r.request, r.selector()); refusal != nil {
		return false, refusal
	}
	attended, err := s.attended()
	if err != nil {
		return false, err
	}
	verb := "Resuming"
	if attended {
		verb = "Following"
	}
	lines := []string{verb + " " + run.Subject().Operation() + ": " + run.String() + "."}
	if run.Cancelling {
		lines = append(lines, "It was cancelled, so it only winds up. Run this command again afterwards to start anew.")
	}
	r.console.notice(lines...)
	return true, r.drive(ctx, s, run)
}

// consent shows the plan and asks. Anything but a yes is a refusal.
func (r *removal) consent(ctx context.Context, plan op.Plan) error {
	r.console.say(report.Plan(r.console.style(), plan))
	result := unchanged("", plan)
	result.State = explain.Untouched
	if !r.console.keyboard.present() {
		result.Refusal = r.refuse(reason.CannotAskToRemove{Plan: reason.GoalOf(plan), Again: r.request.Pinned(plan)})
		return r.conclude(result)
	}
	yes, err := r.console.confirm(ctx, report.Question(plan))
	if yes || err != nil && ctx.Err() == nil {
		return err
	}
	result.Refusal = r.refuse(reason.PlanNotConfirmed{Plan: reason.GoalOf(plan)})
	return r.conclude(result)
}

func (r *removal) start(ctx context.Context, request op.Request) error {
	s, err := r.session()
	if err != nil {
		return err
	}
	for {
		// A run may have begun while the question was open. No worker starts before that is settled.
		if resumed, err := r.resume(ctx); resumed || err != nil {
			return err
		}
		if r.offerFacts != nil {
			r.offerFacts()
		}
		if err := s.checkSpace(); err != nil {
			return err
		}
		if err := r.work(s, starter.Run{}); err != nil {
			return err
		}
		ref, err := s.Start(ctx, request)
		if errors.Is(err, starter.ErrRunning) {
			continue
		}
		if err != nil {
			return err
		}
		if !r.yes {
			r.console.endParagraph()
		}
		return r.follow(ctx, s, starter.Run{Ref: ref, Status: op.Status{Request: request}}, request.PlanDigest)
	}
}
