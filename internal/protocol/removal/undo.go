package removal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// startTime is how long a service that we start has to bring its etcd up.
	startTime = 90 * time.Second
	startPoll = 250 * time.Millisecond
)

// Undo finds out on which side of the leave the job stands and, if it is before it, puts back all
// that the job or its predecessors changed. It never acts while a removal request may still commit,
// except to win the quorum back.
//
// What waiting cannot fix is reported as left, and the claim is then kept. So is everything else on
// the last attempt, since an error would not say on which side the job stands.
func (r Removal) Undo(ctx context.Context, lastAttempt bool) (op.Report, error) {
	var report op.Report
	api, err := r.regainAPI(ctx, &report)
	if refusal, final := errors.AsType[*reason.Reason](err); final && refusal.Code == codes.Busy {
		report.Standing = op.TakenOver // the host has seen a later epoch
		return report, nil
	}
	if err != nil {
		return report, err
	}

	var etcd observed.Etcd
	held, err := api.ChangeClaim(ctx, func(current claims.Claim) (_ claims.Claim, err error) {
		if etcd, err = r.quorumRead(ctx); err == nil {
			current, report.Standing = claim.Abort(current, r.Job, etcd.Membership)
		}
		return current, err
	})
	hold := claim.Own(held, r.Holder)
	if errors.Is(err, protocol.ErrRejected) && report.Standing == op.Undone && hold == nil {
		err = nil // the job never had the claim, and what rejects this write rejects a late Claim too
	}
	switch {
	case err != nil && len(etcd.Alarms) > 0:
		return report, quorum.Unalarmed(etcd) // no retry gets a write past an alarm
	case err != nil:
		return report, err
	case report.Standing == op.HasLeft:
		return r.left(report, etcd), nil
	case report.Standing != op.Undone:
		return report, nil
	case hold == nil:
		return r.undone(ctx, report, etcd), nil
	}

	if err = r.putBack(ctx, api, *hold, held.Epoch, etcd, &report); err == nil {
		_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
			return claim.Release(current, r.Holder), nil
		})
	}
	switch refusal, final := errors.AsType[*reason.Reason](err); {
	case final && refusal.Code == codes.Busy:
		report.Standing = op.TakenOver
	case final:
		report.Problem = refusal
	case err != nil && lastAttempt:
		report.Problem = reason.Of(reason.UndoGaveUp{Error: err.Error()})
	case err != nil:
		return report, err
	default:
		report = r.undone(ctx, report, etcd)
	}
	return report, nil
}

// undone completes the report of an undo. If someone else has changed the membership, the host may have
// stayed stopped, and the backup is the last one from before that change.
func (r Removal) undone(ctx context.Context, report op.Report, etcd observed.Etcd) op.Report {
	if !r.lacksTarget(etcd) {
		report.Changes = r.withRestoration(report.Changes)
	}
	if len(r.Plan.Membership.Diff(etcd.Membership)) == 0 {
		r.dropBackup(ctx, &report)
	}
	return report
}

// regainAPI returns an API server. If the survivors have none to offer, the host that we stopped
// may be what they lack, and it is started again without the claim's say.
func (r Removal) regainAPI(ctx context.Context, report *op.Report) (protocol.API, error) {
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, nil)
	if err != nil {
		return nil, err
	}
	if etcd.Quorum {
		api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
		// One more API server does not fix our own credentials, and the claim may be another run's by now.
		refusal, final := errors.AsType[*reason.Reason](err)
		if err == nil || final && refusal.Code != codes.APIUnavailable {
			return api, err
		}
	}
	// The run's own epoch lets the host refuse if a later run has stopped it. A run that does not know its
	// epoch does only what any new run would: it wins a lost quorum back.
	if host := r.Plan.Host; host != nil && (r.Epoch != 0 || !etcd.Quorum) {
		command := r.fenced(fence.Restore, *host, r.Epoch)
		// The claim cannot vouch for it after a reboot, and to start a listed member is the safe side.
		if command.Boot = ""; r.Epoch == 0 {
			command.Action = fence.Revive
		}
		if report.Changes, err = revive(ctx, r.Cluster, command, etcd, r.Recorder); err != nil {
			return nil, err
		}
	}
	if _, err := r.quorumRead(ctx); err != nil {
		return nil, err
	}
	return r.Cluster.Kubernetes.API(ctx, r.withTarget())
}

// quorumRead reads the membership through the survivors, or else through the target.
func (r Removal) quorumRead(ctx context.Context) (observed.Etcd, error) {
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, nil)
	if err == nil && !etcd.Quorum && r.Plan.ControlsHost() {
		etcd, err = r.Cluster.Members.Survey(ctx, r.withTarget(), nil)
	}
	switch {
	case err != nil:
	case !etcd.Quorum:
		err = fmt.Errorf("cluster %s has no quorum, so its claim cannot be read", r.Plan.Cluster)
	case etcd.ClusterID != r.Plan.Membership.ClusterID:
		err = r.compare(etcd)
	}
	return etcd, err
}

func (r Removal) putBack(
	ctx context.Context, api protocol.API, hold claims.Hold, epoch int64, etcd observed.Etcd, report *op.Report,
) error {
	if hold.Host != nil && r.lacksTarget(etcd) {
		// A removed server must not run: it would serve errors, or rejoin under a new ID.
		report.Notes = append(report.Notes,
			fmt.Sprintf("host %s is not started again, since someone else has removed its member", hold.Host))
		return nil
	}
	if hold.Host != nil {
		command := r.fenced(fence.Restore, *hold.Host, epoch)
		command.Ran = hold.WasHealthy
		changes, err := r.command(ctx, command, r.permit(ctx, api, claim.CheckUndo))
		report.Changes = append(report.Changes, changes...)
		r.record(changes)
		// A member that no run has stopped may have died of its host's own faults.
		if started := len(changes) > 0 || r.Retry && !r.stopsLast(); err == nil && hold.WasHealthy && started {
			err = awaitEtcd(ctx, r.Cluster, *hold.Host)
		}
		if err != nil {
			return err
		}
	}
	if hold.Node == nil {
		return nil
	}
	changed, err := api.Uncordon(ctx, *hold.Node, r.permit(ctx, api, claim.CheckUndo))
	if changed {
		report.Changes = append(report.Changes, uncordoned(*hold.Node))
	}
	return err
}

// revive starts a host that a run has stopped, over SSH alone, if a survivor's own member list
// still has it. If no survivor answers, the fault may be with our link, and the member long gone.
func revive(
	ctx context.Context, c protocol.Cluster, command fence.Command, survivors observed.Etcd, to Recorder,
) ([]string, error) {
	if !survivors.Has(command.Identity.MemberID) {
		return nil, nil
	}
	changes, err := c.Hosts.Command(ctx, command)
	if to.record(changes); err == nil && len(changes) > 0 {
		err = awaitEtcd(ctx, c, command.Host)
	}
	return changes, err
}

// awaitEtcd waits until a host's etcd answers, so that an undo is reported only once it is real.
func awaitEtcd(ctx context.Context, c protocol.Cluster, host hostinfo.Host) error {
	for deadline := time.Now().Add(startTime); time.Now().Before(deadline); {
		etcd, err := c.Members.Survey(ctx, []hostinfo.Host{host}, nil)
		if _, answers := etcd.Identities[host.Key]; answers || err != nil {
			return err
		}
		if err := background.Pause(ctx, startPoll); err != nil {
			return err
		}
	}
	return errors.New("the service on host " + host.String() + " was started, and its member does not answer")
}
