package op

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
)

// ReleaseMachines is the goal of a plan for Machines that never had an instance.
const ReleaseMachines Goal = "ReleaseMachines"

// Diagnosed is the result of DiagnoseMachine.
type Diagnosed struct {
	Plan Plan `json:"plan"`
	// MustApprove is the worker's policy for this cluster.
	MustApprove bool `json:"mustApprove,omitempty"`
}

// Goal is what a plan sets out to do.
type Goal string

// The goals of a plan.
const (
	RemoveMember  Goal = "RemoveMember"
	RemoveWorker  Goal = "RemoveWorker"  // the host was never a member
	CleanUp       Goal = "CleanUp"       // the member is gone already
	RemoveSeveral Goal = "RemoveSeveral" // the plan of a batch, which has Parts
)

// Order says which comes first, the stop or the leave.
type Order string

// The orders of a removal.
const (
	StopFirst  Order = "StopFirst"
	LeaveFirst Order = "LeaveFirst" // the target's own vote is needed, or it is sick and a stop could not be undone
)

// Tolerance is how many voters a cluster has, and how many more of them may fail.
type Tolerance struct {
	Voters  int `json:"voters"`
	Healthy int `json:"healthy"`
	Quorum  int `json:"quorum"`
	// Spare is negative if too few voters are known to be healthy.
	Spare int `json:"faultTolerance"`
}

// Plan is what a removal will do, and all that it has pinned.
type Plan struct {
	Cluster  string         `json:"cluster"`
	Selector []string       `json:"selector,omitempty"`
	Goal     Goal           `json:"goal"`
	Subject  claims.Subject `json:"subject"`
	Digest   string         `json:"digest"`
	// Evidence says how the request was tied to the subject.
	Evidence []string `json:"evidence,omitempty"`
	Voting
	Hosts
	NodeWork
	MachineWork
	InventoryWork
	// Moves is what the run points at another address before anything else.
	Moves *depend.Moves `json:"moves,omitempty"`
	// Join is set if the goal is to add a member.
	Join *joining.Newcomer `json:"join,omitempty"`
	// Recovery is set if the goal is to win back a lost quorum.
	Recovery *recovering.Plan `json:"recovery,omitempty"`
	Backup   bool             `json:"backup,omitempty"`
	Wipe     bool             `json:"wipe,omitempty"`
	// Idle means that nothing at all is left to do.
	Idle bool `json:"idle,omitempty"`
	// Parts holds the plans of a batch, in order, each for the cluster that those before it leave.
	Parts    []Plan   `json:"parts,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// FollowUps is what remains for the operator afterwards.
	FollowUps []string `json:"followUps,omitempty"`
	// Commands holds the command lines that the follow-ups suggest. It is nil in a plan from an earlier release.
	Commands []string `json:"commands,omitzero"`
	// Remarks are the evidence, warnings and follow-ups as they were decided. Only their words are stored.
	Remarks []Remark `json:"-"`
}

// Voting is the membership that a plan pins, and what the removal does to the quorum.
type Voting struct {
	Membership raft.Membership `json:"membership"`
	Authority  string          `json:"authority,omitempty"`
	// Health is the member's before the run touched it.
	Health raft.Health `json:"health,omitempty"`
	Leads  bool        `json:"leads,omitempty"`
	Order  Order       `json:"order,omitempty"`
	Before Tolerance   `json:"before"`
	After  Tolerance   `json:"after"`
	// Corrupt means that a CORRUPT alarm names the member, so that etcd takes no write.
	Corrupt bool `json:"corrupt,omitempty"`
}

// Hosts are the machines that a plan works with.
type Hosts struct {
	// Host is the machine to stop. If it is nil, [Job.HostState] says why.
	Host *hostinfo.Host `json:"host,omitempty"`
	// HostRetired means that the plan had a host, which went with its Machine.
	HostRetired bool `json:"hostRetired,omitempty"`
	// Others holds the cluster's other controllers that could be reached.
	Others []hostinfo.Host `json:"others,omitempty"`
	// Addresses holds those that the cluster or the inventory has for the subject.
	Addresses netname.Names `json:"addresses,omitempty"`
	// Unconfirmed holds the Nodes whose kubelets could not be asked for their server, and may use the subject's.
	Unconfirmed []string `json:"unconfirmedNodes,omitempty"`
}

// NodeWork is what a plan drains and deletes in Kubernetes.
type NodeWork struct {
	Node        *k8s.Node           `json:"node,omitempty"`
	KubeletDead bool                `json:"kubeletDead,omitempty"`
	Drain       *nodedrain.Forecast `json:"drain,omitempty"`
	// Objects will be deleted, each only if it is still this one.
	Objects []k8s.Object `json:"objects,omitempty"`
	// Leases must not be renewed if there is no Host: that would show life behind it.
	Leases []k8s.Companion `json:"leases,omitempty"`
}

// MachineWork is what a plan does to Machines.
type MachineWork struct {
	// Machine owns the host, and is deleted after the leave.
	Machine *k8s.Machine `json:"machine,omitempty"`
	// Releases is all that a plan for Machines with no node does.
	Releases []k8s.Release `json:"releases,omitempty"`
}

// Seal sets the digest. It covers what the plan changes, and not what may drift while a person
// reads it, such as who leads or how many pods there are.
func (p *Plan) Seal() {
	sum := sha256.New()
	fmt.Fprintln(sum, p.Goal, p.Membership.ClusterID, p.Subject.MemberID, p.Order, p.Backup, p.Wipe, p.After.Spare)
	for _, member := range p.Membership.Members {
		fmt.Fprintln(sum, member.ID, member.PeerURLs, member.Learner && !p.Membership.SelfBalancing)
	}
	if p.Host != nil {
		fmt.Fprintln(sum, p.Host.Key, p.Host.MachineID, p.Host.DataDir)
	}
	if p.Corrupt {
		fmt.Fprintln(sum, "its alarm is disarmed")
	}
	if join := p.Join; join != nil {
		fmt.Fprintln(sum, join.Host.Key, join.Host.MachineID, join.Like.Key, join.Version, join.PeerURL, join.Names())
	}
	if p.KubeletDead {
		fmt.Fprintln(sum, "its pods are deleted by force")
	}
	for _, object := range p.Objects {
		fmt.Fprintln(sum, object, object.UID)
	}
	p.Moves.Describe(sum)
	p.Recovery.Describe(sum)
	if p.UpdateInventory {
		fmt.Fprintln(sum, "the inventory drops", p.Entry)
	}
	for _, part := range p.Parts {
		fmt.Fprintln(sum, part.Digest)
	}
	if p.Machine != nil {
		fmt.Fprintln(sum, p.Machine.UID)
	}
	for _, release := range p.Releases {
		fmt.Fprintln(sum, release.UID, release.Holder.UID, release.Finalizer)
	}
	p.Digest = hex.EncodeToString(sum.Sum(nil)[:6])
}
