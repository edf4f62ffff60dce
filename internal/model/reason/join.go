package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// InvalidJoin means that a request's fields for a newcomer cannot mean anything.
type InvalidJoin struct {
	Fault JoinFault `json:"fault"`
	Value string    `json:"value,omitempty"`
}

// JoinFault is what is wrong with such a request.
type JoinFault string

// The faults of a request to join or to replace.
const (
	FaultStrayOld      JoinFault = "StrayOld"
	FaultNoNewcomer    JoinFault = "NoNewcomer"
	FaultBadNewcomer   JoinFault = "BadNewcomer"
	FaultJoinOfSeveral JoinFault = "JoinOfSeveral"
	FaultRemovalOption JoinFault = "RemovalOption"
)

// NewcomerNotListed means that a worker was asked to join a host which its inventory lacks.
type NewcomerNotListed struct {
	Name string `json:"name"`
}

// NewcomerAmbiguous means that several machines go by the newcomer's name.
type NewcomerAmbiguous struct {
	Name  string   `json:"name"`
	Hosts []string `json:"hosts"`
}

// NewcomerUnreached means that the newcomer did not answer, or turned us away.
type NewcomerUnreached struct {
	Name    string `json:"name"`
	Problem string `json:"problem"`
	Denied  bool   `json:"denied,omitempty"`
}

// NewcomerNotBlank means that the newcomer has an installation which is not ours to wipe.
type NewcomerNotBlank struct {
	Host string `json:"host"`
	// Has is a distribution's name, or a path.
	Has string `json:"has"`
	// Removal is set if the host is a worker of this cluster.
	Removal *op.Request `json:"removal,omitempty"`
}

// NewcomerHasOldData means that the newcomer still has what it had as a member of this cluster.
type NewcomerHasOldData struct {
	Host    string     `json:"host"`
	Folders []string   `json:"folders"`
	Again   op.Request `json:"again"`
}

// NewcomerIsMember means that a member has the newcomer's data or address. With Old, that member is a healthy voter
// which the request would have taken for Old's successor.
type NewcomerIsMember struct {
	Host string `json:"host"`
	MemberCondition
	Old *claims.Subject `json:"old,omitempty"`
	// Instead is the request that does what was most likely meant.
	Instead op.Request `json:"instead"`
}

// NewcomerUnfit means that the newcomer cannot become a controller as it is.
type NewcomerUnfit struct {
	Host    string   `json:"host"`
	Like    string   `json:"like"`
	Misfits []Misfit `json:"misfits"`
}

// Misfit is one thing that is wrong with a newcomer. Its kind says what Has and Wants hold.
type Misfit struct {
	Kind    MisfitKind      `json:"kind"`
	Has     string          `json:"has,omitempty"`
	Wants   string          `json:"wants,omitempty"`
	Blocked joining.Blocked `json:"blocked,omitzero"`
}

// MisfitKind is the kind of a misfit.
type MisfitKind string

// The kinds of misfit.
const (
	OtherArchitecture MisfitKind = "OtherArchitecture" // its own, and the controller's
	OtherVersion      MisfitKind = "OtherVersion"      // its own if any, and the controller's
	SkewedClock       MisfitKind = "SkewedClock"       // how far it is ahead
	NameTaken         MisfitKind = "NameTaken"         // the name, and what has it
	NameLeftOver      MisfitKind = "NameLeftOver"      // the name, and the object of a former member that has it
	NoPeerAddress     MisfitKind = "NoPeerAddress"     // the address that the inventory gives, if any
	ListedAsWorker    MisfitKind = "ListedAsWorker"    // neither
	NoRoute           MisfitKind = "NoRoute"           // neither; see Blocked
	NotKeeperPeer     MisfitKind = "NotKeeperPeer"     // its address, and keepalived's peers
)

// JoinNeedsHealthyMembers means that the store would not take a new member, or should not be given one.
type JoinNeedsHealthyMembers struct {
	Subject claims.Subject    `json:"subject"`
	Members []MemberCondition `json:"members"`
	// New is the newcomer as the request names it.
	New string `json:"new"`
}

// LoneVoterReplaced means that the request would replace a cluster's only controller.
type LoneVoterReplaced struct {
	Request op.Request `json:"request"`
}

// WorkerReplaced means that the request would replace a host that has no member.
type WorkerReplaced struct {
	Subject claims.Subject `json:"subject"`
	Request op.Request     `json:"request"`
}

// JoinTimedOut means that the newcomer did not get there in time.
type JoinTimedOut struct {
	Subject claims.Subject `json:"subject"`
	Waited  op.Duration    `json:"waited"`
	Wait    joining.Wait   `json:"wait"`
	// Service is the one whose log says why. It is empty if someone else joins the host.
	Service string `json:"service,omitempty"`
}

// JoinBrokeDown means that the distribution has given up on the newcomer. With no Failure, its service keeps ending.
type JoinBrokeDown struct {
	Subject claims.Subject `json:"subject"`
	Failure string         `json:"failure,omitempty"`
	Service string         `json:"service"`
}

// LateJoinCommand means that the host has seen this join undone, or a later one.
type LateJoinCommand struct {
	Host string `json:"host"`
}

// JoinNotUndone means that a join stopped, and that its undo failed.
type JoinNotUndone struct {
	Subject claims.Subject `json:"subject"`
	Stopped *op.Refusal    `json:"stopped"`
	Undo    *op.Refusal    `json:"undo"`
}

// JoinUnfinished means that the newcomer votes and stays, and that the last step failed.
type JoinUnfinished struct {
	Subject claims.Subject `json:"subject"`
	Failed  *op.Refusal    `json:"failed"`
	Again   op.Request     `json:"again"`
}

// SuccessorNotJoined means that a replacement has removed the old controller, and not joined the new one.
type SuccessorNotJoined struct {
	Old    claims.Subject `json:"old"`
	Failed *op.Refusal    `json:"failed"`
	Again  op.Request     `json:"again"`
}

// Code implements [Facts].
func (InvalidJoin) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (NewcomerNotListed) Code() codes.Code { return codes.NotInInventory }

// Code implements [Facts].
func (NewcomerAmbiguous) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (f NewcomerUnreached) Code() codes.Code {
	if f.Denied {
		return codes.AccessDenied
	}
	return codes.HostUnreachable
}

// Code implements [Facts].
func (NewcomerNotBlank) Code() codes.Code { return codes.NotBlank }

// Code implements [Facts].
func (NewcomerHasOldData) Code() codes.Code { return codes.ConsentNeeded }

// Code implements [Facts].
func (NewcomerIsMember) Code() codes.Code { return codes.NotBlank }

// Code implements [Facts].
func (NewcomerUnfit) Code() codes.Code { return codes.HostUnfit }

// Code implements [Facts].
func (JoinNeedsHealthyMembers) Code() codes.Code { return codes.OtherVoterDown }

// Code implements [Facts].
func (LoneVoterReplaced) Code() codes.Code { return codes.LastVoter }

// Code implements [Facts].
func (WorkerReplaced) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (JoinTimedOut) Code() codes.Code { return codes.Failed }

// Code implements [Facts].
func (JoinBrokeDown) Code() codes.Code { return codes.Failed }

// Code implements [Facts].
func (LateJoinCommand) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (JoinNotUndone) Code() codes.Code { return codes.UndoFailed }

// Code implements [Facts].
func (JoinUnfinished) Code() codes.Code { return codes.WorkLeft }

// Code implements [Facts].
func (SuccessorNotJoined) Code() codes.Code { return codes.WorkLeft }

// NewcomerFits says what was checked of a newcomer.
type NewcomerFits struct {
	Host, Like, Architecture string
	// Blank is false for a host that is wiped first, and for one whose join has begun.
	Blank bool
}

// NewcomerVotes says that the newcomer is a healthy member already.
type NewcomerVotes struct {
	Host   string
	Member raft.Member
}

// NewcomerLacksKeepalived warns that the newcomer will not take over a floating address.
type NewcomerLacksKeepalived struct {
	Host, Like string
	Addresses  netname.Names
}

// NewcomerNotInInventory is the follow-up for a host that was named by its address alone.
type NewcomerNotInInventory struct{ Host string }

// JoinLeftToOthers is the note of an undo that has found a member which someone else was joining.
type JoinLeftToOthers struct{ Member raft.Member }

// Section implements [op.Remark].
func (NewcomerFits) Section() op.Section { return op.Evidence }

// Section implements [op.Remark].
func (NewcomerVotes) Section() op.Section { return op.Evidence }

// Section implements [op.Remark].
func (NewcomerLacksKeepalived) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (NewcomerNotInInventory) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (JoinLeftToOthers) Section() op.Section { return op.FollowUps }

// JoinState is where a join that ended short has left the cluster.
type JoinState int

// The states of a join.
const (
	StateJoinUnderWay JoinState = iota
	StateJoinUndone
	StateJoinNotAwaited
	StateJoinNotUndone
	StateJoinTakenOver
	StateJoinUnfinished
	StateJoinStays
	StateOldRemoved
)

// Side says whether the newcomer has joined for good.
func (s JoinState) Side() op.Side {
	switch s {
	case StateJoinTakenOver:
		return op.Unknown
	case StateJoinUnfinished, StateJoinStays:
		return op.After
	}
	return op.Before
}
