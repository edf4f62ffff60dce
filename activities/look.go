package activities

import (
	"cmp"
	"context"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// CollectFacts reads all controllers over SSH. A host that does not answer is a fact too.
func (a *Activities) CollectFacts(ctx context.Context, in observed.Findings) (observed.Facts, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (observed.Facts, error) {
		if why := try.cluster.Policy().Permit(in.Request); why != nil {
			return observed.Facts{}, why
		}
		searchable := background.Start(func() (bool, error) { return a.search.searchable(ctx), nil })
		ancestors := background.Check(func() error { return checkAncestors(ctx, in.Request, in.Parent) })
		facts, err := try.observer().Facts(ctx, in.Request)
		err = cmp.Or(ancestors(), err)
		facts.Searchable, _ = searchable()
		if err == nil && !try.last() {
			err = plan.DoubtFacts(facts)
		}
		return facts, err
	})
}

// Snapshot reads etcd's members and their health, and the Kubernetes objects.
func (a *Activities) Snapshot(ctx context.Context, in observed.Findings) (observed.Snapshot, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (observed.Snapshot, error) {
		snapshot, err := try.observer().Snapshot(ctx, in.Request, in.Facts)
		if in.Snapshot = snapshot; err == nil && !try.last() {
			err = plan.DoubtSnapshot(in)
		}
		return snapshot, err
	})
}

// Revive starts a host that an earlier run stopped, in a cluster that now lacks quorum.
func (a *Activities) Revive(ctx context.Context, in observed.Findings) (op.Report, error) {
	return a.change(ctx, in.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		recovery := try.observer().Recovery()
		recovery.Recorder = try.recorder(ctx)
		return recovery.Revive(ctx, in)
	})
}

// Identify ties the request to one member, judges quorum, and returns the plan.
func (a *Activities) Identify(ctx context.Context, in observed.Findings) (op.Plan, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (op.Plan, error) {
		planned, err := try.observer().Planner().Plan(ctx, in)
		return try.writer(in.Request).Plan(planned), err
	})
}
