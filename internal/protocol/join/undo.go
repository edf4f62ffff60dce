package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/claim"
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
)

// lateRequest is how long after the claim has turned back a request to add a learner may still be sent and commit.
const lateRequest = protocol.ProofLife + 10*time.Second

// Undo takes back all that the job or its predecessors did: the member, the host's data and files, its objects and its
// token. If the host may have been told that it stays, the join is finished instead.
//
// What waiting cannot fix is reported as left, and the claim is then kept. So is everything else on the last attempt.
func (j Join) Undo(ctx context.Context, lastAttempt bool) (report op.Report, err error) {
	held, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		current, report.Standing = claim.AbortJoin(current, j.Job)
		return current, nil
	})
	hold := claim.Own(held, j.Holder)
	if err != nil || hold == nil {
		return report, err
	}
	j.Epoch = held.Epoch
	if err = j.takeBack(ctx, *hold.Join, &report); err == nil {
		_, err = j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
			return claim.Release(current, j.Holder), nil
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
	}
	return report, nil
}

func (j Join) takeBack(ctx context.Context, join joining.Join, report *op.Report) error {
	did := func(changes []string, err error) error {
		if report.Changes = append(report.Changes, changes...); len(changes) > 0 && j.Recorder != nil {
			j.Recorder(changes)
		}
		return err
	}
	if join.Stage == joining.Staying {
		report.Standing = op.HasJoined
		return did(j.settle(ctx, join))
	}
	if join.Newcomer.Manual() {
		if seen, err := j.look(ctx); err == nil && seen.member.ID != 0 {
			report.Remarks = append(report.Remarks, reason.JoinLeftToOthers{Member: seen.member})
		}
		return nil
	}
	if join.Stage == joining.Claimed {
		return nil
	}

	// A host that does not answer must not keep its member in the cluster, so that goes in any case.
	closed, hostErr := j.Newcomers.Tell(ctx, join, fence.Close)
	if join.Stage == joining.Admitted {
		if err := did(j.removeMember(ctx, join, hostErr == nil)); err != nil {
			return err
		}
		if err := did(j.Newcomers.Revoke(ctx, join, j.Plan.Others)); err != nil {
			return err
		}
	}
	if hostErr != nil {
		return hostErr
	}
	if closed.State == joining.Closed {
		if err := did(j.blank(ctx, join)); err != nil {
			return err
		}
	}
	return did(j.deleteObjects(ctx, join))
}

// removeMember returns once a quorum read lacks the newcomer's member.
func (j Join) removeMember(ctx context.Context, join joining.Join, hostAnswers bool) (changes []string, err error) {
	var firstRejected time.Time
	for began := time.Now(); ; {
		var hosts []hostinfo.Host
		if hostAnswers {
			hosts = append(hosts, j.Newcomers.Read(ctx, j.hostOf(raft.Member{})))
		}
		seen, err := j.look(ctx, hosts...)
		switch {
		case err != nil:
			return changes, err
		case seen.member.ID != 0:
			join.MemberID = seen.member.ID
			done, err := j.sendRemoval(ctx, seen, hosts, firstRejected)
			if changes = append(changes, done...); err == nil {
				continue
			}
			if !errors.Is(err, raft.ErrRejected) || time.Since(began) > settleTime {
				return changes, err
			}
			firstRejected = cmp.Or(firstRejected, time.Now())
		case join.MemberID != 0:
			return append(changes, fmt.Sprintf("removed member %s from etcd", join.MemberID)), nil
		case time.Since(began) > lateRequest:
			return changes, nil
		}
		if err := background.Pause(ctx, poll); err != nil {
			return changes, err
		}
	}
}

// sendRemoval makes one request, if the quorum survives it. The host, if it answers, is the one of hosts.
func (j Join) sendRemoval(
	ctx context.Context, seen sighting, hosts []hostinfo.Host, firstRejected time.Time,
) (changes []string, err error) {
	id := seen.member.ID
	stopFirst, why := admit.Withdrawal(seen.Etcd, id)
	if why != nil {
		return nil, why
	}
	if err := cmp.Or(j.noteMember(ctx, id), seen.Fresh()); err != nil {
		return nil, err
	}
	for _, host := range hosts {
		if seen.Leader == id {
			if err := j.Cluster.Members.MoveLeader(ctx, host, quorum.Survivors(seen.Etcd, id)[0].ID); err != nil {
				return nil, err
			}
		}
		// A stopped API server serves no errors.
		if stopFirst && seen.Identities[host.Key].MemberID == id && !seen.member.Learner {
			if changes, err = j.command(ctx, fence.Stop, host, id); err != nil || seen.Fresh() != nil {
				return changes, err
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, protocol.ProofLife)
	defer cancel()
	return changes, j.Cluster.Members.RemoveMember(ctx, j.recipient(seen, firstRejected), id)
}

// blank wipes what the distribution has made of the newcomer, and takes back its files.
func (j Join) blank(ctx context.Context, join joining.Join) (changes []string, err error) {
	host := j.Newcomers.Read(ctx, j.hostOf(raft.Member{}))
	if !host.Reached() {
		return nil, errors.New(host.Problem)
	}
	// The command pins the data that was read. If the claim is still ours after that, no later join has made it.
	current, err := j.readClaim(ctx)
	if err != nil {
		return nil, err
	}
	if why := claim.CheckUndo(current, j.Job); why != nil {
		return nil, why
	}
	if host.Distribution != "" {
		if host.MachineID != join.Newcomer.Host.MachineID || host.Authority != "" && host.Authority != j.Plan.Authority {
			return nil, reason.Of(reason.PinnedDataChanged{Host: host.String()})
		}
		if changes, err = j.command(ctx, fence.Wipe, host, host.Logged.MemberID); err != nil {
			return changes, err
		}
	}
	withdrawn, err := j.Newcomers.Tell(ctx, join, fence.Withdraw)
	return append(changes, withdrawn.Changes...), err
}

// deleteObjects deletes what the newcomer has made in the API. Each is deleted only as it was read under our claim.
func (j Join) deleteObjects(ctx context.Context, join joining.Join) (changes []string, err error) {
	api, err := j.Cluster.Kubernetes.API(ctx, j.Plan.Others)
	for err == nil && join.Stage == joining.Admitted {
		var now observed.Objects
		if now, err = api.Objects(ctx, join.Newcomer.Names()); err != nil {
			break
		}
		objects := admit.ObjectsOf(join.Newcomer, now)
		if len(objects) == 0 {
			break
		}
		current, err := api.Claim(ctx)
		if err != nil {
			return changes, err
		}
		if why := claim.CheckUndo(current, j.Job); why != nil {
			return changes, why
		}
		for _, object := range objects {
			deleted, err := api.Delete(ctx, object)
			if err != nil {
				return changes, err
			}
			if deleted {
				changes = append(changes, "deleted "+object.String())
			}
		}
	}
	return changes, err
}

// Abandon ends the join that an operator has seen, on its holder's behalf. With force, the claim is freed even if
// the join cannot be undone.
func Abandon(
	ctx context.Context, cluster protocol.Cluster, newcomers protocol.Newcomers, findings observed.Findings,
	by claims.Holder, force bool,
) (op.Report, error) {
	seen := *findings.Snapshot.Claim.Hold
	j := Join{Cluster: cluster, Newcomers: newcomers, Job: op.Job{Holder: by, Plan: admit.Abandoned(findings)}}
	_, err := j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return orRefused(claim.SeizeJoin(current, seen.Holder, by))
	})
	if err != nil {
		return op.Report{}, err
	}
	report, err := j.Undo(ctx, true)
	if report.Standing == op.TakenOver {
		return report, reason.Of(reason.ClaimChangedHands{})
	}
	if err, report.Problem = cmp.Or(err, report.Problem), nil; err != nil && !force {
		err = reason.Of(reason.HoldNotUndone{Subject: seen.Subject, Failure: reason.FailureOf(err)})
	} else if err != nil {
		report.Remarks = append(report.Remarks, reason.ForcedPastUndo{Failure: reason.FailureOf(err)})
		_, err = j.changeClaim(ctx, func(current claims.Claim) (claims.Claim, error) { return claim.Break(current, by), nil })
	}
	if err == nil {
		report.Changes = append(report.Changes, fmt.Sprintf("freed the claim that %s held for %s", seen.Holder, seen.Subject))
	}
	return report, err
}
