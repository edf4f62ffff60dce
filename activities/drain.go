package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/measure"
)

// Each piece of news is an event in the history, so news comes ever more rarely.
const (
	firstNews  = 500 * time.Millisecond
	rarestNews = 30 * time.Second
)

// Drain cordons the target's node and evicts its pods.
func (a *Activities) Drain(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		blocked := measure.NewDrain(activity.GetMetricsHandler(ctx), job)
		defer blocked.Close()
		progress, err := try.removal(ctx, job).Drain(ctx, try.resume, try.drainReporter(ctx, blocked))
		if progress == nil {
			return op.Report{}, err
		}
		report := op.Report{Changes: explain.DrainChanges(*progress, err == nil), Uncordoned: progress.CordonRejected != ""}
		if err == nil {
			report.Notes, report.Drained = explain.DrainNotes(*progress), progress.Seen
		}
		return report, err
	})
}

// drainReporter keeps each progress for the next attempt, and tells the workflow of what is new.
func (try *attempt) drainReporter(ctx context.Context, blocked *measure.Drain) func(nodedrain.Progress) {
	gap, last := firstNews, time.Now()
	return func(progress nodedrain.Progress) {
		try.mu.Lock()
		try.resume = &progress
		try.mu.Unlock()
		blocked.Update(progress)
		if !progress.Done && time.Since(last) >= gap && try.detail(ctx, explain.DrainSummary(progress)) {
			last, gap = time.Now(), min(gap*5/4, rarestNews)
		}
	}
}
