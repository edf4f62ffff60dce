package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// releasers bounds how many Machines are released side by side.
const releasers = 16

// Release drops the finalizers of a plan, each after a fresh diagnosis, and waits until their
// Machines are gone. One that is refused holds up no other, and is reported as left.
// It tells of the first Machine to wait at each stage.
func (r Removal) Release(ctx context.Context, machines protocol.Machines, tell func(k8s.Machine)) (op.Report, error) {
	var told sync.Map
	waits := func(m k8s.Machine) {
		if _, known := told.LoadOrStore(m.Stage, true); !known {
			tell(m)
		}
	}
	deadline := time.Now().Add(r.Request.DrainWait())
	reports := make([]op.Report, len(r.Plan.Releases))
	refusals := make([]*reason.Reason, len(r.Plan.Releases))
	var releasing errgroup.Group
	releasing.SetLimit(releasers)
	for i, planned := range r.Plan.Releases {
		releasing.Go(func() error {
			err := r.release(ctx, machines, planned, deadline, waits, &reports[i])
			if refusal, final := errors.AsType[*reason.Reason](err); final {
				refusals[i], err = refusal, nil
			}
			return err
		})
	}
	err := releasing.Wait()

	var all op.Report
	for _, report := range reports {
		all.Changes, all.Notes = append(all.Changes, report.Changes...), append(all.Notes, report.Notes...)
	}
	switch refusals = slices.DeleteFunc(refusals, func(why *reason.Reason) bool { return why == nil }); {
	case len(refusals) == 1:
		all.Problem = refusals[0]
	case len(refusals) > 1:
		all.Problem = reason.Of(reason.ReleasesRefused{Cause: refusals[0], Others: refusals[1:]})
	}
	return all, err
}

func (r Removal) release(
	ctx context.Context, machines protocol.Machines, planned k8s.Release, deadline time.Time,
	waits func(k8s.Machine), report *op.Report,
) error {
	dropped := false
	for gap := firstMachinePoll; ; gap = min(2*gap, rarestMachinePoll) {
		m, err := pinned(ctx, machines, planned.Machine, planned.UID)
		switch {
		case err != nil:
			return err
		case m == nil && !dropped:
			report.Notes = append(report.Notes, fmt.Sprintf(
				"Machine %s is gone: its controller let go, or an earlier attempt removed finalizer %s from %s",
				planned.Machine, planned.Finalizer, planned.Holder))
			return nil
		case m == nil:
			return nil
		}
		var change string
		var moved bool
		switch move, refusal := machine.NextRelease(planned, *m); {
		case refusal != nil:
			return refusal
		case move.Delete:
			change = markedDeleted(m.Object)
			moved, err = machines.Delete(ctx, *m)
		case move.Drop != nil:
			change = fmt.Sprintf("removed finalizer %s from %s", planned.Finalizer, planned.Holder)
			// A cancellation must not lose the record of a finalizer that was dropped.
			steady := context.WithoutCancel(ctx)
			if moved, err = machines.Drop(steady, *m, *move.Drop, planned.Finalizer); moved {
				dropped = true
				if err := machines.Record(steady, r.Job, planned, change); err != nil {
					report.Notes = append(report.Notes, err.Error())
				}
			}
		case time.Now().After(deadline):
			return machine.Overdue(*m, k8s.MachineWait{})
		default:
			waits(*m)
		}
		if moved {
			report.Changes, gap = append(report.Changes, change), firstMachinePoll/2
			r.record([]string{change})
		} else if err == nil {
			err = background.Pause(ctx, gap)
		}
		if err != nil {
			return err
		}
	}
}
