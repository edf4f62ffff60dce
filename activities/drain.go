package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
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
			return op.Report{Changes: []string{"cordoned and began to drain " + progress.Summary()}}, drainRefusal(job, err)
		}
		return op.Report{
			Changes: []string{"cordoned and drained " + progress.Summary()},
			Notes:   progress.Lines(), Drained: progress.Seen,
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
		if !progress.Done && time.Since(last) >= gap && try.detail(ctx, progress.Summary()) {
			last, gap = time.Now(), min(gap*5/4, rarestNews)
		}
	}
}

func drainRefusal(job op.Job, err error) error {
	node := job.Plan.Node.Name
	if blocked, ok := errors.AsType[*drain.BlockedError](err); ok {
		return op.Refuse(codes.DrainBlocked, "the drain is blocked on %s", blocked.Progress.Summary()).Because(blocked.Progress.Lines()...).
			Then("Clear what holds node %s, or give it more time with --drain-timeout:\n%s", node, job.Again())
	}
	if consent, ok := errors.AsType[*drain.ConsentError](err); ok {
		return job.ConsentNeeded(consent.Flags, consent.Evidence)
	}
	if errors.Is(err, drain.ErrNodeReplaced) {
		return op.Refuse(codes.PlanChanged, "node %s is no longer the one that the plan pinned", node).Then("Start again from fresh facts:\n%s", job.Again())
	}
	return err
}
