// Package observe gathers all that a decision needs, side by side wherever it can. It changes nothing and decides
// nothing: the packages under decide say what to read, and what it means.
package observe

import (
	"context"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// Observer reads one cluster. It implements [protocol.Observer] and [protocol.Inspector].
type Observer struct{ cluster *connect.Cluster }

// New returns the observer of a cluster.
func New(cluster *connect.Cluster) Observer { return Observer{cluster} }

// Seams returns the cluster as a protocol works with it.
func (o Observer) Seams() protocol.Cluster {
	return protocol.Cluster{
		Members: o.cluster, Alarms: o.cluster, Hosts: o.cluster, Kubernetes: o.cluster, Backups: o.cluster, Inspector: o,
		Mover: o.cluster,
	}
}

// Look collects the facts and takes a snapshot.
func (o Observer) Look(ctx context.Context, request op.Request) (observed.Findings, error) {
	facts, err := o.Facts(ctx, request)
	if err != nil {
		return observed.Findings{}, err
	}
	snapshot, err := o.Snapshot(ctx, request, facts)
	return observed.Findings{Request: request, Facts: facts, Snapshot: snapshot}, err
}

// Planner returns what plans removals from this observer's reads.
func (o Observer) Planner() removal.Planner {
	return removal.Planner{Observer: o, Policy: o.cluster.Policy(), Selector: o.cluster.Selector()}
}

// Recovery returns what repairs the cluster after an abandoned run.
func (o Observer) Recovery() removal.Recovery {
	return removal.Recovery{
		Cluster: o.Seams(), Look: o.Look, Name: o.cluster.Name(),
		AbandonJoin: o.abandonJoin, AbandonRecovery: o.abandonRecovery,
	}
}
