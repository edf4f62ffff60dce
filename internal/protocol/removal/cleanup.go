package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// Cleanup finishes a removal whose member is gone: it keeps the host stopped, wipes it if asked,
// deletes what it left behind, and frees the claim.
//
// What waiting cannot fix is reported as left. So is everything else on the last attempt, since
// the claim must not outlive the run.
func (r Removal) Cleanup(ctx context.Context, lastAttempt bool) (op.Report, error) {
	var report op.Report
	// A retry may come long after the leave, and a restored backup brings a member back.
	gone := background.Start(func() (observed.Etcd, error) { return r.confirmGone(ctx) })
	api, epoch, err := r.beginCleanup(ctx)
	if err != nil {
		return report, err
	}
	etcd, objectsErr := gone()
	var hostErr, verifyErr error
	if objectsErr == nil {
		well := r.verifyWell(ctx)
		var pruned op.Report
		var pruning sync.WaitGroup
		pruning.Go(func() { pruned = r.pruneBackups(ctx, api, etcd.Membership) })
		hostErr, objectsErr = r.clear(ctx, api, epoch, &report)
		verifyErr = well()
		pruning.Wait()
		report.Changes = append(report.Changes, pruned.Changes...)
		report.Remarks = append(report.Remarks, pruned.Remarks...)
	}
	rejoined := r.rejoined(*cmp.Or(report.Membership, &etcd.Membership), &report)
	for _, problem := range []error{hostErr, objectsErr, verifyErr} {
		if _, final := errors.AsType[*reason.Reason](problem); problem != nil && !final && !lastAttempt {
			return report, problem
		}
	}
	if why, final := errors.AsType[*reason.Reason](verifyErr); final && cmp.Or(rejoined, hostErr, objectsErr) == nil {
		report.Problem = why // it already says that the removal stands
	} else {
		report.Problem = r.unfinished(rejoined, hostErr, objectsErr, verifyErr)
	}
	_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return claim.Finish(current, r.Holder), nil
	})
	return report, err
}

// verifyWell returns what checks that the cluster does well without the host. If the host is stopped
// already, the check begins at once. Otherwise it begins when it is asked for.
func (r Removal) verifyWell(ctx context.Context) func() error {
	verify := func() error {
		afterwards, err := r.Cluster.Inspector.Afterwards(ctx, r.Plan)
		if err != nil {
			return err
		}
		return errorOf(plan.Verify(r.Job, afterwards))
	}
	if r.stopsLast() {
		return verify
	}
	return background.Check(verify)
}

// beginCleanup returns an API server and the job's own epoch, unless the cleanup has passed to another run.
func (r Removal) beginCleanup(ctx context.Context) (protocol.API, int64, error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return nil, 0, err
	}
	held, err := api.Claim(ctx)
	if err == nil {
		err = errorOf(claim.CheckCleanup(held, r.Job))
	}
	return api, r.epochIn(held), err
}

// clear deals with the host and with the objects, side by side where it can.
func (r Removal) clear(
	ctx context.Context, api protocol.API, epoch int64, report *op.Report,
) (hostErr, objectsErr error) {
	var (
		onHost  op.Report
		hosting sync.WaitGroup
	)
	if r.Plan.ControlsHost() {
		hosting.Go(func() { onHost, hostErr = r.retire(ctx, epoch) })
	}
	// A host that was not stopped first may still run, and make its objects again.
	if r.Plan.Order == op.StopFirst && !r.StopPostponed && len(r.Plan.Objects) > 0 {
		var now aftermath
		// Pods that are left may end with the host's command, so they are judged after it.
		if now, objectsErr = r.aftermath(ctx, api); objectsErr == nil && len(now.pods.Singletons) == 0 {
			doomed, _ := identify.Remains(r.Plan, now.Snapshot)
			report.Changes = append(report.Changes, r.deletedEarlier(now.Objects)...)
			objectsErr = r.delete(ctx, api, deletable(doomed), now, report)
		}
	}
	hosting.Wait()
	report.Changes = append(report.Changes, onHost.Changes...)
	report.Remarks = append(report.Remarks, onHost.Remarks...)
	if objectsErr == nil {
		objectsErr = r.deleteObjects(ctx, api, report)
	}
	return hostErr, objectsErr
}

// rejoined looks for a new member at the address of the one that left. A removed k3s server that
// starts again joins under a new ID. If its host was not ours to stop, that may as well be a replacement.
func (r Removal) rejoined(now raft.Membership, report *op.Report) error {
	gone, _ := r.Plan.Membership.Member(r.target())
	for _, member := range now.Members {
		if r.Plan.Membership.Has(member.ID) || !member.PeerAddresses().Meets(gone.PeerAddresses()) {
			continue
		}
		if r.Plan.ControlsHost() {
			return reason.Of(reason.MemberRejoined{Subject: r.Plan.Subject, Member: member})
		}
		report.Notes = append(report.Notes, fmt.Sprintf("member %s has joined at the address of %s", member, r.Plan.Subject))
		return nil
	}
	return nil
}

func (r Removal) confirmGone(ctx context.Context) (observed.Etcd, error) {
	etcd, err := r.quorumRead(ctx)
	if err == nil && etcd.Has(r.target()) {
		err = reason.Of(reason.MemberIsBack{Subject: r.Plan.Subject})
	} else if err == nil && etcd.Succeeds(r.Plan.Membership) {
		err = reason.Of(reason.AllMembersNew{Subject: r.Plan.Subject})
	}
	return etcd, err
}

// unfinished joins what went wrong after the leave into one reason. It is nil if nothing did.
func (r Removal) unfinished(problems ...error) error {
	var causes []*reason.Reason
	for _, problem := range problems {
		if why, typed := errors.AsType[*reason.Reason](problem); typed {
			causes = append(causes, why)
		} else if problem != nil {
			causes = append(causes, reason.Of(reason.CleanupGaveUp{Error: problem.Error()}))
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return reason.Of(reason.Unfinished{Subject: r.Plan.Subject, Cause: causes[0], Others: causes[1:], Again: r.Pinned()})
}
