package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Isolate stops the member that a CORRUPT alarm names, and then disarms that alarm. In the other order, the cluster
// would act on what the member's API server reads.
//
// It comes before the claim, which the alarm keeps anyone from writing. For the same reason no other run can move.
func (r Removal) Isolate(ctx context.Context) (report op.Report, err error) {
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, nil)
	if err != nil {
		return report, err
	}
	alarmed := quorum.CorruptMember(etcd) == r.target()
	if alarmed {
		if err = r.survivorsAgree(ctx, etcd); err == nil && r.Plan.StopsToIsolate() {
			report.Changes, err = r.stopCorrupt(ctx)
			r.record(report.Changes)
		}
		if err != nil {
			return report, err
		}
	}

	member, _ := r.Plan.Membership.Member(r.target())
	etcd, err = r.Cluster.Members.Survey(ctx, r.Plan.Others, func(id raft.ID) bool { return id == member.ID })
	if err == nil {
		err = r.compare(r.withoutOwnAlarm(etcd))
	}
	switch alive := etcd.Condition(member.ID).Alive; {
	case err != nil:
		return report, err
	case alive && !alarmed:
		return report, reason.Of(reason.AlarmWithdrawn{Member: member})
	case alive:
		return report, fmt.Errorf("member %s still follows the leader, so its alarm stays", member)
	}
	survivor, err := r.Survivor(etcd)
	if err == nil {
		err = r.Cluster.Alarms.Disarm(ctx, survivor, raft.Alarm{MemberID: member.ID, Kind: raft.Corrupt})
	}
	if err == nil && (alarmed || r.Retry) {
		report.Changes = append(report.Changes, fmt.Sprintf("disarmed the CORRUPT alarm of member %s", member))
	}
	return report, err
}

// survivorsAgree refuses unless all that stay have the same data. etcd's periodic check names the first member that
// differs from the leader, even if it is the leader that is corrupt.
func (r Removal) survivorsAgree(ctx context.Context, etcd observed.Etcd) error {
	sums := map[raft.ID]raft.Checksum{}
	for _, host := range r.Plan.Others {
		id := etcd.Identities[host.Key].MemberID
		if member, listed := etcd.Member(id); !listed || member.Learner || etcd.Condition(id).Health != raft.Healthy {
			continue
		}
		sum, err := r.Cluster.Alarms.Checksum(ctx, host)
		if err != nil {
			return fmt.Errorf("sum up the keys on %s: %w", host, err)
		}
		sums[id] = sum
	}
	if len(slices.Compact(slices.Collect(maps.Values(sums)))) <= 1 {
		return nil
	}
	if r.Plan.ControlsHost() {
		if sum, err := r.Cluster.Alarms.Checksum(ctx, *r.Plan.Host); err == nil {
			sums[r.target()] = sum
		}
	}
	return reason.Of(reason.SurvivorsDiffer{Raised: quorum.Raised(etcd), Checksums: sums})
}

// stopCorrupt is StopHost with no claim. It uses the epoch that the claim's next holder gets.
func (r Removal) stopCorrupt(ctx context.Context) ([]string, error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return nil, r.withCause(ctx, err)
	}
	current, err := api.Claim(ctx)
	if err == nil {
		err = cmp.Or(errorOf(claim.Vacant(current, r.Plan.Subject, r.Plan.Membership)), r.checkDependants(ctx))
	}
	if err != nil {
		return nil, err
	}
	proved, err := r.prove(ctx)
	if err != nil {
		return nil, err
	}
	order, err := r.judge(r.withoutOwnAlarm(proved.Etcd))
	if err == nil && (order != op.StopFirst || len(proved.Alarms) == 0) {
		err = errors.New("the alarm or the survivors' health has changed since it was read")
	}
	if err != nil {
		return nil, err
	}
	changes, err := r.handOver(ctx, proved.Etcd)
	if err = cmp.Or(err, proved.Fresh()); err != nil {
		return changes, err
	}
	stopped, err := r.command(ctx, r.fenced(fence.Stop, *r.Plan.Host, current.Epoch+1), proved.Fresh)
	return append(changes, stopped...), err
}

func (r Removal) withoutOwnAlarm(etcd observed.Etcd) observed.Etcd {
	if quorum.CorruptMember(etcd) == r.target() {
		etcd.Alarms = nil
	}
	return etcd
}

// underAlarm adds to a plan's refusal how to end the cluster's alarms by hand.
func underAlarm(err error, etcd observed.Etcd) error {
	why, refused := errors.AsType[*reason.Reason](err)
	if !refused || why.Code == codes.AlarmActive || len(etcd.Alarms) == 0 {
		return err
	}
	return reason.Of(reason.RefusedUnderAlarm{Cause: why, Raised: quorum.Raised(etcd)})
}
