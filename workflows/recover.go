package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// RecoverQuorumType is the workflow type for a [Request] that has Lost, FromBackup or both. Its output is a [Result].
const RecoverQuorumType = "RecoverQuorum"

// Recovered is the outcome of a recovery.
const Recovered = op.Recovered

// RecoverQuorum makes a new etcd membership of the controllers that have survived a lost quorum.
//
// Until the first survivor's data is replaced, any failure or cancellation is undone. After that the run only goes
// forward. Its error always carries a result: see [ResultOf].
func RecoverQuorum(ctx workflow.Context, request Request) (Result, error) {
	r, err := begin(ctx, request.AsRecovery())
	if err != nil {
		return Result{}, err
	}
	refusal := r.validate(ctx, RecoverQuorumType)
	if refusal == nil {
		refusal = r.agree(ctx)
	}
	if refusal != nil || !r.hasWork() {
		return r.end(ctx, refusal)
	}

	steady, _ := workflow.NewDisconnectedContext(ctx)
	if r.job.Plan.Side() == Before { // else the plan finishes an earlier run
		refusal = r.inOrder(ctx,
			r.step(ctx, op.StopSurvivors),
			r.step(ctx, op.RebuildData),
			r.step(steady, op.ReplaceData),
		)
	}
	if refusal != nil {
		refusal = r.undoRecovery(steady, refusal)
	}
	if refusal == nil {
		refusal = r.serveAgain(steady)
	}
	if refusal == nil {
		refusal = r.cleanUpLost(ctx)
	}
	return r.end(ctx, refusal)
}

// undoRecovery returns nil if it finds the point of no return passed after all, and the run goes forward.
func (r *run) undoRecovery(ctx workflow.Context, cause *Refusal) *Refusal {
	switch report, failed := r.undo(ctx, op.UndoRecovery); {
	case report.Standing == op.HasReplaced:
		return nil
	case report.Standing == op.TakenOver:
		r.standRecovery(Unknown, reason.StateRecoveryTakenOver)
		if cause.Code == codes.Busy {
			return cause
		}
		return r.refuse(reason.RunTakenOver{Subject: r.job.Plan.Subject, Stopped: cause})
	case failed != nil:
		side := Before
		if r.began(op.ReplaceData) {
			side = Unknown
		}
		r.standRecovery(side, reason.StateRecoveryNotUndone)
		return r.refuse(reason.RecoveryNotUndone{
			Stopped: cause, Undo: failed, Host: r.job.Plan.Recovery.Hosts()[0].Listing.Address, Again: r.job.Request,
		})
	}
	r.standRecovery(Before, reason.StateRecoveryUndone)
	return cause
}

// serveAgain runs once the first survivor has its new data.
func (r *run) serveAgain(ctx workflow.Context) *Refusal {
	r.standRecovery(After, reason.StateDataReplaced)
	if failed := r.inOrder(ctx, r.step(ctx, op.StartMembers), r.step(ctx, op.ResetClaim)); failed != nil {
		return r.refuse(reason.RecoveryUnfinished{Failed: failed, Again: r.job.Request})
	}
	r.succeed(Recovered)
	return nil
}

// cleanUpLost lends the run to the cleanup after each lost host. Whatever happens, the recovery stands.
func (r *run) cleanUpLost(ctx workflow.Context) *Refusal {
	whole, recovered, requests := r.job, r.status.Result, r.job.Plan.CleanUps()
	if len(requests) == 0 {
		return nil
	}
	// The hosts are read once, since each cleanup alone would wait for the other lost hosts.
	findings := observed.Findings{Request: whole.Request}
	unread := r.execute(ctx, op.CollectFacts, &findings.Facts, findings)
	var short reason.LostNotCleanedUp
	for i, request := range requests {
		r.job, findings.Request = op.Job{Request: request, Holder: whole.Holder}, request
		r.job.Holder.Round, r.firstStep = i+1, len(r.status.Steps)
		failed := unread
		if failed == nil {
			failed = r.cleanUpAfter(ctx, findings)
		}
		if failed != nil {
			short.Failed, short.Left = cmp.Or(short.Failed, failed), append(short.Left, request)
		}
	}
	recovered.Changes, recovered.Notes = r.status.Result.Changes, r.status.Result.Notes
	r.job, r.status.Result, r.firstStep = whole, recovered, 0
	if short.Failed == nil {
		return nil
	}
	r.standRecovery(After, reason.StateRecovered)
	return r.refuse(short)
}

// cleanUpAfter deletes the objects of the job's host. It removes no member: one at that address would be a successor.
func (r *run) cleanUpAfter(ctx workflow.Context, findings observed.Findings) *Refusal {
	refusal := r.execute(ctx, op.TakeSnapshot, &findings.Snapshot, findings)
	if refusal == nil {
		refusal = r.execute(ctx, op.Identify, &r.job.Plan, findings)
	}
	switch {
	case refusal != nil && refusal.Code == codes.UnknownHost, refusal == nil && r.job.Plan.Goal != op.CleanUp:
		return nil // nothing of it is left
	case refusal != nil || r.job.Plan.Idle:
		return refusal
	}
	return r.carryOut(ctx)
}

// standRecovery records where a recovery has left the cluster.
func (r *run) standRecovery(side Side, state reason.RecoveryState) {
	r.status.Result.Side, r.status.Result.State = side, explain.RecoveryState(state)
}
