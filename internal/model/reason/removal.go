package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// MembershipDiffers is a membership that is no longer the one which the plan pinned.
type MembershipDiffers struct {
	Subject claims.Subject `json:"subject"`
	Changes []string       `json:"changes,omitempty"`
	Again   op.Request     `json:"again"`
}

// Code returns MembershipChanged.
func (MembershipDiffers) Code() codes.Code { return codes.MembershipChanged }

// NoHealthySurvivor means that no voter but the subject is healthy.
type NoHealthySurvivor struct {
	Subject claims.Subject `json:"subject"`
}

// Code returns NoQuorum.
func (NoHealthySurvivor) Code() codes.Code { return codes.NoQuorum }

// AddressNotTakenOver is a floating address that no survivor took from the subject in time.
type AddressNotTakenOver struct {
	Subject claims.Subject `json:"subject"`
	Address string         `json:"address"`
	Waited  op.Duration    `json:"waited"`
}

// Code returns EndpointIsTarget.
func (AddressNotTakenOver) Code() codes.Code { return codes.EndpointIsTarget }

// AliveOutOfReach is a subject that shows life on a host which the run cannot stop. The sign is a renewed Lease
// or, with none, that its member follows the leader.
type AliveOutOfReach struct {
	Subject claims.Subject `json:"subject"`
	Host    op.HostState   `json:"host"`
	Lease   *k8s.Object    `json:"lease"`
}

// Code returns HostAlive.
func (AliveOutOfReach) Code() codes.Code { return codes.HostAlive }

// UndoGaveUp is the error of the last attempt at an undo.
type UndoGaveUp struct {
	Error string `json:"error"`
}

// Code returns UndoFailed.
func (UndoGaveUp) Code() codes.Code { return codes.UndoFailed }

// MemberIsBack is a member that had left, and is in the membership again.
type MemberIsBack struct {
	Subject claims.Subject `json:"subject"`
}

// Code returns WorkLeft.
func (MemberIsBack) Code() codes.Code { return codes.WorkLeft }

// MemberRejoined is a new member at the address of the one that left.
type MemberRejoined struct {
	Subject claims.Subject `json:"subject"`
	Member  raft.Member    `json:"member"`
}

// Code returns WorkLeft.
func (MemberRejoined) Code() codes.Code { return codes.WorkLeft }

// ObjectRecreated is an object that was created again after the plan pinned it.
type ObjectRecreated struct {
	Object k8s.Object `json:"object"`
}

// Code returns WorkLeft.
func (ObjectRecreated) Code() codes.Code { return codes.WorkLeft }

// ObjectHeld is a deleted object that its finalizers still hold.
type ObjectHeld struct {
	Object k8s.Object `json:"object"`
}

// Code returns WorkLeft.
func (ObjectHeld) Code() codes.Code { return codes.WorkLeft }

// CleanupGaveUp is the error of the last attempt at a cleanup.
type CleanupGaveUp struct {
	Error string `json:"error"`
}

// Code returns WorkLeft.
func (CleanupGaveUp) Code() codes.Code { return codes.WorkLeft }

// Unfinished is what went wrong after the leave, when the removal itself stands. Cause is the first such thing.
type Unfinished struct {
	Subject claims.Subject `json:"subject"`
	Cause   *Reason        `json:"cause"`
	Others  []*Reason      `json:"others,omitempty"`
	Again   op.Request     `json:"again"`
}

// ReleasesRefused is the refusals of several Machines. Cause is the first.
type ReleasesRefused struct {
	Cause  *Reason   `json:"cause"`
	Others []*Reason `json:"others,omitempty"`
}

// ObjectCameLate is an object of the removed host that came after the plan, and was left.
type ObjectCameLate struct {
	Object k8s.Object `json:"object"`
	Again  op.Request `json:"again"`
}

// Section says where the remark is shown.
func (ObjectCameLate) Section() op.Section { return op.FollowUps }

// HostNotRetired is a host that could not be retired or wiped, and whose Machine's instance may be gone.
type HostNotRetired struct {
	Host    string  `json:"host"`
	Wipe    bool    `json:"wipe,omitempty"`
	Failure Failure `json:"failure"`
}

// Section says where the remark is shown.
func (HostNotRetired) Section() op.Section { return op.Warnings }

// Code returns WorkLeft, unless the cause is a mounted volume, which has an exit status of its own.
func (u Unfinished) Code() codes.Code {
	if u.Cause.Code == codes.VolumeMounted {
		return codes.VolumeMounted
	}
	return codes.WorkLeft
}

// Code returns that of the first refusal.
func (r ReleasesRefused) Code() codes.Code { return r.Cause.Code }

// BackupsNotPruned means that the backups which this one displaces may still be there.
type BackupsNotPruned struct {
	Failure Failure `json:"failure"`
}

// Section says where the remark is shown.
func (BackupsNotPruned) Section() op.Section { return op.Warnings }

// BackupNotDropped means that a run which was undone could not delete its own backup.
type BackupNotDropped struct {
	Failure Failure `json:"failure"`
}

// Section says where the remark is shown.
func (BackupNotDropped) Section() op.Section { return op.Warnings }
