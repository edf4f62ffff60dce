package observe

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	steps "github.com/unseat/unseat/internal/protocol/recovery"
)

// RecoveryPlanner returns what plans recoveries from this observer's reads.
func (o Observer) RecoveryPlanner() steps.Planner {
	return steps.Planner{Survivors: o.cluster, Lookout: o, Policy: o.cluster.Policy()}
}

func (o Observer) abandonRecovery(ctx context.Context, findings observed.Findings) (op.Report, error) {
	return steps.Abandon(ctx, o.cluster, findings)
}

// CheckLost refuses if a lost host answers with a member's data, or if a survivor can connect to a member that the plan
// leaves out. The survivors may reach a host that the worker cannot.
func (o Observer) CheckLost(ctx context.Context, plan recovering.Plan) error {
	dialing, cancel := context.WithTimeout(ctx, o.cluster.Allow(stragglerWait))
	defer cancel()
	var trying errgroup.Group
	try := func(survivor hostinfo.Host, peer string, facts reason.Facts) {
		trying.Go(func() error {
			if o.cluster.TryRoute(dialing, joining.Route{From: survivor, To: peer}) == nil {
				return reason.Of(facts)
			}
			return nil
		})
	}
	var hosts []hostinfo.Host
	for _, lost := range plan.Lost {
		if lost.Host != nil {
			hosts = append(hosts, *lost.Host)
		}
	}
	for _, survivor := range plan.Hosts() {
		for _, lost := range plan.Lost {
			try(survivor, lost.Peer, reason.LostHostAnswers{
				Host:    reason.HostLabel{Name: lost.Name, Address: lost.Address},
				Problem: "host " + survivor.String() + " can connect to " + lost.Peer,
			})
		}
		for _, former := range plan.Former {
			try(survivor, former.Peer, reason.FormerMemberAnswers{Member: former.String(), Peer: former.Peer})
		}
	}
	answered := o.visitUntil(ctx, hosts, nil, 0, time.After(stragglerWait))
	heard := trying.Wait()
	for _, host := range answered {
		if recovery.HasReturned(host, plan) {
			return reason.Of(reason.LostHostAnswers{Host: reason.LabelOf(host), Problem: host.Problem})
		}
	}
	return cmp.Or(heard, ctx.Err())
}
