package activities

import (
	"context"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// Isolate stops a corrupt member, and disarms its alarm.
func (a *Activities) Isolate(ctx context.Context, job op.Job) (op.Report, error) {
	return a.carryOut(ctx, job, removal.Removal.Isolate)
}

// Claim takes the cluster's one removal claim.
func (a *Activities) Claim(ctx context.Context, job op.Job) (op.Report, error) {
	return a.carryOut(ctx, job, removal.Removal.Claim)
}

// HandOver moves etcd's leadership off the target.
func (a *Activities) HandOver(ctx context.Context, job op.Job) (op.Report, error) {
	return a.carryOut(ctx, job, removal.Removal.HandOver)
}

// StopHost stops and disables the target's service.
func (a *Activities) StopHost(ctx context.Context, job op.Job) (op.Report, error) {
	return a.carryOut(ctx, job, removal.Removal.StopAndCheck)
}

// EtcdLeave removes the member. It is the point of no return.
func (a *Activities) EtcdLeave(ctx context.Context, job op.Job) (op.Report, error) {
	return a.carryOut(ctx, job, removal.Removal.Leave)
}

// Undo puts back what the run changed, if the member has not left.
func (a *Activities) Undo(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.removal(ctx, job).Undo(try.awaitingWebhooks(ctx, job), try.last())
	})
}

// Cleanup deletes what the member left behind, wipes its host if asked, and frees the claim.
func (a *Activities) Cleanup(ctx context.Context, job op.Job) (op.Report, error) {
	return a.change(ctx, job.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		return try.removal(ctx, job).Cleanup(try.awaitingWebhooks(ctx, job), try.last())
	})
}
