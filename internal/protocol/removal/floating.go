package removal

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/english"
)

const (
	// takeoverTime outlasts kube-vip's lease, which a survivor waits out if the holder does not give it up.
	takeoverTime = 30 * time.Second
	// yieldAgain is how often the target is told again, since its kubelet or k0s starts a keeper anew.
	yieldAgain = 2 * time.Second
)

// moveFloatingAddresses has a survivor take over each floating address that the target holds, while
// the target's API server still answers there.
func (r Removal) moveFloatingAddresses(
	ctx context.Context, command fence.Command, stillHeld func() error,
) (changes []string, err error) {
	target := *r.Plan.Host
	command.Action = fence.Yield
	yield := func() ([]string, error) { return r.command(ctx, command, stillHeld) }
	for _, address := range target.SharedAddresses(r.Plan.Others) {
		// The address may have moved since the plan was made.
		holder, err := r.Cluster.Hosts.AwaitHolder(ctx, []hostinfo.Host{target}, address, 0)
		if err != nil {
			return changes, err
		}
		if holder == nil {
			continue
		}
		moved, err := r.moveAddress(ctx, address, yield)
		if changes = append(changes, moved...); err != nil {
			return changes, err
		}
	}
	return changes, nil
}

func (r Removal) moveAddress(
	ctx context.Context, address string, yield func() ([]string, error),
) (changes []string, err error) {
	for deadline := time.Now().Add(takeoverTime); time.Now().Before(deadline); {
		yielded, err := yield()
		if changes = english.AppendNew(changes, yielded); err != nil {
			return changes, err
		}
		holder, err := r.Cluster.Hosts.AwaitHolder(ctx, r.Plan.Others, address, yieldAgain)
		if err != nil {
			return changes, err
		}
		if holder != nil {
			// Until the new holder has announced the address, clients still send to the target.
			err := background.Pause(ctx, holder.AnnouncesEvery)
			return append(changes, "moved the floating address "+address+" to "+holder.String()), err
		}
	}
	return changes, reason.Of(reason.AddressNotTakenOver{
		Subject: r.Plan.Subject, Address: address, Waited: op.Duration(takeoverTime),
	})
}
