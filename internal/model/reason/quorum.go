package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// MemberCondition is a member with its health.
type MemberCondition struct {
	Member    raft.Member    `json:"member"`
	Condition raft.Condition `json:"condition"`
}

// UnhealthyVoter is a voter that would stay, and has not proved its health.
type UnhealthyVoter struct {
	MemberCondition
	// Removal is the request that removes it. It is set only if the voter is proved dead.
	Removal *op.Request `json:"removal,omitempty"`
	// HostUnchecked means that Removal was made with no knowledge of the host, which may be gone.
	HostUnchecked bool `json:"hostUnchecked,omitempty"`
}

// TargetNotListed means that the member to remove is no longer in the member list.
type TargetNotListed struct {
	Store     string  `json:"store"`
	ClusterID raft.ID `json:"clusterID"`
	MemberID  raft.ID `json:"memberID"`
}

// OnlyVoter means that the member to remove is the last voter.
type OnlyVoter struct {
	Member raft.Member `json:"member"`
}

// OwnVoteNeeded means that the removal cannot commit without its own member, which has not proved its health.
type OwnVoteNeeded struct {
	MemberCondition
	Unreached []string `json:"unreached,omitempty"`
}

// TooFewHealthyVoters means that the other voters may not be a majority.
type TooFewHealthyVoters struct {
	Member    raft.Member      `json:"member"`
	Healthy   int              `json:"healthy"`
	Needed    int              `json:"needed"`
	Unhealthy []UnhealthyVoter `json:"unhealthy"`
	Unreached []string         `json:"unreached,omitempty"`
}

// AnotherVoterUnhealthy means that quorum would survive, but the request does not accept a weaker cluster.
type AnotherVoterUnhealthy struct {
	Member    raft.Member      `json:"member"`
	Unhealthy []UnhealthyVoter `json:"unhealthy"`
	Unreached []string         `json:"unreached,omitempty"`
	Request   op.Request       `json:"request"`
}

// OneVoterWouldRemain means that the request does not accept the single voter that it would leave.
type OneVoterWouldRemain struct {
	Member        raft.Member `json:"member"`
	SelfBalancing bool        `json:"selfBalancing,omitempty"`
	Request       op.Request  `json:"request"`
}

// NoQuorumRead means that no member served a quorum read. ClusterID is zero if none answered at all.
type NoQuorumRead struct {
	Store     string            `json:"store"`
	ClusterID raft.ID           `json:"clusterID,omitempty"`
	Members   []MemberCondition `json:"members,omitempty"`
	AnyAlive  bool              `json:"anyAlive,omitempty"`
	// Remains is nil in the middle of a run, which reads only the members.
	Remains *Remains `json:"remains,omitempty"`
}

// Code implements [Facts].
func (TargetNotListed) Code() codes.Code { return codes.MembershipChanged }

// Code implements [Facts].
func (OnlyVoter) Code() codes.Code { return codes.LastVoter }

// Code implements [Facts].
func (OwnVoteNeeded) Code() codes.Code { return codes.WouldLoseQuorum }

// Code implements [Facts].
func (TooFewHealthyVoters) Code() codes.Code { return codes.WouldLoseQuorum }

// Code implements [Facts].
func (AnotherVoterUnhealthy) Code() codes.Code { return codes.OtherVoterDown }

// Code implements [Facts].
func (OneVoterWouldRemain) Code() codes.Code { return codes.SingleVoterLeft }

// Code implements [Facts].
func (NoQuorumRead) Code() codes.Code { return codes.NoQuorum }
