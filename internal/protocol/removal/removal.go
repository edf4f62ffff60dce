// Package removal is the protocol of a removal: in which order each step reads, proves and acts.
//
// Every step may run twice, late, or beside its own retry. Each one reads the cluster again,
// compares it with what the plan pinned, acts, and verifies. The packages under decide make the
// decisions, and the seams of package protocol do the I/O.
package removal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

// Removal is one job on one cluster.
type Removal struct {
	Cluster protocol.Cluster
	op.Job
	// Retry means that an earlier attempt at this step may have made changes, and lost its report.
	Retry bool
	Recorder
}

// Claim takes the cluster's claim.
func (r Removal) Claim(ctx context.Context) (op.Report, error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return op.Report{}, r.withCause(ctx, err)
	}
	held, err := api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		etcd, err := r.Unchanged(ctx)
		if err != nil {
			return current, err
		}
		return orRefused(claim.Take(current, r.Job, etcd.Membership, time.Now().UTC().Truncate(time.Second)))
	})
	if err != nil {
		return op.Report{}, err
	}
	report := op.Report{Epoch: held.Epoch}
	if predecessor := held.Hold.Predecessor; predecessor != nil {
		report.Notes = []string{"took the claim over from " + predecessor.String()}
	}
	return report, nil
}

// Unchanged reads the membership, and refuses unless it is the pinned one.
func (r Removal) Unchanged(ctx context.Context) (observed.Etcd, error) {
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, nil)
	if err != nil {
		return etcd, err
	}
	return etcd, r.compare(etcd)
}

func (r Removal) compare(etcd observed.Etcd) error {
	if len(etcd.Members) == 0 {
		// That says more of our own link than of the cluster, so it is worth another try.
		return fmt.Errorf("%s answers on no surviving controller of cluster %s",
			r.Plan.Membership.Store(), r.Plan.Cluster)
	}
	if refusal := quorum.Writable(etcd); refusal != nil {
		return refusal
	}
	if changes := r.Plan.Membership.Diff(etcd.Membership); len(changes) > 0 {
		return reason.Of(reason.MembershipDiffers{Subject: r.Plan.Subject, Changes: changes, Again: r.Pinned()})
	}
	return nil
}

// withCause turns the failure of an API server into its cause, if that lies with etcd. A lost quorum
// must end the step at once, since only the undo can bring it back.
func (r Removal) withCause(ctx context.Context, err error) error {
	etcd, surveyErr := r.Cluster.Members.Survey(ctx, r.Plan.Others, nil)
	if surveyErr == nil && len(etcd.Members) > 0 && !etcd.Quorum {
		return quorum.Writable(etcd)
	}
	return err
}

// judge applies the quorum rules to a fresh survey of an unchanged membership.
func (r Removal) judge(etcd observed.Etcd) (op.Order, error) {
	if err := r.compare(etcd); err != nil {
		return "", err
	}
	if r.Plan.Goal != op.RemoveMember {
		return op.StopFirst, nil
	}
	leaving := quorum.Case{Etcd: etcd, Target: r.target(), WasDead: r.Plan.Health == raft.Dead, Request: r.Request}
	return orRefused(leaving.Judge())
}

func (r Removal) target() raft.ID { return r.Plan.Subject.MemberID }

func (r Removal) identity() raft.Identity {
	return raft.Identity{ClusterID: r.Plan.Membership.ClusterID, MemberID: r.target()}
}

func (r Removal) isNode(object k8s.Object) bool {
	return r.Plan.Node != nil && object.String() == r.Plan.Node.String()
}

// withTarget returns all hosts that the plan could reach.
func (r Removal) withTarget() []hostinfo.Host {
	if !r.Plan.ControlsHost() {
		return r.Plan.Others
	}
	return append(slices.Clone(r.Plan.Others), *r.Plan.Host)
}

// orRefused keeps a nil refusal from becoming an error that is not nil.
func orRefused[T any](value T, refusal *reason.Reason) (T, error) {
	if refusal != nil {
		return value, refusal
	}
	return value, nil
}

// errorOf is [orRefused] for a decision that has no other result.
func errorOf(why *reason.Reason) error {
	if why != nil {
		return why
	}
	return nil
}
