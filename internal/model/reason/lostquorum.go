package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Holder is a host that answers, and has a member's data.
type Holder struct {
	Host     HostLabel `json:"host"`
	Key      string    `json:"key"`
	MemberID raft.ID   `json:"memberID"`
	Learner  bool      `json:"learner,omitempty"`
	// Running means that its member runs. Position is zero unless that has answered.
	Running  bool          `json:"running,omitempty"`
	Position raft.Position `json:"position,omitzero"`
}

// Missing is a voter whose data is on no host that answers. MemberID is zero if no member gave its list.
type Missing struct {
	Host     HostLabel `json:"host"`
	MemberID raft.ID   `json:"memberID,omitempty"`
	// Key is its host's, if it has one. Argument is how a command names it and no other.
	Key      string `json:"key,omitempty"`
	Argument string `json:"argument"`
}

// Remains is what is left of a cluster that has no quorum.
type Remains struct {
	// Holders has the voters first, and of those the one that has committed most.
	Holders []Holder  `json:"holders,omitempty"`
	Missing []Missing `json:"missing,omitempty"`
	// Enough means that the holders are a majority of the voters, so that nothing has to be given up.
	Enough  bool             `json:"enough,omitempty"`
	Backups []op.SavedBackup `json:"backups,omitempty"`
}

// QuorumNotLost refuses the recovery of a cluster that commits.
type QuorumNotLost struct {
	Store     string  `json:"store"`
	ClusterID raft.ID `json:"clusterID"`
	// FromBackup means that the request names a backup.
	FromBackup bool `json:"fromBackup,omitempty"`
}

// MajorityRemains refuses a recovery that would give up writes for nothing.
type MajorityRemains struct {
	Store string `json:"store"`
	Remains
}

// LostHostUnknown is a name that fits no controller and no member.
type LostHostUnknown struct {
	Name    string    `json:"name"`
	Missing []Missing `json:"missing,omitempty"`
}

// LostHostAnswers is a host that was called lost, and may still run its member.
type LostHostAnswers struct {
	Host    HostLabel `json:"host"`
	Problem string    `json:"problem,omitempty"`
}

// VotersUnaccounted holds the voters that were neither reached nor called lost.
type VotersUnaccounted struct {
	Unnamed    []Missing `json:"unnamed"`
	FromBackup string    `json:"fromBackup,omitempty"`
	Remains
}

// NoVoterRemains means that no host that answers has a voter's data.
type NoVoterRemains struct {
	Store string `json:"store"`
	Remains
}

// RecoverByHand is the procedure that makes the first holder a cluster of its own.
type RecoverByHand struct {
	Store string `json:"store"`
	Remains
	Procedure []hostinfo.Instruction `json:"procedure"`
	// Rejoins means that the procedure itself brings the other holders back.
	Rejoins bool `json:"rejoins,omitempty"`
	// FromBackup means that the request names a backup, which the procedure does not use.
	FromBackup bool `json:"fromBackup,omitempty"`
}

// Code implements [Facts].
func (QuorumNotLost) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (MajorityRemains) Code() codes.Code { return codes.NoQuorum }

// Code implements [Facts].
func (LostHostUnknown) Code() codes.Code { return codes.UnknownHost }

// Code implements [Facts].
func (LostHostAnswers) Code() codes.Code { return codes.HostAlive }

// Code implements [Facts].
func (VotersUnaccounted) Code() codes.Code { return codes.HostUnreachable }

// Code implements [Facts].
func (NoVoterRemains) Code() codes.Code { return codes.NoQuorum }

// Code implements [Facts].
func (RecoverByHand) Code() codes.Code { return codes.Unsupported }
