package removal

import (
	"context"
	"errors"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// fenced returns a command for the subject's host.
func (r Removal) fenced(action fence.Action, host hostinfo.Host, epoch int64) fence.Command {
	return fence.Command{
		Action: action, Host: host, Identity: r.identity(), Epoch: epoch,
		Boot: host.BootID, Ran: r.Plan.Health == raft.Healthy, Addresses: host.SharedAddresses(r.Plan.Others),
	}
}

// command sends a command that the claim has allowed.
//
// A host that has rebooted, or whose fence is damaged, may have forgotten an undo or a later run. It names
// its boot, and the command is sent for that boot if the claim still allows it. Whoever overtakes us
// after that reading finds this boot or a later one, and in both cases the host refuses us.
func (r Removal) command(ctx context.Context, command fence.Command, stillAllowed func() error) ([]string, error) {
	changes, err := r.Cluster.Hosts.Command(ctx, command)
	forgot, did := factsIn[reason.FenceForgot](err)
	if !did {
		return changes, err
	}
	if err := stillAllowed(); err != nil {
		return nil, err
	}
	command.Boot = forgot.Boot
	changes, err = r.Cluster.Hosts.Command(ctx, command)
	if _, again := factsIn[reason.FenceForgot](err); again {
		err = errors.New("host " + command.Host.String() + " has rebooted again") // which is worth another attempt
	}
	return changes, err
}

// retire stops the plan's host for good, and wipes it if asked. What a sick host could not do is a follow-up,
// as long as its processes have ended and no wipe is missing.
func (r Removal) retire(ctx context.Context, epoch int64) (report op.Report, err error) {
	action := fence.Retire
	if r.Plan.Wipe {
		action = fence.Wipe
	}
	report.Changes, err = r.command(ctx, r.fenced(action, *r.Plan.Host, epoch), func() error {
		api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
		if err != nil {
			return err
		}
		return r.permit(ctx, api, claim.CheckCleanup)()
	})
	if undone, some := factsIn[reason.HostWorkUndone](err); some {
		undone.Again = new(r.Pinned())
		report.Remarks = []op.Remark{undone}
		return report, nil
	}
	if err == nil {
		report.Changes = r.withRetirement(report.Changes)
	}
	return report, err
}

// stopsLast reports whether the host runs until the cleanup, by the plan or because its stop was postponed.
func (r Removal) stopsLast() bool { return r.Plan.Order == op.LeaveFirst || r.StopPostponed }

// orPostponed reports a stop that the host has put off as a step that is done.
func orPostponed(report op.Report, err error) (op.Report, error) {
	if postponed, is := factsIn[reason.StopPostponed](err); is {
		report.StopPostponed, report.Remarks, err = true, append(report.Remarks, postponed), nil
	}
	return report, err
}

// factsIn returns the facts of an error that is a reason of that kind.
func factsIn[T reason.Facts](err error) (facts T, found bool) {
	if why, typed := errors.AsType[*reason.Reason](err); typed {
		facts, found = why.Facts.(T)
	}
	return facts, found
}
