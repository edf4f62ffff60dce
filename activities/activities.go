// Package activities adapts the steps of a removal to Temporal. Each loads the cluster, calls one
// function, and has package explain word what it returns. A refusal becomes an error that is not retried.
// None decides anything.
package activities

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol/removal"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// Activities holds the steps. Each method is registered under its own name.
type Activities struct {
	// Clusters finds a cluster by the name in a request.
	Clusters func(name string) (*connect.Cluster, error)
	Logger   *zap.Logger

	search searchProbe
	turns  turns
}

// run makes one attempt at a step, and heartbeats while it lasts.
func run[T any](
	ctx context.Context, a *Activities, request op.Request, step func(context.Context, *attempt) (T, error),
) (result T, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	try := &attempt{info: activity.GetInfo(ctx)}
	if activity.HasHeartbeatDetails(ctx) {
		_ = activity.GetHeartbeatDetails(ctx, &try.resume, &try.failures) // without them, a drain starts over
	}
	if try.starved() {
		return result, failure.Starved()
	}
	logger := a.Logger.With(
		zap.String("workflow", try.info.WorkflowExecution.ID), zap.String("cluster", request.Cluster),
		zap.Stringer("host", request.Subject()),
		zap.String("step", try.info.ActivityType.Name), zap.Int("attempt", try.number()))
	go try.heartbeat(ctx)
	if try.number() > 1 {
		try.tell(ctx, op.Progress{})
	}

	began := time.Now()
	if try.cluster, err = a.Clusters(request.Cluster); err == nil && request.DryRun {
		var end func()
		if end, err = a.turns.take(ctx, request.Cluster); err == nil {
			defer end()
		}
	}
	if err == nil {
		result, err = step(ctx, try)
	} else if refusal := try.writer(request).RefusalIn(err); refusal != nil && try.step() != op.CollectFacts {
		// The inventory was good when the run began. It may be again in a moment, or on another worker.
		err = errors.New(refusal.Message)
	}
	logger = logger.With(zap.Duration("took", time.Since(began)))
	refusal := try.writer(request).RefusalIn(connect.Forbidden(err))
	switch {
	case err == nil:
		logger.Info("step done")
	case ctx.Err() != nil:
		// Whatever it concluded from reads that were cut short is void.
		logger.Info("step interrupted")
		err = ctx.Err()
	case refusal != nil:
		logger.Warn("step refused", zap.String("code", string(refusal.Code)), zap.String("reason", refusal.Message))
		err = failure.Of(op.Result{Refusal: refusal})
	default:
		logger.Warn("step failed", zap.Error(err))
		try.tell(ctx, op.Progress{LastError: err.Error()})
		err = try.fail(ctx, err)
	}
	return result, err
}

// change makes one attempt at a step that changes something. The report of an attempt that fails,
// or has been given up on, reaches no one, so what it did is told to the workflow apart.
func (a *Activities) change(
	ctx context.Context, request op.Request, step func(context.Context, *attempt) (op.Report, error),
) (op.Report, error) {
	return run(ctx, a, request, func(ctx context.Context, try *attempt) (op.Report, error) {
		report, err := step(ctx, try)
		report = try.writer(request).Report(report)
		if (err != nil || ctx.Err() != nil) && len(report.Changes)+len(report.Notes) > 0 {
			try.effects(ctx, report)
		}
		return report, err
	})
}

// carryOut makes one attempt at a step of a plan.
func (a *Activities) carryOut(
	ctx context.Context, job op.Job, step func(removal.Removal, context.Context) (op.Report, error),
) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return step(try.removal(ctx, job), try.awaitingWebhooks(ctx, job))
	})
}
