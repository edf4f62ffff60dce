package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/cluster"
)

// change runs a step that changes something, and records what all its attempts did.
func (r *run) change(ctx workflow.Context, step cluster.Step, input any) (cluster.Report, *Refusal) {
	r.takeEffects(ctx, step) // these came too late for an earlier round
	var report cluster.Report
	refusal := r.execute(ctx, step, &report, input)

	result, earlier := &r.status.Result, r.takeEffects(ctx, step)
	report.Changes = cluster.AppendNew(earlier.Changes, report.Changes)
	report.Backup = cmp.Or(report.Backup, earlier.Backup)
	r.job.Done = r.job.Done.With(step, report)
	result.Changes = append(result.Changes, report.Changes...)
	result.Notes = append(result.Notes, cluster.AppendNew(earlier.Notes, report.Notes)...)
	result.Backup, result.Membership = cmp.Or(report.Backup, result.Backup), cmp.Or(report.Membership, result.Membership)
	if report.BackupDropped {
		result.Backup = nil
	}
	if len(result.Changes) > 0 {
		result.State = "The member was not removed by this run."
	}
	return report, refusal
}

// takeEffects returns what the attempts at one step have told so far, and forgets it.
func (r *run) takeEffects(ctx workflow.Context, step cluster.Step) (all cluster.Effects) {
	signals := workflow.GetSignalChannel(ctx, cluster.EffectsSignal)
	for told := (cluster.Effects{}); signals.ReceiveAsync(&told); told = (cluster.Effects{}) {
		r.effects = append(r.effects, told)
	}
	r.effects = slices.DeleteFunc(r.effects, func(told cluster.Effects) bool {
		if told.Step == step {
			all.Changes, all.Notes = cluster.AppendNew(all.Changes, told.Changes), cluster.AppendNew(all.Notes, told.Notes)
			all.Backup = cmp.Or(told.Backup, all.Backup)
		}
		return told.Step == step
	})
	return all
}
