package observe

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/lists"
	"github.com/unseat/unseat/internal/protocol/join"
)

// withNewcomer adds the request's newcomer to the hosts that have been read, unless it is among them.
func (o Observer) withNewcomer(ctx context.Context, request op.Request, hosts []hostinfo.Host) []hostinfo.Host {
	if !request.Joins() || len(admit.Named(hosts, request.New)) > 0 {
		return hosts
	}
	login, _ := parse.Newcomer(request.New)
	listed := admit.Named(o.cluster.Inventory().At(netname.NamesOf(login.Address), hosts), request.New)
	if len(listed) > 0 {
		return append(hosts, o.cluster.Read(ctx, listed[0]))
	}
	if stranger, allowed := o.cluster.Stranger(login, admit.Sibling(hosts, request)); allowed {
		return append(hosts, o.cluster.Read(ctx, stranger))
	}
	return hosts
}

// Inspect reads a newcomer, the controller that it is to be like, and the ways between it and the cluster.
func (o Observer) Inspect(ctx context.Context, draft admit.Draft) (seen joining.Inspection, err error) {
	newcomer := *draft.Plan.Join
	newcomer.LikeAddress = netname.URLHost(draft.LikePeer())
	distribution := distributionOf([]hostinfo.Host{newcomer.Like})
	joiner := distribution.Joiner
	if joiner == nil {
		return joining.Inspection{Procedure: distribution.Procedure}, nil
	}
	planned := joining.Join{Newcomer: newcomer, Before: draft.Plan.Membership}

	var reading errgroup.Group
	reading.Go(func() (err error) {
		seen.Like, err = o.cluster.Inspect(ctx, newcomer.Like, planned)
		return err
	})
	reading.Go(func() error {
		client, err := o.cluster.Kube(ctx, draft.Plan.Others)
		if name := draft.LikeNode(); err == nil && name != "" {
			seen.Node, err = client.NodeShape(ctx, name)
		}
		return err
	})
	var out, back []joining.Blocked
	if newcomer.Host.Reached() {
		reading.Go(func() error { out = o.blocked(ctx, draft.Routes()); return nil })
		reading.Go(func() (err error) {
			if seen.Host, err = o.cluster.Inspect(ctx, newcomer.Host, planned); err == nil {
				back = o.blocked(ctx, draft.RoutesBack(seen.Host))
			}
			return err
		})
	}
	err = reading.Wait()
	seen.Blocked, seen.AddsItself = append(out, back...), joiner.AddsItself
	if joiner.Program != nil {
		seen.Like.Program = joiner.Program(newcomer.Like)
	}
	if !joiner.Joins(seen.Like.Version) {
		seen.Procedure = distribution.Procedure
	}
	return seen, cmp.Or(err, ctx.Err())
}

// blocked tries the routes side by side, and returns those that fail.
func (o Observer) blocked(ctx context.Context, routes []joining.Route) []joining.Blocked {
	tried := make([]joining.Blocked, len(routes))
	var trying sync.WaitGroup
	for i, route := range routes {
		trying.Go(func() {
			if err := o.cluster.TryRoute(ctx, route); err != nil {
				tried[i] = joining.Blocked{From: route.From.String(), To: route.To, Error: err.Error()}
			}
		})
	}
	trying.Wait()
	return lists.Filter(tried, func(route joining.Blocked) bool { return route.Error != "" })
}

// JoinPlanner returns what plans joins and replacements from this observer's reads.
func (o Observer) JoinPlanner() join.Planner { return join.Planner{Removals: o.Planner(), Observer: o} }

func (o Observer) abandonJoin(
	ctx context.Context, findings observed.Findings, by claims.Holder, force bool,
) (op.Report, error) {
	return join.Abandon(ctx, o.Seams(), o.cluster, findings, by, force)
}
