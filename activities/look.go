package activities

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// CollectFacts reads all controllers over SSH. A host that does not answer is a fact too.
func (a *Activities) CollectFacts(ctx context.Context, in observed.Findings) (observed.Facts, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (observed.Facts, error) {
		if err := try.Permit(in.Request); err != nil {
			return observed.Facts{}, err
		}
		searchable := background.Start(func() (bool, error) { return a.search.searchable(ctx), nil })
		ancestors := background.Check(func() error { return checkAncestors(ctx, in.Request, in.Parent) })
		facts, err := try.Facts(ctx, in.Request)
		err = cmp.Or(ancestors(), err)
		facts.Searchable, _ = searchable()
		// If no host answers, the fault is likely ours, and may pass.
		heard := slices.ContainsFunc(facts.Hosts, func(host hostinfo.Host) bool { return host.Reached() || host.Denied })
		if err == nil && !heard && len(facts.Hosts) > 0 && !try.last() {
			err = errors.New(facts.Hosts[0].Problem)
		}
		return facts, err
	})
}

// Snapshot reads etcd's members and their health, and the Kubernetes objects.
func (a *Activities) Snapshot(ctx context.Context, in observed.Findings) (observed.Snapshot, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (observed.Snapshot, error) {
		snapshot, err := try.Snapshot(ctx, in.Request, in.Facts)
		running := slices.ContainsFunc(in.Facts.Hosts, func(host hostinfo.Host) bool { return host.EtcdRunning })
		switch etcd := snapshot.Etcd; {
		case err != nil || try.last():
		case running && len(etcd.Identities) == 0:
			err = errors.New(etcd.Store() + " ran a moment ago, and answers on no controller of cluster " + in.Request.Cluster)
		case etcd.Quorum && len(etcd.Alarms) == 0 && snapshot.APIProblem != "":
			err = errors.New(snapshot.APIProblem)
		}
		return snapshot, err
	})
}

// Revive starts a host that an earlier run stopped, in a cluster that now lacks quorum.
func (a *Activities) Revive(ctx context.Context, in observed.Findings) (op.Report, error) {
	return a.change(ctx, in.Request, func(ctx context.Context, try *attempt) (op.Report, error) {
		recovery := try.Recovery()
		recovery.Recorder = try.recorder(ctx)
		return recovery.Revive(ctx, in)
	})
}

// Identify ties the request to one member, judges quorum, and returns the plan.
func (a *Activities) Identify(ctx context.Context, in observed.Findings) (op.Plan, error) {
	return run(ctx, a, in.Request, func(ctx context.Context, try *attempt) (op.Plan, error) {
		plan, err := try.Plan(ctx, in)
		return try.writer(in.Request).Plan(plan), err
	})
}
