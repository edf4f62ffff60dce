package recovery

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// startTime is how long the members have to commit, and then an API server to answer. It spans a server's reboot.
	startTime = 5 * time.Minute
	startPoll = 50 * time.Millisecond
)

// Start gives the other survivors their data, starts all, and waits until each is a healthy voter.
func (r Recovery) Start(ctx context.Context) (report op.Report, err error) {
	plan, hosts := r.plan(), r.plan().Hosts()
	// One that cannot be reached must not keep the others down: they may be a majority.
	answers, err := onEach(hosts, func(host hostinfo.Host) (own op.Report, err error) {
		if _, err = r.tell(ctx, &own, fence.ReplaceData, []hostinfo.Host{host}); err != nil {
			return own, err
		}
		started, err := r.tell(ctx, &own, fence.StartMember, []hostinfo.Host{host})
		if kept := started[0].Copy; kept != "" {
			own.Remarks = append(own.Remarks, reason.CopyKept{Host: host.String(), Path: kept})
		}
		return own, err
	})
	for _, answer := range answers {
		report.Changes, report.Remarks = append(report.Changes, answer.Changes...), append(report.Remarks, answer.Remarks...)
	}
	if err != nil {
		return report, err
	}

	deadline := time.Now().Add(startTime)
	if len(hosts) < len(plan.Peers()) {
		deadline = time.Now() // a survivor has been lost since, so no wait makes all of them healthy
	}
	for {
		etcd, err := r.Cluster.Members.Survey(ctx, hosts, nil)
		problems := recovery.Unwell(plan, etcd)
		switch {
		case err != nil:
			return report, err
		case len(problems) == 0:
			report.Membership = &etcd.Membership
			return report, nil
		case !time.Now().Before(deadline):
			return report, reason.Of(reason.NewClusterNotWell{Problems: problems})
		}
		if err := background.Pause(ctx, startPoll); err != nil {
			return report, err
		}
	}
}

// ResetClaim waits for the API, and frees the claim that has come with the data. That write shows that the API serves.
func (r Recovery) ResetClaim(ctx context.Context) (report op.Report, err error) {
	plan := r.plan()
	api, err := r.awaitAPI(ctx)
	if err != nil {
		return report, err
	}
	etcd, err := r.Cluster.Members.Survey(ctx, plan.Hosts(), nil)
	if err == nil && !etcd.Quorum {
		err = errors.New("etcd has served no quorum read")
	}
	if err != nil {
		return report, err
	}
	var freed *claims.Hold
	_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		next := claim.Reset(current, r.run().Run, plan.At, etcd.Membership)
		if freed = nil; next.Hold == nil {
			freed = current.Hold
		}
		return next, nil
	})
	if err != nil || freed == nil {
		return report, err
	}
	report.Changes = append(report.Changes,
		fmt.Sprintf("freed the claim that %s had for %s", freed.Holder, freed.Subject.Operation()))
	return report, r.uncordon(ctx, api, *freed, &report)
}

// uncordon takes back the cordon of a removal whose target is one of the survivors.
func (r Recovery) uncordon(ctx context.Context, api protocol.API, hold claims.Hold, report *op.Report) error {
	survives := hold.Node != nil && slices.ContainsFunc(r.plan().Hosts(), func(host hostinfo.Host) bool {
		return host.NodeName == hold.Node.Name
	})
	if !survives {
		return nil
	}
	changed, err := api.Uncordon(ctx, *hold.Node, func() error { return nil })
	if changed {
		report.Changes = append(report.Changes, "uncordoned "+hold.Node.String())
	}
	return err
}

func (r Recovery) awaitAPI(ctx context.Context) (protocol.API, error) {
	for deadline := time.Now().Add(startTime); ; {
		api, err := r.Cluster.Kubernetes.API(ctx, r.plan().Hosts())
		if err == nil {
			return api, nil
		}
		if !time.Now().Before(deadline) {
			return nil, reason.Of(reason.NewClusterNotWell{Problems: []string{"no API server answers: " + err.Error()}})
		}
		if err := background.Pause(ctx, startPoll); err != nil {
			return nil, err
		}
	}
}
