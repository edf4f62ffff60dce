package main

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/observe"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/temporal/measure"
	"github.com/unseat/unseat/internal/temporal/metrics"
	"github.com/unseat/unseat/starter"
)

const patrolInterval = time.Minute

// patrol looks for trouble that no run is left to report, until ctx ends.
func (f fleetWorker) patrol(ctx context.Context, removals *starter.Client) {
	cleared := map[string]string{} // by cluster, a run that was seen to hold no claim
	for {
		f.checkInventories()
		if runs, err := removals.List(ctx, starter.Filter{}); err == nil {
			f.checkClaims(ctx, suspects(runs), cleared)
		} else if ctx.Err() == nil {
			f.logger.Warn("stranded runs cannot be looked for", zap.Error(err))
		}
		if background.Pause(ctx, patrolInterval) != nil {
			return
		}
	}
}

func (f fleetWorker) checkInventories() {
	names, _ := f.clusters.Names() // readiness reports that
	f.metrics.SetBadInventories(slices.DeleteFunc(names, func(name string) bool {
		_, err := f.clusters.Find(name)
		if err != nil {
			f.logger.Warn("an inventory cannot be used", zap.String("cluster", name), zap.Error(err))
		}
		return err == nil
	}))
}

// suspects returns each cluster's latest run to reach for the claim, if it ended without freeing it.
func suspects(latestFirst []starter.Run) []starter.Run {
	seen := map[string]bool{}
	return slices.DeleteFunc(latestFirst, func(run starter.Run) bool {
		status := run.Status
		claimed := slices.ContainsFunc(status.Steps, func(step op.StepStatus) bool {
			return step.Step == op.TakeClaim && !step.Failed
		})
		if !claimed || seen[status.Request.Cluster] {
			return true
		}
		seen[status.Request.Cluster] = true
		refusal := status.Result.Refusal
		kept := refusal != nil &&
			slices.Contains([]codes.Code{codes.UndoFailed, codes.LeaveUnknown, codes.WorkLeft}, refusal.Code)
		return run.Open() || status.Done && !kept || status.Result.Plan == nil
	})
}

// checkClaims asks the clusters, since `unseat restore` frees a claim without Temporal's knowledge.
// A claim that cannot be read is taken to be held.
func (f fleetWorker) checkClaims(ctx context.Context, suspects []starter.Run, cleared map[string]string) {
	var stranded []metrics.Stranded
	for _, run := range suspects {
		name := run.Status.Request.Cluster
		site, err := f.clusters.Find(name)
		if err != nil || cleared[name] == run.Run {
			continue // another queue's cluster, or one that has an alert of its own
		}
		findings, err := observe.New(site).Look(ctx, op.Request{Cluster: name, DryRun: true})
		hold := findings.Snapshot.Claim.Hold
		if err == nil && findings.Snapshot.APIProblem == "" && (hold == nil || hold.Holder.Run != run.Run) {
			cleared[name] = run.Run
			f.logger.Info("a run that ended short holds no claim", zap.String("cluster", name),
				zap.String("workflow", run.Workflow))
			continue
		}
		stranded = append(stranded, metrics.Stranded{
			Cluster: name, Node: measure.Node(*run.Status.Result.Plan), Workflow: run.Workflow,
		})
	}
	f.metrics.SetStranded(stranded)
}
