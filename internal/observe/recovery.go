package observe

import (
	"context"

	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// RecoveryProcedure returns how a person wins the quorum back, if the named controllers are lost for good.
func (o Observer) RecoveryProcedure(ctx context.Context, lost []string) (reason.RecoverByHand, error) {
	findings, err := o.Look(ctx, op.Request{Cluster: o.cluster.Name(), DryRun: true})
	if err != nil {
		return reason.RecoverByHand{}, err
	}
	choice, why := recovery.Choose(findings, lost)
	if why != nil {
		return reason.RecoverByHand{}, why
	}
	distribution, err := catalog.Named(choice.Survivor.Distribution)
	return reason.RecoverByHand{
		Store: findings.Snapshot.Etcd.Store(), Remains: choice.Remains,
		Procedure: distribution.Recovery.For(choice.Survivor), Rejoins: distribution.Recovery.Rejoins,
	}, err
}
