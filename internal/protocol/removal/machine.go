package removal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/protocol"
)

// A Machine is read again at once after a change, and ever more rarely while nothing moves.
const (
	firstMachinePoll  = 100 * time.Millisecond
	rarestMachinePoll = 2 * time.Second
)

// Waits is told what the deletion of a Machine waits for.
type Waits func(k8s.Machine, k8s.MachineWait)

// CheckMachine makes sure, while all can still be undone, that the Machine's deletion can follow the leave.
func (r Removal) CheckMachine(ctx context.Context, machines protocol.Machines) error {
	m, err := machines.Machine(ctx, r.Plan.Machine.Ref())
	if err != nil {
		return err
	}
	tenants, err := machines.Tenants(ctx)
	if err == nil {
		err = errorOf(machine.Recheck(r.Job, m, tenants))
	}
	return err
}

// DeleteMachine follows the leave. It retires the host while there still is one, has the Machine
// deleted, and waits until it is gone. A refusal is reported as left, beside what was changed.
func (r Removal) DeleteMachine(ctx context.Context, machines protocol.Machines, tell Waits) (op.Report, error) {
	var report op.Report
	api, epoch, err := r.beginCleanup(ctx)
	if err == nil {
		err = r.retireBefore(ctx, epoch, machines, &report)
	}
	if err == nil {
		err = r.deleteAndAwait(ctx, api, machines, tell, &report)
	}
	if err == nil && r.Plan.Node != nil && r.Plan.KubeletDead {
		// Its controller has destroyed the instance, and deleted the Node.
		err = api.ReleasePods(ctx, r.Plan.Node.Object, r.permit(ctx, api, claim.CheckCleanup))
	}
	if _, final := errors.AsType[*reason.Reason](err); final {
		report.Problem, err = r.unfinished(err), nil
	}
	return report, err
}

// pinned reads a Machine, which is gone too if another has taken its name.
func pinned(ctx context.Context, machines protocol.Machines, ref k8s.MachineRef, uid string) (*k8s.Machine, error) {
	m, err := machines.Machine(ctx, ref)
	if m == nil || m.UID != uid {
		return nil, err
	}
	return m, err
}

func (r Removal) retireBefore(ctx context.Context, epoch int64, machines protocol.Machines, report *op.Report) error {
	if !r.Plan.ControlsHost() {
		return nil
	}
	_, err := r.confirmGone(ctx)
	if err != nil {
		return err
	}
	retired, err := r.retire(ctx, epoch)
	if report.Changes = retired.Changes; err == nil {
		r.record(report.Changes)
		return nil
	}
	m, readErr := pinned(ctx, machines, r.Plan.Machine.Ref(), r.Plan.Machine.UID)
	if readErr != nil || m != nil && m.Stage != k8s.StageInfrastructure {
		return err
	}
	report.Remarks = append(report.Remarks, reason.HostNotRetired{
		Host: r.Plan.Host.String(), Wipe: r.Plan.Wipe, Failure: reason.FailureOf(err),
	})
	return nil
}

func (r Removal) deleteAndAwait(
	ctx context.Context, api protocol.API, machines protocol.Machines, tell Waits, report *op.Report,
) error {
	deadline := time.Now().Add(r.Request.DrainWait())
	for gap := firstMachinePoll; ; gap = min(2*gap, rarestMachinePoll) {
		m, err := pinned(ctx, machines, r.Plan.Machine.Ref(), r.Plan.Machine.UID)
		if err != nil {
			return err
		}
		if r.Retry && !r.Plan.Machine.Deleting && (m == nil || m.Deleting) {
			report.Changes = english.AppendNew(report.Changes, []string{markedDeleted(r.Plan.Machine.Object)})
		}
		if m == nil {
			report.Changes = append(report.Changes, fmt.Sprintf("%s is gone", r.Plan.Machine.Object))
			return nil
		}
		now, err := r.aftermath(ctx, api)
		if err != nil {
			return err
		}
		// A kubelet that nothing has stopped, and that shows life, unmounts its volumes itself.
		plan := r.Plan
		plan.KubeletDead = plan.KubeletDead && (plan.ControlsHost() || !r.kubeletRenewed(now.Objects))
		move, refusal := machine.Next(plan, *m, now.Snapshot)
		switch {
		case refusal != nil:
			return refusal
		case time.Now().After(deadline) && !move.Changes():
			return machine.Overdue(*m, move.Waiting)
		case move.Changes():
			gap, err = firstMachinePoll/2, r.move(ctx, machines, *m, move, now, report)
		default:
			tell(*m, move.Waiting)
			err = background.Pause(ctx, gap)
		}
		if err != nil {
			return err
		}
	}
}

func (r Removal) move(
	ctx context.Context, machines protocol.Machines, m k8s.Machine, move machine.Move, now aftermath, report *op.Report,
) error {
	tenants, err := machines.Tenants(ctx)
	if err == nil {
		err = errorOf(machine.Vacated(m.Node, tenants))
	}
	if err == nil && m.Stage != k8s.StageInfrastructure {
		err = r.vacated(ctx, now.pods)
	}
	if err != nil {
		return err
	}
	var moved bool
	change := markedDeleted(m.Object)
	if move.Delete {
		moved, err = machines.Delete(ctx, m)
	} else {
		change = fmt.Sprintf("annotated %s with %s", m.Object, strings.Join(move.Annotate, " and "))
		moved, err = machines.Annotate(ctx, m, move.Annotate)
	}
	if moved {
		report.Changes = append(report.Changes, change)
		r.record([]string{change})
	}
	return err
}
