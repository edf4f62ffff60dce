package removal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/claim"
	"github.com/unseat/unseat/internal/cluster"
)

const (
	// sendTimeout outlasts etcd's own, so that its answer is heard.
	sendTimeout = 10 * time.Second
	// etcd rejects removals for five seconds after any member connects.
	settleTime = 12 * time.Second
	settlePoll = 250 * time.Millisecond
)

// Leave removes the member by ID, and returns once a quorum read lacks it.
func (r Removal) Leave(ctx context.Context) (cluster.Report, error) {
	var report cluster.Report
	api, err := r.Cluster.API(ctx, r.Plan.Others)
	if err != nil {
		return report, r.explain(ctx, err)
	}
	for deadline := time.Now().Add(settleTime); ; {
		proved, err := r.prove(ctx)
		if err != nil {
			return report, err
		}
		etcd := proved.Etcd
		if r.lacksTarget(etcd) {
			// Unless the claim shows a request of ours, someone else removed it.
			current, err := api.Claim(ctx)
			if err != nil {
				return report, err
			}
			if claim.Left(current, r.Job, etcd.Membership) {
				return r.left(report, etcd), nil
			}
		}
		if _, err = r.judge(etcd); err == nil {
			err = r.lifeless(ctx, api, etcd)
		}
		if err != nil {
			return report, err
		}

		if r.leads(etcd) {
			moved, err := r.handOver(ctx, etcd)
			if report.Changes = append(report.Changes, moved...); err != nil {
				return report, err
			}
			continue
		}
		switch err := r.send(ctx, api, proved); {
		case err == nil:
			if etcd, err = r.Cluster.Survey(ctx, r.Plan.Others, nil); err == nil && r.lacksTarget(etcd) {
				return r.left(report, etcd), nil
			}
			return report, errors.Join(err, fmt.Errorf("%s accepted the removal of %s, and no quorum read has confirmed it yet", r.Plan.Membership.Store(), r.Plan.Subject))
		case !errors.Is(err, cluster.ErrRejected) || time.Now().After(deadline):
			return report, err
		}
		if err := pause(ctx, settlePoll); err != nil {
			return report, err
		}
	}
}

// send makes one removal request. The claim records it first, and forgets it only if it has
// certainly failed: a request that timed out can commit much later.
func (r Removal) send(ctx context.Context, api API, proved proof) error {
	through, err := r.Survivor(proved.Etcd)
	if err != nil {
		return err
	}
	token := rand.Text()
	_, err = api.ChangeClaim(ctx, func(current cluster.Claim) (cluster.Claim, error) {
		return orRefused(claim.Send(current, r.Job, token))
	})
	if err == nil {
		err = proved.fresh()
	}
	if err == nil && ctx.Err() == nil {
		sending, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		if err = r.Cluster.RemoveMember(sending, through, r.target()); err == nil {
			return nil
		}
		if err = fmt.Errorf("remove %s through %s: %w", r.Plan.Subject, through, err); !errors.Is(err, cluster.ErrRejected) {
			return err
		}
	}
	// If this fails too, the token stays, and the run can only go forward or end as unknown.
	_, _ = api.ChangeClaim(context.WithoutCancel(ctx), func(current cluster.Claim) (cluster.Claim, error) { return claim.Retract(current, token), nil })
	return errors.Join(err, ctx.Err())
}

// lifeless refuses a member that shows life on a host which we cannot stop.
func (r Removal) lifeless(ctx context.Context, api API, etcd cluster.Etcd) error {
	if r.Plan.Host != nil {
		return nil
	}
	var signs []string
	if etcd.Condition(r.target()).Alive {
		signs = append(signs, "its member follows the leader")
	}
	if len(r.Plan.Leases) > 0 {
		now, err := api.Objects(ctx, r.Plan.Subject.Names)
		if err != nil {
			return err
		}
		for _, was := range r.Plan.Leases {
			for _, is := range now.Companions {
				if is.UID == was.UID && is.Renewed.After(was.Renewed) {
					signs = append(signs, fmt.Sprintf("%s was renewed during this run", is.Object))
				}
			}
		}
	}
	if len(signs) == 0 {
		return nil
	}
	return cluster.Refuse(cluster.HostAlive, "%s is alive on a host that cannot be stopped from here: %s", r.Plan.Subject, signs[0]).Because(signs...).
		Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
}

func (r Removal) lacksTarget(etcd cluster.Etcd) bool {
	return etcd.Quorum && etcd.ClusterID == r.Plan.Membership.ClusterID && r.target() != 0 && !etcd.Has(r.target())
}

func (r Removal) left(report cluster.Report, etcd cluster.Etcd) cluster.Report {
	if member, pinned := r.Plan.Membership.Member(r.target()); pinned {
		report.Changes = append(report.Changes, fmt.Sprintf("removed member %s from %s", member, r.Plan.Membership.Store()))
	}
	report.Membership = &etcd.Membership
	return report
}
