package removal

import (
	"cmp"
	"context"
	"fmt"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// HandOver moves the leadership away from the target, if it leads. Removing a leader stalls every
// write for an election; handing over takes one heartbeat.
func (r Removal) HandOver(ctx context.Context) (op.Report, error) {
	held := background.Start(func() (protocol.API, error) { return r.apiIfHeld(ctx) })
	etcd, err := r.survey(ctx)
	if err == nil {
		_, err = r.judge(etcd)
	}
	if err == nil {
		_, err = held()
	}
	if err != nil {
		return op.Report{}, err
	}
	changes, err := r.handOver(ctx, etcd)
	return op.Report{Changes: append(changes, r.handedOverEarlier(etcd)...)}, err
}

func (r Removal) handOver(ctx context.Context, etcd observed.Etcd) ([]string, error) {
	if !r.leads(etcd) {
		return nil, nil
	}
	// A healthy voter has just applied a fresh write, so it is caught up.
	successor := quorum.Survivors(etcd, r.target())[0]
	if err := r.Cluster.Members.MoveLeader(ctx, *r.Plan.Host, successor.ID); err != nil {
		return nil, fmt.Errorf("hand the leadership of %s to member %s: %w", r.Plan.Subject, successor, err)
	}
	return []string{movedLeadership(successor)}, nil
}

// leads reports whether the target has a leadership to hand over. One that cannot be asked cannot be told to.
func (r Removal) leads(etcd observed.Etcd) bool {
	canBeTold := r.Plan.ControlsHost() && r.Plan.Health != raft.Unknown && !etcd.SelfBalancing
	return r.Plan.Goal == op.RemoveMember && etcd.Leader == r.target() && canBeTold
}

// StopHost stops and disables the target's service, right after the survivors have proved that
// they can commit without it. If its member must leave first, only its floating addresses move.
// A host that turns out to be sick puts the stop off until the cleanup.
func (r Removal) StopHost(ctx context.Context) (op.Report, error) {
	return orPostponed(r.stopHost(ctx))
}

func (r Removal) stopHost(ctx context.Context) (op.Report, error) {
	dependants := background.Check(func() error { return r.checkDependants(ctx) })
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return op.Report{}, r.withCause(ctx, err)
	}
	held, err := api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		return orRefused(claim.Stop(current, r.Job))
	})
	if err != nil {
		return op.Report{}, err
	}

	// These two can take longer than a proof lasts, so they come before it.
	if err := dependants(); err != nil {
		return op.Report{}, r.withCause(ctx, err)
	}
	command := r.fenced(fence.Stop, *r.Plan.Host, held.Epoch)
	command.Ran = held.Hold.WasHealthy
	stillHeld := r.permit(ctx, api, claim.Check)
	changes, err := r.moveFloatingAddresses(ctx, command, stillHeld)
	if err != nil || r.Plan.Order == op.LeaveFirst {
		return op.Report{Changes: changes}, err
	}

	proved, err := r.prove(ctx)
	if err != nil {
		return op.Report{Changes: changes}, err
	}
	order, err := r.judge(proved.Etcd)
	if err != nil || order != op.StopFirst {
		return op.Report{Changes: changes}, err
	}
	// The target may have been elected since the plan was made.
	moved, err := r.handOver(ctx, proved.Etcd)
	if changes = append(changes, moved...); err == nil {
		err = proved.Fresh()
	}
	if err != nil {
		return op.Report{Changes: changes}, err
	}
	stopped, err := r.command(ctx, command, func() error { return cmp.Or(stillHeld(), proved.Fresh()) })
	return op.Report{Changes: append(changes, stopped...)}, err
}

// checkDependants refuses if something that stays now depends on the target.
func (r Removal) checkDependants(ctx context.Context) error {
	now, err := r.Cluster.Inspector.Dependants(ctx, r.Plan)
	if err != nil {
		return err
	}
	return errorOf(now.RefusalOf(r.Job))
}
