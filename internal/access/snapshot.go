package access

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Look collects the facts and takes a snapshot.
func (c *Cluster) Look(ctx context.Context, request op.Request) (observed.Findings, error) {
	facts, err := c.Facts(ctx, request)
	if err != nil {
		return observed.Findings{}, err
	}
	snapshot, err := c.Snapshot(ctx, request, facts)
	return observed.Findings{Request: request, Facts: facts, Snapshot: snapshot}, err
}

// Snapshot reads etcd and the API through the hosts that answered. It gives what it can when there
// is no quorum or no API server, and says so.
func (c *Cluster) Snapshot(ctx context.Context, request op.Request, facts observed.Facts) (observed.Snapshot, error) {
	var snapshot observed.Snapshot
	api := c.kubeEarly(ctx, facts.Hosts, request.Host)
	probe, everyone := raft.Probe{ReadOnly: request.DryRun}, func(raft.ID) bool { return true }
	snapshot.Etcd = c.survey(ctx, facts.Hosts, probe, everyone)
	omitted := c.siblings(facts.Hosts, identify.Unvisited(facts.Hosts, snapshot.Etcd))
	if unknown := append(omitted, identify.Torn(facts.Hosts, snapshot.Etcd)...); len(unknown) > 0 {
		snapshot.Found = c.visit(ctx, unknown, nil, false)
		snapshot.Etcd = c.survey(ctx, snapshot.Hosts(facts), probe, everyone)
	}
	if !snapshot.Etcd.Quorum {
		snapshot.APIProblem = snapshot.Etcd.Store() + " served no quorum read"
		return snapshot, ctx.Err()
	}

	client, err := api(observed.Findings{Facts: facts, Snapshot: snapshot}.Controllers())
	if err == nil {
		err = c.readObjects(ctx, client, request, facts, &snapshot)
	}
	if refusal, final := errors.AsType[*reason.Reason](Forbidden(err)); final {
		return snapshot, refusal
	}
	if err != nil {
		snapshot.Objects, snapshot.APIProblem = observed.Objects{}, err.Error()
	}
	return snapshot, ctx.Err()
}

func (c *Cluster) readObjects(ctx context.Context, client *kube.Client, request op.Request, facts observed.Facts, snapshot *observed.Snapshot) (err error) {
	hosts, name := snapshot.Hosts(facts), strings.TrimSpace(request.Host)
	names := netname.NamesOf(name)
	for _, member := range snapshot.Etcd.Members {
		names = names.With(member.Name)
	}
	var silent netname.Names // addresses of a worker that cannot tell us its Node's name
	for _, host := range hosts {
		asked := identify.Lists(host, name)
		if asked || !host.Listing.Worker {
			names = names.With(host.Names()...).With(host.Listing.Hostname)
		}
		if asked && host.Listing.Worker && !host.Reached() {
			silent = host.Listing.Addresses()
		}
	}
	if snapshot.Objects, err = client.Objects(ctx, names); err != nil {
		return err
	}

	if netname.IsIP(name) && !slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return identify.Lists(host, name) }) {
		silent = netname.NamesOf(name)
	}
	if len(silent) > 0 {
		nodes, err := client.Nodes(ctx)
		if i := slices.IndexFunc(nodes, func(node k8s.Node) bool { return node.Worker && node.InternalIPs.Meets(silent) }); i >= 0 {
			snapshot.Objects, err = client.Objects(ctx, names.With(nodes[i].Name))
		}
		if err != nil {
			return err
		}
	}
	// Inventories list workers by address, and people know them by their nodes' names.
	for _, node := range snapshot.Nodes {
		if node.Worker && node.InternalIPs.With(node.Name).Has(name) {
			snapshot.Found = append(snapshot.Found, c.visit(ctx, c.listedAt(hosts, node.InternalIPs), nil, false)...)
		}
	}
	return nil
}
