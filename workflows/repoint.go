package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Repointing asks a removal to move what depends on its host. In JSON it is true, or the address to move to.
type Repointing = op.Repointing

// repoint is the stage that moves what depends on the target, one wave after another. A cancellation waits for
// the end of a wave, so that nothing is left moved and not proved.
func (r *run) repoint(ctx workflow.Context) stage {
	return func() *Refusal {
		steady, _ := workflow.NewDisconnectedContext(ctx)
		var waves []stage
		for _, wave := range r.job.Plan.Moves.Waves() {
			waves = append(waves, func() *Refusal {
				job := r.job
				job.Plan.Moves = &wave
				_, refusal := r.change(steady, op.Repoint, job)
				return refusal
			})
		}
		return r.inOrder(ctx, waves...)
	}
}

// updateSANs runs after the leave, so a failure is only work that is left.
func (r *run) updateSANs(ctx workflow.Context) *Refusal {
	if failed := r.step(ctx, op.UpdateSANs)(); failed != nil {
		return r.refuse(reason.CleanupFailed{Subject: r.job.Plan.Subject, Failed: failed, Again: r.job.Pinned()})
	}
	return nil
}
