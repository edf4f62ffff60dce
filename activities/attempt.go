package activities

import (
	"context"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/observe"
	"github.com/unseat/unseat/internal/protocol/removal"
)

const (
	// beatsPerTimeout heartbeats go out within each heartbeat time-out.
	beatsPerTimeout = 5
	signalTimeout   = 5 * time.Second
)

// attempt is one try at one step.
type attempt struct {
	cluster *connect.Cluster
	info    activity.Info

	mu     sync.Mutex
	resume *nodedrain.Progress // what the next attempt starts from
	// failures counts the earlier attempts that failed, and not those that only missed a heartbeat.
	failures int32

	telling sync.Mutex
	told    string // the latest detail
}

func (try *attempt) observer() observe.Observer { return observe.New(try.cluster) }

func (try *attempt) removal(ctx context.Context, job op.Job) removal.Removal {
	job.Holder.Worker, _ = os.Hostname()
	return removal.Removal{
		Cluster: try.observer().Seams(), Job: job, Retry: try.number() > 1, Recorder: try.recorder(ctx),
	}
}

// awaitingWebhooks has the step wait for a webhook that does not answer, if the run may have evicted its server or has
// something to put back.
func (try *attempt) awaitingWebhooks(ctx context.Context, job op.Job) context.Context {
	if try.step() == op.Undo || job.EvictedLivePods() && !try.last() {
		return connect.AwaitingWebhooks(ctx)
	}
	return ctx
}

// writer words what leaves the step. A cluster that could not be loaded has no selector.
func (try *attempt) writer(request op.Request) explain.Writer {
	if try.cluster == nil {
		return explain.Writer{Cluster: request.Cluster}
	}
	return explain.Writer{Cluster: request.Cluster, Selector: try.cluster.Selector()}
}

func (try *attempt) recorder(ctx context.Context) removal.Recorder {
	return func(changes []string) { try.effects(ctx, op.Report{Changes: changes}) }
}

// effects tells the workflow what the attempt has done, even if it has been cancelled.
func (try *attempt) effects(ctx context.Context, report op.Report) {
	effects := op.Effects{Step: try.step(), Changes: report.Changes, Notes: report.Notes, Backup: report.Backup}
	try.signal(context.WithoutCancel(ctx), op.EffectsSignal, effects)
}

// heartbeat starts after one interval, so that a quick step costs the server nothing.
func (try *attempt) heartbeat(ctx context.Context) {
	if try.info.HeartbeatTimeout == 0 {
		return
	}
	beat := time.NewTicker(try.info.HeartbeatTimeout / beatsPerTimeout)
	defer beat.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-beat.C:
			try.record(ctx)
		}
	}
}

func (try *attempt) record(ctx context.Context) {
	try.mu.Lock()
	resume, failures := try.resume, try.failures
	try.mu.Unlock()
	activity.RecordHeartbeat(ctx, resume, failures)
}

func (try *attempt) step() op.Step { return op.Step(try.info.ActivityType.Name) }

// tell passes news to the workflow, which sees neither retries nor heartbeats.
func (try *attempt) tell(ctx context.Context, progress op.Progress) (heard bool) {
	progress.Step, progress.Attempt = try.step(), try.number()
	return try.signal(ctx, op.ProgressSignal, progress)
}

// detail tells what the step waits for, unless the workflow has heard just that.
func (try *attempt) detail(ctx context.Context, text string) (news bool) {
	try.telling.Lock()
	defer try.telling.Unlock()
	if news = text != try.told; news && try.tell(ctx, op.Progress{Detail: text}) {
		try.told = text
	}
	return news
}

// signal is for the record only, so a loss does no harm to the run.
func (try *attempt) signal(ctx context.Context, name string, payload any) (heard bool) {
	run, temporal := try.info.WorkflowExecution, activity.GetClient(ctx)
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	return temporal.SignalWorkflow(ctx, run.ID, run.RunID, name, payload) == nil
}
