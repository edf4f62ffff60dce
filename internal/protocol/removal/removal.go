// Package removal is the protocol of a removal: in which order each step reads, proves and acts.
//
// Every step may run twice, late, or beside its own retry. Each one reads the cluster again,
// compares it with what the plan pinned, acts, and verifies. The decisions are made by the claim,
// quorum and identify packages, and the I/O by a [Cluster].
package removal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Cluster is the hosts, the etcd and the Kubernetes API of one cluster. After an error, a change may
// or may not have been made, and may still be made.
type Cluster interface {
	// Survey has the etcd of each host prove its health. The leader says of each watched member
	// whether it follows.
	Survey(ctx context.Context, hosts []hostinfo.Host, watch func(raft.ID) bool) (observed.Etcd, error)
	MoveLeader(ctx context.Context, through hostinfo.Host, to raft.ID) error
	RemoveMember(ctx context.Context, through hostinfo.Host, id raft.ID) error
	// Command runs a fenced command on a host, and returns what it changed.
	Command(ctx context.Context, command fence.Command) ([]string, error)
	// AwaitHolder returns the first of the hosts to have an address, or nil if none has it within the time.
	AwaitHolder(ctx context.Context, hosts []hostinfo.Host, address string, within time.Duration) (*hostinfo.Host, error)
	// API returns the API server of whichever of these hosts answers first.
	API(ctx context.Context, hosts []hostinfo.Host) (API, error)
	// Vacated refuses while the host of the job's node has a process or a mount of one of these pods.
	Vacated(ctx context.Context, job op.Job, pods []k8s.Object) error
	// CheckDependants refuses if something that stays now depends on the job's host.
	CheckDependants(ctx context.Context, job op.Job) error
	// VerifyWell refuses, with WorkLeft, unless the cluster does well without the job's host.
	VerifyWell(ctx context.Context, job op.Job) error
	// Backup saves a snapshot of a host's member.
	Backup(ctx context.Context, host hostinfo.Host, before raft.Identity) (op.BackupFile, error)
	// Backups returns the place that has a backup, which may be on one of these hosts.
	Backups(ctx context.Context, file op.BackupFile, hosts []hostinfo.Host) (Backups, error)
}

// API is one Kubernetes API server.
type API interface {
	Claim(ctx context.Context) (claims.Claim, error)
	ChangeClaim(ctx context.Context, change func(claims.Claim) (claims.Claim, error)) (claims.Claim, error)
	Objects(ctx context.Context, names netname.Names) (observed.Objects, error)
	Delete(ctx context.Context, object k8s.Object) (bool, error)
	// Cordon reads the Node, asks permit, and writes only if the Node is still as it was read.
	Cordon(ctx context.Context, node k8s.Object, by string, permit func() error) error
	// Uncordon takes our cordon back in the same way. It always changes the Node, so that no cordon
	// on its way can land.
	Uncordon(ctx context.Context, node k8s.Object, permit func() error) (bool, error)
	// Remainder says what is on the node after the drain that has seen these pods.
	Remainder(ctx context.Context, node k8s.Object, seen []byte) (nodedrain.Forecast, error)
	// ReleasePods reads the pods of a dead kubelet, asks permit, and lets them and their volumes go elsewhere.
	ReleasePods(ctx context.Context, node k8s.Object, permit func() error) error
}

// Removal is one job on one cluster.
type Removal struct {
	Cluster Cluster
	op.Job
	// Retry means that an earlier attempt at this step may have made changes, and lost its report.
	Retry bool
	Recorder
}

// Claim takes the cluster's claim.
func (r Removal) Claim(ctx context.Context) (op.Report, error) {
	api, err := r.Cluster.API(ctx, r.Plan.Others)
	if err != nil {
		return op.Report{}, r.explain(ctx, err)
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
	etcd, err := r.Cluster.Survey(ctx, r.Plan.Others, nil)
	if err != nil {
		return etcd, err
	}
	return etcd, r.compare(etcd)
}

func (r Removal) compare(etcd observed.Etcd) error {
	if len(etcd.Members) == 0 {
		// That says more of our own link than of the cluster, so it is worth another try.
		return fmt.Errorf("%s answers on no surviving controller of cluster %s", r.Plan.Membership.Store(), r.Plan.Cluster)
	}
	if refusal := quorum.Writable(etcd); refusal != nil {
		return refusal
	}
	if changes := r.Plan.Membership.Diff(etcd.Membership); len(changes) > 0 {
		return op.Refuse(codes.MembershipChanged, "the membership of cluster %s changed during the removal of %s: %s", r.Plan.Cluster, r.Plan.Subject, changes[0]).
			Because(changes...).Then("If that was meant, start again from fresh facts:\n%s", r.Again())
	}
	return nil
}

// explain turns the failure of an API server into its cause, if that lies with etcd. A lost quorum
// must end the step at once, since only the undo can bring it back.
func (r Removal) explain(ctx context.Context, err error) error {
	if etcd, surveyErr := r.Cluster.Survey(ctx, r.Plan.Others, nil); surveyErr == nil && len(etcd.Members) > 0 && !etcd.Quorum {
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
	return orRefused(quorum.Case{Etcd: etcd, Target: r.target(), WasDead: r.Plan.Health == raft.Dead, Request: r.Request}.Judge())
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
	if r.Plan.Host == nil {
		return r.Plan.Others
	}
	return append(slices.Clone(r.Plan.Others), *r.Plan.Host)
}

// Survivor returns the host of a healthy voter that stays, the leader's if it can.
func (r Removal) Survivor(etcd observed.Etcd) (hostinfo.Host, error) {
	for _, member := range quorum.Survivors(etcd, r.target()) {
		for _, host := range r.Plan.Others {
			if host.Key == etcd.Condition(member.ID).Host {
				return host, nil
			}
		}
	}
	return hostinfo.Host{}, op.Refuse(codes.NoQuorum, "no voter of cluster %s other than %s is healthy", r.Plan.Cluster, r.Plan.Subject).
		Then("Bring the other controllers back, then run the same command again.")
}

func (r Removal) command(ctx context.Context, action fence.Action, host hostinfo.Host, epoch int64) ([]string, error) {
	return r.Cluster.Command(ctx, fence.Command{
		Action: action, Host: host, Identity: r.identity(), Epoch: epoch,
		Addresses: host.SharedAddresses(r.Plan.Others),
	})
}

// orRefused keeps a nil refusal from becoming an error that is not nil.
func orRefused[T any](value T, refusal *reason.Reason) (T, error) {
	if refusal != nil {
		return value, refusal
	}
	return value, nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
