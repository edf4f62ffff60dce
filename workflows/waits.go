package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

const (
	// longestOutage is how long an undo goes on at least, after its usual attempts. It outlasts a server's reboot.
	longestOutage  = 10 * time.Minute
	outageAttempts = int32(longestOutage / longestBackoff)
)

// undo puts back what the round has changed. If that fails in a way that may pass, it keeps trying.
func (r *run) undo(ctx workflow.Context, step op.Step) (op.Report, *Refusal) {
	report, failed := r.change(ctx, step, r.job)
	if !mayPass(cmp.Or(failed, report.Left)) || !since(ctx, "undo-outlasts-an-outage") {
		return report, failed
	}
	defer func() { r.undoAttempts = 0 }()
	r.undoAttempts = outageAttempts
	if report, failed = r.changeOrStopWaiting(ctx, step); failed == nil || failed.Code != codes.Cancelled {
		return report, failed
	}
	// The outage may have ended while no worker ran.
	r.undoAttempts = 1
	return r.change(ctx, step, r.job)
}

// mayPass reports whether an undo has only run out of attempts.
func mayPass(why *Refusal) bool {
	return why != nil && (why.Reason == reason.Name(reason.StepFailed{}) || why.Reason == reason.Name(reason.UndoGaveUp{}))
}

// firstDetail is what a step says that it waits for as it begins.
func (r *run) firstDetail(step op.Step) string {
	if step.Undoes() && r.undoAttempts == outageAttempts {
		return r.writer().StillUndoing(r.job.Plan.Subject, longestOutage)
	}
	return ""
}

// changeOrStopWaiting runs a step in a context that a cancellation does not reach. If the run is cancelled after the
// step has begun, the step is ended once it only waits.
func (r *run) changeOrStopWaiting(steady workflow.Context, step op.Step) (op.Report, *Refusal) {
	signals := workflow.GetSignalChannel(steady, op.StopWaitingSignal)
	for signals.Len() > 0 {
		signals.ReceiveAsync(nil) // it was meant for an earlier wait
	}
	cancelledBefore := r.cancelRequested()
	ctx, stop := workflow.WithCancel(steady)
	defer stop()
	workflow.Go(ctx, func(ctx workflow.Context) {
		err := workflow.Await(ctx, func() bool {
			return r.status.Waits() && (signals.Len() > 0 || r.cancelRequested() && !cancelledBefore)
		})
		if err == nil && since(ctx, "cancellation-ends-a-wait") {
			stop()
		}
	})
	return r.change(ctx, step, r.job)
}
