package observe

import (
	"context"
	"errors"
	"strings"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Snapshot reads etcd and the API through the hosts that answered. It gives what it can when there
// is no quorum or no API server, and says so.
func (o Observer) Snapshot(ctx context.Context, request op.Request, facts observed.Facts) (observed.Snapshot, error) {
	var snapshot observed.Snapshot
	api := o.kubeEarly(ctx, facts.Hosts, request.Host)
	probe := raft.Probe{ReadOnly: request.DryRun, Target: request.Host}
	// Without a backup, a recovery goes on only if no majority of the voters is there at all, which rules a quorum out.
	probe.Brief = request.Recovers() && request.FromBackup == ""
	everyone := func(raft.ID) bool { return true }
	snapshot.Etcd = o.cluster.Probe(ctx, facts.Hosts, probe, everyone)
	omitted := o.cluster.WithLogins(plan.Unlisted(identify.Unvisited(facts.Hosts, snapshot.Etcd), facts.Hosts))
	if unknown := append(omitted, identify.ToReadAgain(facts.Hosts, snapshot.Etcd)...); len(unknown) > 0 {
		snapshot.Found = o.visit(ctx, unknown, nil, 0)
		snapshot.Etcd = o.cluster.Probe(ctx, snapshot.Hosts(facts), probe, everyone)
	}
	if !snapshot.Etcd.Quorum {
		snapshot.APIProblem = snapshot.Etcd.Store() + " served no quorum read"
		// The refusal stands without them.
		snapshot.Backups, _ = o.Backups(ctx, observed.Findings{Facts: facts, Snapshot: snapshot})
		return snapshot, ctx.Err()
	}

	client, err := api(observed.Findings{Facts: facts, Snapshot: snapshot}.Controllers())
	if err == nil {
		err = o.readObjects(ctx, client, request, facts, &snapshot)
	}
	if refusal, final := errors.AsType[*reason.Reason](connect.Forbidden(err)); final {
		return snapshot, refusal
	}
	if err != nil {
		snapshot.Objects, snapshot.APIProblem = observed.Objects{}, err.Error()
	}
	return snapshot, ctx.Err()
}

func (o Observer) readObjects(
	ctx context.Context, client *kube.Client, request op.Request, facts observed.Facts, snapshot *observed.Snapshot,
) (err error) {
	hosts, requested := snapshot.Hosts(facts), strings.TrimSpace(request.Host)
	names := plan.ObjectNames(requested, hosts, snapshot.Etcd.Members)
	if snapshot.Objects, err = client.Objects(ctx, names); err != nil {
		return err
	}
	if addresses := plan.UnnamedAddresses(requested, hosts); len(addresses) > 0 {
		nodes, err := client.Nodes(ctx)
		if node, found := plan.WorkerAt(addresses, nodes); found {
			snapshot.Objects, err = client.Objects(ctx, names.With(node.Name))
		}
		if err != nil {
			return err
		}
	}
	for _, node := range plan.WorkersNamed(requested, snapshot.Nodes) {
		listed := o.cluster.Inventory().At(node.InternalIPs, hosts)
		snapshot.Found = append(snapshot.Found, o.visit(ctx, listed, nil, 0)...)
	}
	return nil
}
