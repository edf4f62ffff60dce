package main

import (
	"context"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/starter"
)

// storesAtOnce bounds the memory of status: each open store is a Temporal server.
const storesAtOnce = 4

func (a *app) statusCommand() *cobra.Command {
	var filter starter.Filter
	command := &cobra.Command{
		Use:   "status [RUN|HOST]",
		Short: "List removals, or show one as an audit record",
		Long: `List removals: those of one cluster with -c, --cluster or --kubeconfig, and else all. With a run ID,
a workflow ID or a host, show the latest such run in full: who, when, the evidence, the membership
before and after, and each change. It never resumes anything.`,
		Example: `  unseat status
  unseat status cp3 -c k0sctl.yaml
  unseat status --cluster prod --address temporal.example.com:7233 -o json`,
		Args:              optional("RUN or HOST", &filter.Name),
		ValidArgsFunction: a.completeHost,
		RunE:              func(command *cobra.Command, _ []string) error { return a.status(command.Context(), filter) },
	}
	command.Flags().IntVar(&filter.Limit, "limit", 20, "list at most this many runs, or with 0 all")
	return command
}

func (a *app) status(ctx context.Context, filter starter.Filter) error {
	if filter.Limit < 0 {
		return misused(reason.UsageBadLimit, "")
	}
	if filter.Name != "" {
		filter.Limit = 1
	}
	backends, err := a.allBackends()
	if err != nil {
		return err
	}
	list := report.Runs{Runs: []report.Run{}}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(storesAtOnce)
	for _, b := range backends {
		group.Go(func() error {
			runs, err := a.records(ctx, b, filter)
			mu.Lock()
			defer mu.Unlock()
			if list.Runs = append(list.Runs, runs...); err != nil {
				list.Problems = append(list.Problems, err.Error())
			}
			return err
		})
	}
	if err := group.Wait(); err != nil && len(list.Runs) == 0 {
		return err
	}
	slices.SortFunc(list.Runs, func(a, b report.Run) int { return b.Started.Compare(a.Started) })
	switch {
	case filter.Name == "":
		list.Trim(filter.Limit)
		return a.console.show(list)
	case len(list.Runs) == 0:
		return reason.Of(reason.NoRunOnRecord{Name: filter.Name})
	}
	return a.console.show(list.Runs[0])
}

func (a *app) records(ctx context.Context, b backend, filter starter.Filter) ([]report.Run, error) {
	s, err := a.connect(ctx, b)
	if err != nil {
		return nil, err
	}
	defer a.release(s)
	filter.Cluster = b.cluster
	runs, err := s.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	attended, err := s.attended()
	if err != nil {
		return nil, err
	}
	var records []report.Run
	for _, run := range runs {
		// A listing does not say who started a run.
		if !run.Open() && (filter.Name != "" || a.console.json) {
			if run, err = s.Describe(ctx, run.Ref); err != nil {
				return nil, err
			}
		}
		record := report.Run{
			Workflow: run.Workflow, Run: run.Run, StartedBy: run.StartedBy,
			Started: run.Started, Ended: run.Ended, Status: run.Status,
		}
		if run.Open() {
			record.Cancelling, record.Interrupted = run.Cancelling, !attended
			if selector := a.selectorOf(b, run); starter.AwaitsApproval(run.Status) && !run.Cancelling {
				record.Next = approvalAdvice(run, selector)
			} else if !attended {
				record.Next = run.Choices(selector)
			}
		}
		records = append(records, record)
	}
	return records, nil
}

// selectorOf names a run's cluster, also when this command line does not.
func (a *app) selectorOf(b backend, run starter.Run) []string {
	if plan := run.Status.Result.Plan; plan != nil && b.fleet == nil && b.site == nil {
		return plan.Selector
	}
	return a.selector()
}
