package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/op"
)

func (r *run) beginStep(ctx workflow.Context, step op.Step) (index int) {
	r.status.Progress = op.Progress{Step: step, Attempt: 1, Detail: r.firstDetail(step)}
	r.status.Steps = append(r.status.Steps, op.StepStatus{Progress: r.status.Progress, Began: workflow.Now(ctx).UTC()})
	r.publish(ctx)
	return len(r.status.Steps) - 1
}

// endStep leaves the publishing to whatever comes next, in the same workflow task.
func (r *run) endStep(ctx workflow.Context, index int, refusal *Refusal) {
	step := &r.status.Steps[index]
	// The news of a retry can come in the same workflow task as its end.
	r.receiveNews(ctx)
	r.news = slices.DeleteFunc(r.news, step.Hear)
	step.Ended, step.Detail = workflow.Now(ctx).UTC(), ""
	if refusal != nil {
		step.Failed, step.LastError = true, refusal.Message
	}
	r.status.Progress = step.Progress
	for _, other := range r.status.Steps {
		if other.Ended.IsZero() {
			r.status.Progress = other.Progress
		}
	}
}

// markFailed shows that a step, which has just returned its report, did not do all of its work.
func (r *run) markFailed(step op.Step, left *Refusal) {
	for i, latest := range slices.Backward(r.status.Steps) {
		if latest.Step == step {
			r.status.Steps[i].Failed, r.status.Steps[i].LastError = true, left.Message
			return
		}
	}
}

// hearProgress takes in what the activities say of their attempts.
func (r *run) hearProgress(ctx workflow.Context) {
	signals := workflow.GetSignalChannel(ctx, op.ProgressSignal)
	steady, _ := workflow.NewDisconnectedContext(ctx)
	for {
		// A blocking receive would take a signal out of the reach of endStep.
		_ = workflow.Await(steady, func() bool { return signals.Len()+len(r.news) > 0 }) // it cannot fail
		r.receiveNews(ctx)
		for _, news := range r.news {
			for i := range r.status.Steps {
				if step := &r.status.Steps[i]; step.Hear(news) {
					r.status.Progress = step.Progress
					r.publish(ctx)
				}
			}
		}
		r.news = nil
	}
}

func (r *run) receiveNews(ctx workflow.Context) {
	signals := workflow.GetSignalChannel(ctx, op.ProgressSignal)
	for news := (op.Progress{}); signals.ReceiveAsync(&news); news = (op.Progress{}) {
		r.news = append(r.news, news)
	}
}

// publish puts the status where it can be read with no worker.
func (r *run) publish(ctx workflow.Context) {
	status := r.status
	status.Result.Plan = nil
	r.upsert(ctx, StatusMemo, status)
	workflow.SetCurrentDetails(ctx, r.shown().Page())
}

func (r *run) publishPlan(ctx workflow.Context) { r.upsert(ctx, PlanMemo, r.job.Plan) }

func (r *run) upsert(ctx workflow.Context, key string, value any) {
	if err := workflow.UpsertMemo(ctx, map[string]any{key: value}); err != nil {
		workflow.GetLogger(ctx).Warn("the memo is out of date", "key", key, "error", err)
	}
}
