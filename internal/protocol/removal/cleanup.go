package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/english"
)

const (
	// deleteTime is how long finalizers may hold an object.
	deleteTime = 20 * time.Second
	deletePoll = 200 * time.Millisecond
)

// Cleanup finishes a removal whose member is gone: it keeps the host stopped, wipes it if asked,
// deletes what it left behind, and frees the claim.
//
// What waiting cannot mend is reported as left. So is everything else on the last attempt, since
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
	var hostErr, unwell error
	if objectsErr == nil {
		well := r.verifyWell(ctx)
		var pruned op.Report
		var pruning sync.WaitGroup
		pruning.Go(func() { pruned = r.pruneBackups(ctx, api, etcd.Membership) })
		hostErr, objectsErr = r.clear(ctx, api, epoch, &report)
		unwell = well()
		pruning.Wait()
		report.Changes, report.Notes = append(report.Changes, pruned.Changes...), append(report.Notes, pruned.Notes...)
	}
	rejoined := r.rejoined(*cmp.Or(report.Membership, &etcd.Membership), &report)
	for _, problem := range []error{hostErr, objectsErr, unwell} {
		if _, final := errors.AsType[*reason.Reason](problem); problem != nil && !final && !lastAttempt {
			return report, problem
		}
	}
	if refusal, final := errors.AsType[*reason.Reason](unwell); final && cmp.Or(rejoined, hostErr, objectsErr) == nil {
		report.Left = refusal // it already says that the removal stands
	} else {
		report.Left = r.workLeft(rejoined, hostErr, objectsErr, unwell)
	}
	_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) { return claim.Finish(current, r.Holder), nil })
	return report, err
}

// verifyWell returns what checks that the cluster does well without the host. If the host is stopped
// already, the check begins at once. Otherwise it begins when it is asked for.
func (r Removal) verifyWell(ctx context.Context) func() error {
	verify := func() error { return r.Cluster.VerifyWell(ctx, r.Job) }
	if r.Plan.Order == op.LeaveFirst {
		return verify
	}
	return background.Check(verify)
}

// beginCleanup returns an API server and the job's own epoch, unless the cleanup has passed to another run.
func (r Removal) beginCleanup(ctx context.Context) (API, int64, error) {
	api, err := r.Cluster.API(ctx, r.Plan.Others)
	if err != nil {
		return nil, 0, err
	}
	held, err := api.Claim(ctx)
	if err == nil {
		_, err = orRefused(held, claim.CheckCleanup(held, r.Job))
	}
	return api, r.epochIn(held), err
}

// retire stops the plan's host for good, and wipes it if asked.
func (r Removal) retire(ctx context.Context, epoch int64) ([]string, error) {
	action := fence.Retire
	if r.Plan.Wipe {
		action = fence.Wipe
	}
	changes, err := r.command(ctx, action, *r.Plan.Host, epoch)
	if err != nil {
		return changes, err
	}
	return r.withRetirement(changes), nil
}

// clear deals with the host and with the objects, side by side where it can.
func (r Removal) clear(ctx context.Context, api API, epoch int64, report *op.Report) (hostErr, objectsErr error) {
	var (
		onHost  []string
		hosting sync.WaitGroup
	)
	if r.Plan.Host != nil {
		hosting.Go(func() { onHost, hostErr = r.retire(ctx, epoch) })
	}
	// A host that was not stopped first may still run, and make its objects again.
	if r.Plan.Order == op.StopFirst && len(r.Plan.Objects) > 0 {
		var now aftermath
		// Pods that are left may end with the host's command, so they are judged after it.
		if now, objectsErr = r.aftermath(ctx, api); objectsErr == nil && len(now.pods.Singletons) == 0 {
			doomed, _ := identify.Remains(r.Plan, now.Snapshot)
			report.Changes = append(report.Changes, r.deletedEarlier(now.Objects)...)
			objectsErr = r.delete(ctx, api, deletable(doomed), now, report)
		}
	}
	hosting.Wait()
	report.Changes = append(report.Changes, onHost...)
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
		news := fmt.Sprintf("member %s has joined at the address of %s", member, r.Plan.Subject)
		if r.Plan.Host == nil {
			report.Notes = append(report.Notes, news)
			return nil
		}
		return op.Refuse(codes.WorkLeft, "%s", news).Then("If the host has rejoined by itself, remove that member too, with --member-id %s.", member.ID)
	}
	return nil
}

// deleteObjects deletes the plan's objects until none is left. Each round joins the sources afresh,
// since a successor of the same name takes over the old objects.
func (r Removal) deleteObjects(ctx context.Context, api API, report *op.Report) error {
	for deadline := time.Now().Add(deleteTime); len(r.Plan.Objects) > 0; {
		now, err := r.aftermath(ctx, api)
		if err != nil {
			return err
		}
		report.Membership = &now.Etcd.Membership
		report.Changes = english.AppendNew(report.Changes, r.deletedEarlier(now.Objects))
		doomed, replaced := identify.Remains(r.Plan, now.Snapshot)
		switch due := deletable(doomed); {
		case len(doomed) == 0 && len(replaced) > 0:
			return op.Refuse(codes.WorkLeft, "%s was made anew, so it is not the one that the plan pinned", replaced[0]).
				Then("Make sure that nothing still runs on the host.")
		case len(doomed) == 0:
			for _, object := range identify.Latecomers(r.Plan, now.Snapshot) {
				report.Notes = append(report.Notes, fmt.Sprintf("%s came after the plan, so it was left; to delete it: %s", object, r.Again()))
			}
			return nil
		case time.Now().After(deadline) && len(due) > 0:
			return fmt.Errorf("%s was not deleted within %s", due[0], deleteTime)
		case time.Now().After(deadline):
			held := doomed[0]
			return op.Refuse(codes.WorkLeft, "%s is still there, held by finalizer %s", held, cmp.Or(strings.Join(held.Finalizers, ", "), "none")).
				Then("Find out why the finalizer's controller has not let go. unseat never strips a finalizer.")
		case len(due) == 0:
			err = pause(ctx, deletePoll)
		default:
			err = r.delete(ctx, api, due, now, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// deletable leaves out the objects that only wait for their finalizers.
func deletable(doomed []k8s.Object) []k8s.Object {
	return slices.DeleteFunc(slices.Clone(doomed), func(object k8s.Object) bool { return object.Deleting })
}

// aftermath is all that a deletion after the leave rests on.
type aftermath struct {
	observed.Snapshot
	pods nodedrain.Forecast
}

// aftermath reads the objects before the membership, so that no member who uses one can be missed.
// It refuses once the cleanup has passed to another run.
func (r Removal) aftermath(ctx context.Context, api API) (now aftermath, err error) {
	remainder := background.Start(func() (nodedrain.Forecast, error) { return r.remainder(ctx, api) })
	if now.Objects, err = api.Objects(ctx, r.Plan.Subject.Names); err == nil {
		_, err = orRefused(now, claim.CheckCleanup(now.Claim, r.Job))
	}
	if err == nil {
		now.Etcd, err = r.confirmGone(ctx)
	}
	if err == nil {
		now.pods, err = remainder()
	}
	return now, err
}

func (r Removal) confirmGone(ctx context.Context) (observed.Etcd, error) {
	etcd, err := r.quorumRead(ctx)
	if err == nil && etcd.Has(r.target()) {
		err = op.Refuse(codes.WorkLeft, "%s is a member again, as after a restored backup", r.Plan.Subject).Then("Check the cluster.")
	}
	return etcd, err
}

func (r Removal) delete(
	ctx context.Context, api API, objects []k8s.Object, now aftermath, report *op.Report,
) error {
	// Without its Node, a host's pods start elsewhere, and their volumes go with them.
	if slices.ContainsFunc(objects, r.isNode) {
		if err := r.unrenewedIn(now.Objects); err != nil {
			return err
		}
		if err := r.vacated(ctx, now.pods); err != nil {
			return err
		}
	}
	permit := r.permit(ctx, api, claim.CheckCleanup)
	gone, errs := make([]bool, len(objects)), make([]error, len(objects))
	var deleting sync.WaitGroup
	for i, object := range objects {
		deleting.Go(func() {
			if r.isNode(object) && (r.Plan.KubeletDead || len(now.pods.Singletons) > 0) {
				errs[i] = api.ReleasePods(ctx, object, permit)
			}
			if errs[i] == nil {
				gone[i], errs[i] = api.Delete(ctx, object)
			}
			if r.isNode(object) && gone[i] {
				errs[i] = api.ReleasePods(ctx, object, permit)
			}
		})
	}
	deleting.Wait()
	for i, object := range objects {
		if gone[i] {
			report.Changes = append(report.Changes, deleted(object))
		}
	}
	return cmp.Or(errs...)
}

// workLeft words what went wrong after the leave. It is nil if nothing did.
func (r Removal) workLeft(problems ...error) *reason.Reason {
	var left *reason.Reason
	for _, problem := range problems {
		if problem == nil {
			continue
		}
		refusal, ok := errors.AsType[*reason.Reason](problem)
		if !ok {
			refusal = op.Refuse(codes.WorkLeft, "%v", problem).Then("Mend that.")
		}
		if left != nil {
			left.Because(refusal.Message).Because(refusal.Evidence...)
			continue
		}
		left = r.Unfinished(refusal)
	}
	return left
}
