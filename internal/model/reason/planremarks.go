package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Identification is how a request was tied to its subject.
type Identification struct {
	// Pinned is the member ID in the request.
	Pinned raft.ID `json:"pinned,omitempty"`
	// ConfiguredAddress is set if the host has no data, and is configured with the member's peer address.
	ConfiguredAddress string `json:"configuredAddress,omitempty"`
	// PeerAddresses is set if nothing else ties the request to the member.
	PeerAddresses netname.Names `json:"peerAddresses,omitempty"`
	// Worker is set if the subject is a worker, and Absent if its member is gone.
	Worker *k8s.Object `json:"worker,omitempty"`
	Absent *Absence    `json:"absent,omitempty"`
	Observations
}

// Absence is a member list that lacks the subject. MemberID is zero if the subject's is not known.
type Absence struct {
	raft.Identity
	Quorum bool `json:"quorum"`
}

// LearnerStays warns of a learner other than the subject.
type LearnerStays struct {
	Member raft.Member `json:"member"`
}

// UnhealthyMemberStays warns of a voter, other than the subject, that has not proved its health.
type UnhealthyMemberStays struct{ MemberCondition }

// NameHasNewOwner warns that the name of a former member is now a current one's.
type NameHasNewOwner struct {
	Name   string      `json:"name"`
	Member raft.Member `json:"member"`
}

// TakesClaimOver warns that another run holds the claim for the same subject.
type TakesClaimOver struct {
	Hold claims.Hold `json:"hold"`
}

// NoSpareVoterLeft warns that the cluster will survive no failure.
type NoSpareVoterLeft struct{}

// NamedHostUntouched warns that the host which the request names is not proved to be the subject's.
type NamedHostUntouched struct {
	Host    HostLabel      `json:"host"`
	Subject claims.Subject `json:"subject"`
}

// NoHostIsWiped warns that the request asks for a wipe, and the plan has no host.
type NoHostIsWiped struct {
	Subject claims.Subject `json:"subject"`
}

// BackupsLeaveWithHost warns that the host holds backups from earlier removals.
type BackupsLeaveWithHost struct {
	Host    HostLabel `json:"host"`
	Store   string    `json:"store"`
	Backups []string  `json:"backups"`
}

// WipeDeletesSnapshots warns that the distribution's own snapshots are in the data to be wiped.
type WipeDeletesSnapshots struct {
	Host         HostLabel `json:"host"`
	Store        string    `json:"store"`
	Distribution string    `json:"distribution"`
	Folder       string    `json:"folder"`
}

// NoServiceToDisable leaves it to the operator to keep the distribution from starting again.
type NoServiceToDisable struct {
	Host         HostLabel `json:"host"`
	Distribution string    `json:"distribution"`
}

// HostKeepsData leaves the wipe of a stopped host to the operator. Wipe is nil if the inventory lacks the host.
type HostKeepsData struct {
	Host    HostLabel   `json:"host"`
	Folders []string    `json:"folders"`
	Wipe    *op.Request `json:"wipe,omitempty"`
	// Dropped means that the inventory will no longer have the login for that.
	Dropped bool `json:"dropped,omitempty"`
}

// DisksKeepData leaves the wipe of a host that is gone to the operator.
type DisksKeepData struct {
	Name string `json:"name"`
}

// HostStaysInInventory leaves it to the operator to drop the host's entry.
type HostStaysInInventory struct {
	Host HostLabel `json:"host"`
	// Installer is empty for a bare list of hosts.
	Installer string   `json:"installer,omitempty"`
	Fate      HostFate `json:"fate,omitempty"`
	// Updated means that the command line drops it from its own files.
	Updated bool `json:"updated,omitempty"`
}

// Section implements [op.Remark].
func (Identification) Section() op.Section { return op.Evidence }

// Section implements [op.Remark].
func (LearnerStays) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (UnhealthyMemberStays) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NameHasNewOwner) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (TakesClaimOver) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NoSpareVoterLeft) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NamedHostUntouched) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NoHostIsWiped) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (BackupsLeaveWithHost) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (WipeDeletesSnapshots) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NoServiceToDisable) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (HostKeepsData) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (DisksKeepData) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (HostStaysInInventory) Section() op.Section { return op.FollowUps }
