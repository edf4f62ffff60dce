// Package join is the protocol of a join: in which order each step reads, proves and acts.
//
// The newcomer enters as a learner, so no quorum rests on it until it has caught up. Every step may run twice, late,
// or beside its own retry. The claim records what may have been changed before it is, and the host keeps a record of
// its own by which it refuses late commands.
package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/drift"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/removal"
)

const (
	// etcd rejects changes of membership for five seconds after any member connects.
	settleTime = 12 * time.Second
	poll       = 200 * time.Millisecond
	// tokenMargin is how long a token outlives the wait for the newcomer's vote.
	tokenMargin = time.Minute
)

// Join is one job on one cluster.
type Join struct {
	Cluster   protocol.Cluster
	Newcomers protocol.Newcomers
	op.Job
	removal.Recorder
}

// Claim takes the cluster's claim.
func (j Join) Claim(ctx context.Context) (op.Report, error) {
	held, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		seen, err := j.survey(ctx)
		if err != nil {
			return current, err
		}
		taken, why := claim.TakeForJoin(current, j.Job, seen.Membership, time.Now().UTC().Truncate(time.Second))
		if why == nil && seen.member.ID != 0 && taken.Hold.Join.Stage < joining.Admitted && !j.Plan.Join.Manual() {
			why = j.changed(j.Plan.Membership.Diff(seen.Membership)) // that member is not of our making
		}
		return orRefused(taken, why)
	})
	if err != nil {
		return op.Report{}, err
	}
	report := op.Report{Epoch: held.Epoch}
	if predecessor := held.Hold.Predecessor; predecessor != nil {
		report.Notes = []string{"took the claim over from " + predecessor.String()}
	}
	return report, nil
}

// Prepare gives the newcomer all that it needs, and starts nothing.
func (j Join) Prepare(ctx context.Context) (report op.Report, err error) {
	join, err := j.advance(ctx, joining.Prepared)
	if err != nil {
		return report, err
	}
	// The command pins the former member's data, so it cannot take what this join has put there since.
	if old := join.Newcomer.Host; join.Newcomer.Wipe && join.Stage < joining.Admitted {
		if report.Changes, err = j.wipeFormerMember(ctx, join, old); err != nil {
			return report, err
		}
	}
	prepared, err := j.Newcomers.Prepare(ctx, join)
	report.Changes = append(report.Changes, prepared.Changes...)
	return report, err
}

func (j Join) wipeFormerMember(ctx context.Context, join joining.Join, host hostinfo.Host) ([]string, error) {
	if status, err := j.Newcomers.Tell(ctx, join, fence.Progress); err != nil || status.State != joining.Untouched {
		return nil, err // an earlier attempt has wiped it, and gone on
	}
	return j.command(ctx, fence.Wipe, host, host.Logged.MemberID)
}

// AddLearner adds the newcomer's member as a learner, right after every voter has proved its health.
func (j Join) AddLearner(ctx context.Context) (op.Report, error) {
	var firstRejected time.Time
	for deadline := time.Now().Add(settleTime); ; {
		seen, err := j.survey(ctx)
		if err != nil {
			return op.Report{}, err
		}
		if seen.member.ID != 0 {
			added := fmt.Sprintf("added member %s to etcd as a learner", seen.member)
			return op.Report{Changes: []string{added}}, j.noteMember(ctx, seen.member.ID)
		}
		if why := admit.Joinable(seen.Etcd, j.Job); why != nil {
			return op.Report{}, why
		}
		join, err := j.advance(ctx, joining.Admitted)
		if err == nil {
			err = cmp.Or(j.unlessRemoved(join, seen), seen.Fresh())
		}
		if err == nil {
			err = j.Newcomers.AddLearner(ctx, j.recipient(seen, firstRejected), j.Plan.Join.PeerURL)
		}
		if errors.Is(err, raft.ErrRejected) && time.Now().Before(deadline) {
			firstRejected = cmp.Or(firstRejected, time.Now())
			err = background.Pause(ctx, poll)
		}
		if err != nil {
			return op.Report{}, err
		}
	}
}

// Start starts the distribution on the newcomer.
func (j Join) Start(ctx context.Context) (op.Report, error) {
	seen, err := j.survey(ctx)
	if err != nil {
		return op.Report{}, err
	}
	if why := admit.Joinable(seen.Etcd, j.Job); why != nil && seen.member.ID == 0 {
		return op.Report{}, why
	}
	join, err := j.advance(ctx, joining.Admitted)
	if err != nil {
		return op.Report{}, err
	}
	started, err := j.Newcomers.Start(ctx, join, j.Request.JoinWait()+tokenMargin)
	return op.Report{Changes: started.Changes}, err
}

// Finish tells the newcomer that it stays, revokes its token, brings the controllers in line with the inventory if
// the plan has that, and frees the claim or passes it on.
func (j Join) Finish(ctx context.Context, lastAttempt bool) (report op.Report, err error) {
	held, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		if claim.Concluded(current, j.Holder) {
			return current, nil
		}
		return orRefused(claim.Advance(current, j.Job, joining.Staying))
	})
	if err != nil || claim.Concluded(held, j.Holder) {
		return report, err
	}
	if report.Changes, err = j.settle(ctx, *held.Hold.Join); err != nil {
		return report, err
	}
	updated, err := j.updateSANs(ctx, lastAttempt)
	report.Changes = append(report.Changes, updated.Changes...)
	if why, final := errors.AsType[*reason.Reason](err); final && why.Code == codes.WorkLeft {
		report.Problem = why
	} else if err != nil {
		return report, err
	}
	_, err = j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return claim.FinishJoin(current, j.Holder), nil
	})
	return report, err
}

// updateSANs has all controllers list the newcomer. It reads them first, since that one has only now got its file.
func (j Join) updateSANs(ctx context.Context, lastAttempt bool) (op.Report, error) {
	listed := j.Plan.Listed
	if listed == nil {
		return op.Report{}, nil
	}
	hosts := append(slices.Clone(j.Plan.Others), j.hostOf(raft.Member{}))
	change := drift.Change{Installer: listed.Installer}
	for _, key := range listed.Keys {
		host := j.Cluster.Mover.ReadKey(ctx, key, hosts)
		if !host.Reached() && lastAttempt {
			return op.Report{}, reason.Of(reason.SANsNotUpdated{Host: host.String(), File: "k0s.yaml", Error: host.Problem})
		} else if !host.Reached() {
			return op.Report{}, errors.New(host.Problem)
		}
		change.Staying = append(change.Staying, host)
	}
	editor := j.removalOf(0)
	editor.Plan.Others, editor.Plan.SANs = change.Staying, change.SANs()
	return editor.UpdateSANs(ctx, lastAttempt)
}

func (j Join) settle(ctx context.Context, join joining.Join) ([]string, error) {
	if join.Newcomer.Manual() {
		return nil, nil
	}
	revoke := background.Start(func() ([]string, error) { return j.Newcomers.Revoke(ctx, join, j.Plan.Others) })
	settled, err := j.Newcomers.Tell(ctx, join, fence.Settle)
	revoked, revokeErr := revoke()
	return append(settled.Changes, revoked...), cmp.Or(err, revokeErr)
}

// FreeClaim frees the claim that a replacement has kept for a part which will not come.
func (j Join) FreeClaim(ctx context.Context) (op.Report, error) {
	_, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return claim.EndOperation(current, j.Holder), nil
	})
	return op.Report{}, err
}

// sighting is a proof, and the newcomer's member if there is one.
type sighting struct {
	protocol.Proof
	member raft.Member
	// host is where that member has proved its health, if it was asked to.
	host hostinfo.Host
	// changes is how else the membership differs from the plan's.
	changes []string
}

// look has the members prove their health, those on more hosts too, and fails unless they serve a quorum read.
func (j Join) look(ctx context.Context, more ...hostinfo.Host) (seen sighting, err error) {
	seen.Proof, err = protocol.Prove(slices.Concat(j.Plan.Others, more),
		func(hosts []hostinfo.Host) (observed.Etcd, error) {
			return j.Cluster.Members.Survey(ctx, hosts, nil)
		})
	if err != nil {
		return seen, err
	}
	if !seen.Quorum {
		return seen, fmt.Errorf("%s serves no quorum read in cluster %s", j.Plan.Membership.Store(), j.Plan.Cluster)
	}
	seen.member, seen.changes = admit.Added(*j.Plan.Join, j.Plan.Membership, seen.Membership)
	if seen.ClusterID != j.Plan.Membership.ClusterID {
		return seen, j.changed(seen.changes)
	}
	return seen, nil
}

// survey is look, and refuses unless the membership is the pinned one, with or without the newcomer.
func (j Join) survey(ctx context.Context, more ...hostinfo.Host) (sighting, error) {
	seen, err := j.look(ctx, more...)
	switch {
	case err != nil:
		return seen, err
	case len(seen.changes) > 0:
		return seen, j.changed(seen.changes)
	}
	return orRefused(seen, quorum.Unalarmed(seen.Etcd))
}

func (j Join) changed(changes []string) *reason.Reason {
	return reason.Of(reason.MembershipDiffers{Subject: j.Plan.Subject, Changes: changes, Again: j.Request})
}

// unlessRemoved refuses if the newcomer's member was there, and someone has removed it. The claim must have been
// read before the survey, or else the member may only be newer than that.
func (j Join) unlessRemoved(join joining.Join, seen sighting) error {
	if join.MemberID != 0 && join.MemberID != seen.member.ID {
		return j.changed([]string{fmt.Sprintf("member %s was removed", join.MemberID)})
	}
	return nil
}

// leader returns the host of a healthy voter other than the newcomer, the leader's if it can.
func (j Join) leader(seen sighting) hostinfo.Host { return j.recipient(seen, time.Time{}) }

// recipient is [removal.Removal.Recipient] among the voters other than the newcomer.
func (j Join) recipient(seen sighting, firstRejected time.Time) hostinfo.Host {
	host, err := j.removalOf(seen.member.ID).Recipient(seen.Etcd, firstRejected)
	if err != nil {
		return j.Plan.Others[0] // the request then fails by itself
	}
	return host
}

func (j Join) removalOf(id raft.ID) removal.Removal {
	job := j.Job
	job.Plan.Subject.MemberID = id
	return removal.Removal{Cluster: j.Cluster, Job: job}
}

// advance records a stage, and refuses unless the job holds the claim and is going forward.
func (j Join) advance(ctx context.Context, stage joining.Stage) (joining.Join, error) {
	held, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return orRefused(claim.Advance(current, j.Job, stage))
	})
	if err != nil {
		return joining.Join{}, err
	}
	return *held.Hold.Join, nil
}

func (j Join) noteMember(ctx context.Context, id raft.ID) error {
	_, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return orRefused(claim.NoteMember(current, j.Job, id))
	})
	return err
}

func (j Join) readClaim(ctx context.Context) (claims.Claim, error) {
	return j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) { return current, nil })
}

func (j Join) changeClaim(ctx context.Context, change func(claims.Claim) (claims.Claim, error)) (claims.Claim, error) {
	api, err := j.Cluster.Kubernetes.API(ctx, j.Plan.Others)
	if err != nil {
		return claims.Claim{}, err
	}
	return api.ChangeClaim(ctx, change)
}

// command stops or wipes the newcomer, as it does any host whose member goes.
func (j Join) command(ctx context.Context, action fence.Action, host hostinfo.Host, id raft.ID) ([]string, error) {
	return j.Cluster.Hosts.Command(ctx, fence.Command{
		Action: action, Host: host, Identity: raft.Identity{ClusterID: j.Plan.Membership.ClusterID, MemberID: id},
		Epoch: j.Epoch, Addresses: host.SharedAddresses(j.Plan.Others),
	})
}

// orRefused keeps a nil refusal from becoming an error that is not nil.
func orRefused[T any](value T, refusal *reason.Reason) (T, error) {
	if refusal != nil {
		return value, refusal
	}
	return value, nil
}
