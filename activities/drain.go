package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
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
		server := background.Start(func() (*kube.Client, error) { return try.Kube(ctx, job.Plan.Others) })
		blocked := measure.NewDrain(activity.GetMetricsHandler(ctx), job)
		defer blocked.Close()
		node, request := job.Plan.Node, job.Request
		var progress *nodedrain.Progress
		// An attempt that was killed may have evicted pods since its last heartbeat, which no retry sees.
		unseen := try.info.Attempt > 1 && job.Plan.Drain != nil
		err := try.removal(ctx, job).Drain(ctx, func(kubeletDead bool, permit func() error) error {
			client, err := server()
			if err != nil {
				return err
			}
			reached, err := drain.Run(ctx, client.Typed, drain.Options{
				Node: node.Name, NodeUID: node.UID, MachineID: node.MachineID, Permit: permit,
				Timeout: request.DrainWait(), KubeletDead: kubeletDead,
				DeleteEmptydirData: request.DeleteEmptydirData, DeleteUnmanagedPods: request.DeleteUnmanagedPods,
			}, try.resume, try.drainReporter(ctx, blocked))
			if progress = &reached; unseen {
				progress.Total = max(progress.Total, job.Plan.Drain.Evict)
			}
			return err
		})
		switch {
		case progress == nil:
			return op.Report{}, drainRefusal(job, err)
		case err != nil:
			return op.Report{Changes: []string{"cordoned and began to drain " + explain.DrainSummary(*progress)}}, drainRefusal(job, err)
		}
		return op.Report{
			Changes: []string{"cordoned and drained " + explain.DrainSummary(*progress)},
			Notes:   explain.DrainLines(*progress), Drained: progress.Seen,
		}, nil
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

func drainRefusal(job op.Job, err error) error {
	again := job.Pinned()
	if blocked, ok := errors.AsType[*drain.BlockedError](err); ok {
		blocked.Progress.Seen = nil
		return reason.Of(reason.DrainStuck{Progress: blocked.Progress, Again: again})
	}
	if consent, ok := errors.AsType[*drain.ConsentError](err); ok {
		return reason.Of(reason.DrainLoses{Losses: consent.Losses, Again: again})
	}
	if errors.Is(err, drain.ErrNodeReplaced) {
		return reason.Of(reason.DrainedNodeReplaced{Node: job.Plan.Node.Name, Again: again})
	}
	return err
}
