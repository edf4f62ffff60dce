package removal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// sendTimeout outlasts etcd's own, so that its answer is heard.
	sendTimeout = 10 * time.Second
	// etcd rejects removals for five seconds after any member connects.
	settleTime = 12 * time.Second
	settlePoll = 250 * time.Millisecond
)

// Leave removes the member by ID, and returns once a quorum read lacks it.
func (r Removal) Leave(ctx context.Context) (op.Report, error) {
	var report op.Report
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return report, r.withCause(ctx, err)
	}
	// Where the host was stopped first, the stop has checked this. It matters only while the member is there.
	var dependantsErr error
	if !r.Plan.ControlsHost() || r.stopsLast() {
		dependantsErr = r.checkDependants(ctx)
	}
	var firstRejected time.Time
	for deadline := time.Now().Add(settleTime); ; {
		drained := background.Check(func() error { return r.stillDrained(ctx, api) })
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
			err = r.checkNoLife(ctx, api, etcd)
		}
		if err == nil {
			err = cmp.Or(drained(), dependantsErr)
		}
		if err != nil {
			return report, err
		}

		if r.leads(etcd) {
			if err := r.stillHolds(ctx, api); err != nil {
				return report, err
			}
			moved, err := r.handOver(ctx, etcd)
			if report.Changes = append(report.Changes, moved...); err != nil {
				return report, err
			}
			r.record(moved)
			continue
		}
		switch err := r.send(ctx, api, proved, firstRejected); {
		case err == nil:
			if etcd, err = r.Cluster.Members.Survey(ctx, r.Plan.Others, nil); err == nil && r.lacksTarget(etcd) {
				return r.left(report, etcd), nil
			}
			return report, errors.Join(err, fmt.Errorf(
				"%s accepted the removal of %s, and no quorum read has confirmed it yet",
				r.Plan.Membership.Store(), r.Plan.Subject))
		case !errors.Is(err, raft.ErrRejected) || time.Now().After(deadline):
			return report, err
		}
		firstRejected = cmp.Or(firstRejected, time.Now())
		if err := background.Pause(ctx, settlePoll); err != nil {
			return report, err
		}
	}
}

// send makes one removal request. The claim records it first, and forgets it only if it has
// certainly failed: a request that timed out can commit much later.
func (r Removal) send(ctx context.Context, api protocol.API, proved protocol.Proof, firstRejected time.Time) error {
	through, err := r.Recipient(proved.Etcd, firstRejected)
	if err != nil {
		return err
	}
	token := rand.Text()
	_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return orRefused(claim.Send(current, r.Job, token))
	})
	if err == nil {
		err = proved.Fresh()
	}
	if err == nil && ctx.Err() == nil {
		sending, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		if err = r.Cluster.Members.RemoveMember(sending, through, r.target()); err == nil {
			return nil
		}
		if err = fmt.Errorf("remove %s through %s: %w", r.Plan.Subject, through, err); !errors.Is(err, raft.ErrRejected) {
			return err
		}
	}
	// If this fails too, the token stays, and the run can only go forward or end as unknown.
	_, _ = api.ChangeClaim(context.WithoutCancel(ctx), func(current claims.Claim) (claims.Claim, error) {
		return claim.Retract(current, token), nil
	})
	return errors.Join(err, ctx.Err())
}

func (r Removal) lacksTarget(etcd observed.Etcd) bool {
	return etcd.Quorum && etcd.ClusterID == r.Plan.Membership.ClusterID && r.target() != 0 && !etcd.Has(r.target())
}

func (r Removal) left(report op.Report, etcd observed.Etcd) op.Report {
	if member, pinned := r.Plan.Membership.Member(r.target()); pinned {
		report.Changes = append(report.Changes, fmt.Sprintf("removed member %s from %s", member, r.Plan.Membership.Store()))
	}
	report.Membership = &etcd.Membership
	return report
}
