package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// In the problems of this file, Offline means that the doctor had no inventory, which every repair needs.

// ProblemWithEffects is a problem with the others that follow from it.
type ProblemWithEffects struct {
	Cause   Problem   `json:"cause"`
	Effects []Problem `json:"effects"`
}

// ClusterLabel names a cluster, as far as that is known.
type ClusterLabel struct {
	Cluster   string  `json:"cluster,omitempty"`
	ClusterID raft.ID `json:"clusterID,omitempty"`
}

// ClusterRefusesAll is a state of the whole cluster for which any removal is refused.
type ClusterRefusesAll struct {
	ClusterLabel
	As    op.FindingKind `json:"-"`
	Cause *Reason        `json:"cause"`
}

// ObjectsNotChecked means that the Kubernetes API could not be read.
type ObjectsNotChecked struct {
	ClusterLabel
	Problem string `json:"problem"`
}

// ClaimBlocksRemovals means that a run holds the claim.
type ClaimBlocksRemovals struct {
	Hold    claims.Hold `json:"hold"`
	Finish  op.Request  `json:"finish"`
	Offline bool        `json:"offline,omitempty"`
}

// ClaimOutlivesMember means that the claim is held for a member that has left.
type ClaimOutlivesMember struct {
	Hold   claims.Hold `json:"hold"`
	Finish op.Request  `json:"finish"`
}

// MemberNeverStarted is a member that was added, has no name yet, and is dead.
type MemberNeverStarted struct {
	Member  raft.Member `json:"member"`
	Removal op.Request  `json:"removal"`
	Observations
}

// MemberStillStarting is a member that has no name yet, and may be alive.
type MemberStillStarting struct {
	Member raft.Member `json:"member"`
	Observations
}

// DeadMemberListed is a member that is proved dead.
type DeadMemberListed struct {
	Member  raft.Member `json:"member"`
	Removal op.Request  `json:"removal"`
	Observations
}

// MemberHealthUnknown is a member that is proved neither healthy nor dead.
type MemberHealthUnknown struct {
	Member raft.Member `json:"member"`
	Observations
}

// MemberHasConflicts means that the sources contradict each other on the one row.
type MemberHasConflicts struct {
	Offline bool `json:"offline,omitempty"`
	Observations
}

// RecordOutOfDate means that the record of the one row is missing or wrong, as its verdict says.
type RecordOutOfDate struct{ Observations }

// RecordAsksToLeave is a record that asks the distribution to remove its member, which is nil if it is not known.
type RecordAsksToLeave struct {
	Record k8s.Record   `json:"record"`
	Member *raft.Member `json:"member,omitempty"`
}

// ObjectsOfNoMember are the objects that a former member has left behind.
type ObjectsOfNoMember struct {
	Name    string       `json:"name"`
	Store   string       `json:"store"`
	Objects []k8s.Object `json:"objects"`
	CleanUp op.Request   `json:"cleanUp"`
	// EntryReused means that the inventory's entry of that name now leads to a member.
	EntryReused bool `json:"entryReused,omitempty"`
	// MayBelongTo holds the members whose objects they may yet be.
	MayBelongTo []raft.Member `json:"mayBelongTo,omitempty"`
}

// RecordSaysLeft is a record whose member has left by its own account. There is no member list to confirm it.
type RecordSaysLeft struct {
	Record  k8s.Object `json:"record"`
	Offline bool       `json:"offline,omitempty"`
}

// RecordWithoutStatus is a record with neither a member ID nor an address.
type RecordWithoutStatus struct {
	Record  k8s.Object `json:"record"`
	Offline bool       `json:"offline,omitempty"`
}

// RecordsCollide means that two records have the same member ID, or else the same address.
type RecordsCollide struct {
	Records  [2]k8s.Object `json:"records"`
	MemberID raft.ID       `json:"memberID,omitempty"`
	Address  string        `json:"address,omitempty"`
	Offline  bool          `json:"offline,omitempty"`
}

// ControllerNodeNotReady is a control-plane Node that is not Ready.
type ControllerNodeNotReady struct {
	Node    k8s.Node `json:"node"`
	Offline bool     `json:"offline,omitempty"`
}

// ControllerLeaseExpired is a controller's Lease that has not been renewed in time.
type ControllerLeaseExpired struct {
	Lease   k8s.Companion `json:"lease"`
	Age     op.Duration   `json:"age"`
	Offline bool          `json:"offline,omitempty"`
}

// HostStoppedByRemoval is a host that a run has stopped, and whose member has not left.
type HostStoppedByRemoval struct {
	Host     HostLabel `json:"host"`
	MemberID raft.ID   `json:"memberID"`
	// Quorum means that the removal could be finished.
	Quorum bool `json:"quorum"`
	Observations
}

// ListedHostUnreached is a host of the inventory that did not answer.
type ListedHostUnreached struct {
	Host HostSeen `json:"host"`
}

// ListedHostForeign is a host of the inventory that is part of another cluster.
type ListedHostForeign struct {
	Host HostLabel `json:"host"`
	Why  string    `json:"why"` // as in [observed.Etcd.Foreign]
	Observations
}

// ServiceOutlivesMember is a host whose member has left, and whose service runs or would start.
type ServiceOutlivesMember struct {
	Host     HostLabel `json:"host"`
	MemberID raft.ID   `json:"memberID"`
	Service  string    `json:"service"`
	Observations
}

// RemovedHostListed is a host that was removed and not wiped, and is still in the inventory.
type RemovedHostListed struct {
	Host     HostLabel `json:"host"`
	MemberID raft.ID   `json:"memberID,omitempty"`
	Folders  []string  `json:"folders"`
	Observations
}

// NodeNameUnintended is a host whose Node has a name that nobody chose. Cause and Cure are the distribution's.
type NodeNameUnintended struct {
	Host     HostLabel `json:"host"`
	NodeName string    `json:"nodeName"`
	Cause    string    `json:"cause"`
	Cure     string    `json:"cure"`
	Observations
}

// Kind implements [Problem].
func (p ProblemWithEffects) Kind() op.FindingKind { return p.Cause.Kind() }

// Kind implements [Problem].
func (p ClusterRefusesAll) Kind() op.FindingKind { return p.As }

// Kind implements [Problem].
func (ObjectsNotChecked) Kind() op.FindingKind { return op.FindingAPIUnavailable }

// Kind implements [Problem].
func (ClaimBlocksRemovals) Kind() op.FindingKind { return op.FindingHeldClaim }

// Kind implements [Problem].
func (ClaimOutlivesMember) Kind() op.FindingKind { return op.FindingSpentClaim }

// Kind implements [Problem].
func (MemberNeverStarted) Kind() op.FindingKind { return op.FindingUnstartedMember }

// Kind implements [Problem].
func (MemberStillStarting) Kind() op.FindingKind { return op.FindingUnstartedMember }

// Kind implements [Problem].
func (DeadMemberListed) Kind() op.FindingKind { return op.FindingGhostMember }

// Kind implements [Problem].
func (MemberNotInInventory) Kind() op.FindingKind { return op.FindingNotInInventory }

// Kind implements [Problem].
func (MemberHealthUnknown) Kind() op.FindingKind { return op.FindingUnknownHealth }

// Kind implements [Problem].
func (MemberHasConflicts) Kind() op.FindingKind { return op.FindingDisagreement }

// Kind implements [Problem].
func (RecordOutOfDate) Kind() op.FindingKind { return op.FindingDisagreement }

// Kind implements [Problem].
func (RecordAsksToLeave) Kind() op.FindingKind { return op.FindingDisagreement }

// Kind implements [Problem].
func (ObjectsOfNoMember) Kind() op.FindingKind { return op.FindingLeftover }

// Kind implements [Problem].
func (RecordSaysLeft) Kind() op.FindingKind { return op.FindingLeftover }

// Kind implements [Problem].
func (RecordWithoutStatus) Kind() op.FindingKind { return op.FindingDisagreement }

// Kind implements [Problem].
func (RecordsCollide) Kind() op.FindingKind { return op.FindingDisagreement }

// Kind implements [Problem].
func (ControllerNodeNotReady) Kind() op.FindingKind { return op.FindingNodeNotReady }

// Kind implements [Problem].
func (ControllerLeaseExpired) Kind() op.FindingKind { return op.FindingStaleLease }

// Kind implements [Problem].
func (HostStoppedByRemoval) Kind() op.FindingKind { return op.FindingStoppedHost }

// Kind implements [Problem].
func (ListedHostUnreached) Kind() op.FindingKind { return op.FindingUnreachableHost }

// Kind implements [Problem].
func (ListedHostForeign) Kind() op.FindingKind { return op.FindingForeignHost }

// Kind implements [Problem].
func (ServiceOutlivesMember) Kind() op.FindingKind { return op.FindingLeftover }

// Kind implements [Problem].
func (RemovedHostListed) Kind() op.FindingKind { return op.FindingRemovedHost }

// Kind implements [Problem].
func (NodeNameUnintended) Kind() op.FindingKind { return op.FindingMisnamedNode }
