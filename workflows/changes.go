package workflows

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// change runs a step that changes something, and records what all its attempts did.
func (r *run) change(ctx workflow.Context, step op.Step, input any) (op.Report, *Refusal) {
	r.takeEffects(ctx, step) // these came too late for an earlier round
	if step == op.EtcdLeave || step == op.ReleaseMachine || step == op.ReplaceData {
		r.status.Result.Side = Unknown // until its outcome is known
	}
	var report op.Report
	refusal := r.execute(ctx, step, &report, input)
	if report.Left != nil {
		r.markFailed(step, report.Left)
	}

	result, earlier := &r.status.Result, r.takeEffects(ctx, step)
	report.Changes = english.AppendNew(earlier.Changes, report.Changes)
	report.Backup = cmp.Or(report.Backup, earlier.Backup)
	r.job.Done = r.job.With(step, report)
	result.Changes = append(result.Changes, report.Changes...)
	result.Notes = append(result.Notes, english.AppendNew(earlier.Notes, report.Notes)...)
	result.Backup = cmp.Or(report.Backup, result.Backup)
	result.Membership = cmp.Or(report.Membership, result.Membership)
	if report.BackupDropped {
		result.Backup = nil
	}
	switch goal := r.job.Plan.Goal; {
	case goal == op.RecoverQuorum && result.Side != After:
		result.State = explain.RecoveryState(reason.StateRecoveryUnderWay)
	case goal == op.RecoverQuorum:
	case goal == op.AddMember:
		result.State = explain.JoinState(reason.StateJoinUnderWay, r.job.Plan.Subject)
	case len(result.Changes) > 0:
		result.State = explain.State(reason.StateNotRemoved, r.job.Plan.Subject)
	}
	return report, refusal
}

// takeEffects returns what the attempts at one step have told so far, and forgets it.
func (r *run) takeEffects(ctx workflow.Context, step op.Step) (all op.Effects) {
	signals := workflow.GetSignalChannel(ctx, op.EffectsSignal)
	for told := (op.Effects{}); signals.ReceiveAsync(&told); told = (op.Effects{}) {
		r.effects = append(r.effects, told)
	}
	r.effects = slices.DeleteFunc(r.effects, func(told op.Effects) bool {
		if told.Step == step {
			all.Changes, all.Notes = english.AppendNew(all.Changes, told.Changes), english.AppendNew(all.Notes, told.Notes)
			all.Backup = cmp.Or(told.Backup, all.Backup)
		}
		return told.Step == step
	})
	return all
}
