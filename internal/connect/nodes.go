package connect

import (
	"context"
	"errors"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/drain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

// api adds the drain's part to a client, and marks the writes that are rejected.
type api struct{ *kube.Client }

func (a api) ChangeClaim(ctx context.Context, change func(claims.Claim) (claims.Claim, error)) (claims.Claim, error) {
	changed, err := a.Client.ChangeClaim(ctx, change)
	return changed, rejected(ctx, err)
}

func (a api) Delete(ctx context.Context, object k8s.Object) (bool, error) {
	deleted, err := a.Client.Delete(ctx, object)
	return deleted, rejected(ctx, err)
}

func (a api) Cordon(ctx context.Context, node k8s.Object, by string, permit func() error) error {
	return rejected(ctx, markReplaced(drain.Cordon(ctx, a.Typed, node.Name, node.UID, by, permit)))
}

func (a api) Uncordon(ctx context.Context, node k8s.Object, permit func() error) (bool, error) {
	// What rejects this rejects a late cordon too. If the Node is not cordoned, no write is needed.
	if err := drain.BarCordons(ctx, a.Typed, node.Name); err != nil && denial(err) == nil {
		return false, err
	}
	changed, err := drain.Uncordon(ctx, a.Typed, node.Name, node.UID, permit)
	return changed, rejected(ctx, err)
}

func (a api) Evict(ctx context.Context, job op.Job, eviction protocol.Eviction) (nodedrain.Progress, error) {
	node, request := job.Plan.Node, job.Request
	progress, err := drain.Run(ctx, a.Typed, drain.Options{
		Node: node.Name, NodeUID: node.UID, MachineID: node.MachineID, Permit: eviction.Permit,
		Timeout: request.DrainWait(), KubeletDead: eviction.KubeletDead, Uncordoned: eviction.Uncordoned,
		DeleteEmptydirData: request.DeleteEmptydirData, DeleteUnmanagedPods: request.DeleteUnmanagedPods,
	}, eviction.Resume, eviction.Watch)
	return progress, rejected(ctx, drainRefusal(job, markReplaced(err)))
}

// drainRefusal turns a blocked drain, and one that lacks consent, into reasons.
func drainRefusal(job op.Job, err error) error {
	if blocked, ok := errors.AsType[*drain.BlockedError](err); ok {
		blocked.Progress.Seen = nil
		return reason.Of(reason.DrainStuck{Progress: blocked.Progress, Again: job.Pinned()})
	}
	if consent, ok := errors.AsType[*drain.ConsentError](err); ok {
		return reason.Of(reason.DrainLoses{Losses: consent.Losses, Again: job.Pinned()})
	}
	return err
}

func (a api) Remainder(ctx context.Context, node k8s.Object, seen []byte) (nodedrain.Forecast, error) {
	return drain.Remainder(ctx, a.Typed, node.Name, seen)
}

func (a api) ReleasePods(ctx context.Context, node k8s.Object, permit func() error) error {
	return rejected(ctx, drain.Release(ctx, a.Typed, node.Name, node.UID, permit))
}

func markReplaced(err error) error {
	if errors.Is(err, drain.ErrNodeReplaced) {
		return protocol.ErrNodeReplaced
	}
	return err
}
