package removal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/lists"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// deleteTime is how long finalizers may hold an object.
	deleteTime = 20 * time.Second
	deletePoll = 200 * time.Millisecond
	// Rancher's controllers lift their finalizers only while they hold a lease of 45 s, which the host may have had.
	rancherFinalizers = "wrangler.cattle.io/"
	rancherLease      = 45 * time.Second
)

// deleteObjects deletes the plan's objects until none is left. Each round matches the sources afresh,
// since a successor of the same name takes over the old objects.
func (r Removal) deleteObjects(ctx context.Context, api protocol.API, report *op.Report) error {
	patience := finalizerTime(r.Plan.Objects)
	for deadline := time.Now().Add(patience); len(r.Plan.Objects) > 0; {
		now, err := r.aftermath(ctx, api)
		if err != nil {
			return err
		}
		readded := identify.Readded(r.Plan, now.Snapshot)
		if readded != nil {
			now.Etcd.Members = lists.Filter(now.Etcd.Members, func(member raft.Member) bool { return member.ID != readded.ID })
		}
		report.Membership = &now.Etcd.Membership
		report.Changes = english.AppendNew(report.Changes, r.deletedEarlier(now.Objects))
		doomed, replaced := identify.Remains(r.Plan, now.Snapshot)
		switch due := deletable(doomed); {
		case len(doomed) == 0 && len(replaced) > 0:
			return reason.Of(reason.ObjectRecreated{Object: replaced[0]})
		case len(doomed) == 0 && readded != nil:
			err = r.removeReadded(ctx, *readded, now.Etcd, report)
		case len(doomed) == 0:
			for _, object := range identify.Latecomers(r.Plan, now.Snapshot) {
				report.Remarks = append(report.Remarks, reason.ObjectCameLate{Object: object, Again: r.Pinned()})
			}
			return nil
		case time.Now().After(deadline) && len(due) > 0:
			return fmt.Errorf("%s was not deleted within %s", due[0], patience)
		case time.Now().After(deadline):
			return reason.Of(reason.ObjectHeld{Object: doomed[0]})
		case len(due) == 0:
			err = background.Pause(ctx, deletePoll)
		default:
			err = r.delete(ctx, api, due, now, report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finalizerTime is how long finalizers may hold these objects.
func finalizerTime(objects []k8s.Object) time.Duration {
	ranchers := func(finalizer string) bool { return strings.HasPrefix(finalizer, rancherFinalizers) }
	for _, object := range objects {
		if slices.ContainsFunc(object.Finalizers, ranchers) {
			return rancherLease + 2*deleteTime // a successor then has to be elected, and to fill its caches
		}
	}
	return deleteTime
}

// deletable leaves out the objects that only wait for their finalizers. It also leaves out Secrets while their Node is
// there, since OpenShift's etcd operator would issue them again.
func deletable(doomed []k8s.Object) []k8s.Object {
	hasNode := slices.ContainsFunc(doomed, func(object k8s.Object) bool { return object.Kind == "Node" })
	return slices.DeleteFunc(slices.Clone(doomed), func(object k8s.Object) bool {
		return object.Deleting || hasNode && object.Kind == "Secret"
	})
}

// removeReadded removes a learner that has never started. No quorum rests on it, and it keeps a successor from joining.
func (r Removal) removeReadded(ctx context.Context, learner raft.Member, etcd observed.Etcd, report *op.Report) error {
	through, err := r.Survivor(etcd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	if err := r.Cluster.Members.RemoveMember(ctx, through, learner.ID); err != nil {
		return fmt.Errorf("remove learner %s through %s: %w", learner, through, err)
	}
	report.Changes = append(report.Changes,
		fmt.Sprintf("removed learner %s, which the etcd operator had added for the old Node", learner))
	return nil
}

// aftermath is all that a deletion after the leave rests on.
type aftermath struct {
	observed.Snapshot
	pods nodedrain.Forecast
}

func (r Removal) delete(
	ctx context.Context, api protocol.API, objects []k8s.Object, now aftermath, report *op.Report,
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

// aftermath reads the objects before the membership, so that no member who uses one can be missed.
// It refuses once the cleanup has passed to another run.
func (r Removal) aftermath(ctx context.Context, api protocol.API) (now aftermath, err error) {
	remainder := background.Start(func() (nodedrain.Forecast, error) { return r.remainder(ctx, api) })
	if now.Objects, err = api.Objects(ctx, r.Plan.Subject.Names); err == nil {
		err = errorOf(claim.CheckCleanup(now.Claim, r.Job))
	}
	if err == nil {
		now.Etcd, err = r.confirmGone(ctx)
	}
	if err == nil {
		now.pods, err = remainder()
	}
	return now, err
}
