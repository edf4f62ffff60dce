package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// heartbeatTimeout is how soon a dead worker's step moves on. A slow worker may be taken for dead,
// which is safe: every step can run beside its own retry.
const heartbeatTimeout = 2 * time.Second

// dryRunHeartbeatTimeout is longer, since dry runs come in bursts and leave nothing half done.
const dryRunHeartbeatTimeout = 30 * time.Second

// options bounds a step by attempts, and not by a deadline: deadlines run on while an embedded
// server is down.
func (r *run) options(step op.Step) workflow.ActivityOptions {
	attempts, longest := int32(8), 15*time.Minute
	switch step {
	case op.CollectFacts, op.DiagnoseMachine:
		attempts = 4
	case op.TakeSnapshot, op.Identify:
		attempts = 6
	case op.Backup:
		longest = time.Hour
	case op.Drain, op.DeleteMachine, op.ReleaseMachine:
		longest += r.job.Request.DrainWait()
	case op.Undo, op.Cleanup:
		attempts = 12
	}
	heartbeat := heartbeatTimeout
	if r.job.Request.DryRun {
		heartbeat = dryRunHeartbeatTimeout
	}
	return workflow.ActivityOptions{
		Summary:             r.summary(step),
		StartToCloseTimeout: longest,
		HeartbeatTimeout:    heartbeat,
		// An undo must not begin while the step that it undoes still runs.
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: 5 * time.Second, MaximumAttempts: attempts},
	}
}

// execute runs one activity, and keeps the status current.
func (r *run) execute(ctx workflow.Context, step op.Step, output any, input ...any) *Refusal {
	index := r.beginStep(ctx, step)
	configured := workflow.WithActivityOptions(ctx, r.options(step))
	err := workflow.ExecuteActivity(configured, string(step), input...).Get(ctx, output)
	refusal := r.refusalOf(ctx, step, err)
	r.endStep(ctx, index, refusal)
	return refusal
}

func (r *run) refusalOf(ctx workflow.Context, step op.Step, err error) *Refusal {
	if err == nil {
		return nil
	}
	if result, refused := failure.Result(err); refused {
		return result.Refusal
	}
	// A cancelled step is not retried, so one whose worker has died ends in a time-out.
	if temporal.IsCanceledError(err) || ctx.Err() != nil {
		return r.cancelled()
	}
	cause := err.Error()
	if failed, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		cause = failed.Message()
	} else if temporal.IsTimeoutError(err) {
		cause = "its worker stopped answering"
	}
	return op.Refuse(codes.Failed, "%s failed for %s in cluster %s after %d attempts: %s",
		step, r.subject(), r.job.Request.Cluster, r.options(step).RetryPolicy.MaximumAttempts, cause).
		Then("Mend that, then run the same command again.")
}

func (r *run) cancelled() *Refusal {
	return op.Refuse(codes.Cancelled, "the removal of %s was cancelled", r.subject()).Then("To remove it after all, run the same command again.")
}

func (r *run) subject() claims.Subject {
	if r.status.Result.Plan == nil {
		return r.job.Request.Subject()
	}
	return r.job.Plan.Subject
}

// stage is a part of a plan that has yet to run.
type stage func() *Refusal

// inOrder runs stages until one refuses, or the run is cancelled.
func (r *run) inOrder(ctx workflow.Context, stages ...stage) *Refusal {
	for _, next := range stages {
		if ctx.Err() != nil {
			return r.cancelled()
		}
		if refusal := next(); refusal != nil {
			return refusal
		}
	}
	return nil
}

// step is the stage of one activity, if the plan needs it.
func (r *run) step(ctx workflow.Context, step op.Step, needed bool) stage {
	return func() *Refusal {
		if !needed {
			return nil
		}
		_, refusal := r.change(ctx, step, r.job)
		return refusal
	}
}

// optional is a step, and whether the plan needs it.
type optional struct {
	step   op.Step
	needed bool
}

func when(needed bool, step op.Step) optional { return optional{step, needed} }

// together is the stage of activities that run side by side. The first to refuse cancels the rest.
func (r *run) together(ctx workflow.Context, steps ...optional) stage {
	return func() (first *Refusal) {
		shared, cancel := workflow.WithCancel(ctx)
		defer cancel()
		running := len(steps)
		for _, each := range steps {
			workflow.Go(shared, func(ctx workflow.Context) {
				if refusal := r.step(ctx, each.step, each.needed)(); refusal != nil {
					first = cmp.Or(first, refusal)
					cancel()
				}
				if running--; running > 0 && each.needed {
					r.publish(ctx)
				}
			})
		}
		steady, _ := workflow.NewDisconnectedContext(ctx)
		_ = workflow.Await(steady, func() bool { return running == 0 }) // a disconnected wait cannot fail
		return first
	}
}
