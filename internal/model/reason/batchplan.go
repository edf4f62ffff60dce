package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/raft"
)

// BatchReadsDiffer means that the membership changed between the looks at two of a batch's hosts.
type BatchReadsDiffer struct {
	Cluster string          `json:"cluster"`
	Before  raft.Membership `json:"before"`
	After   raft.Membership `json:"after"`
}

// BatchNamesHostTwice means that two names in a batch mean the same host.
type BatchNamesHostTwice struct {
	First  claims.Subject `json:"first"`
	Second claims.Subject `json:"second"`
}

// BatchMemberNotPinned means that a pinned batch has a host whose member is not among the pins.
type BatchMemberNotPinned struct {
	Subject claims.Subject `json:"subject"`
}

// BatchHostUnproved means that a pinned batch has a controller with no member's data.
type BatchHostUnproved struct {
	Name string `json:"name"`
}

// BatchPinUnmatched means that a batch pins a member which none of its hosts is, or was.
type BatchPinUnmatched struct {
	MemberID raft.ID `json:"memberID"`
}

// LaterPartRefused means that a part of a batch is refused on the cluster that the earlier parts would leave.
type LaterPartRefused struct {
	Cause *Reason  `json:"cause"`
	After []string `json:"after"`
}

// Code implements [Facts].
func (f LaterPartRefused) Code() codes.Code { return f.Cause.Code }

// Code implements [Facts].
func (BatchReadsDiffer) Code() codes.Code { return codes.MembershipChanged }

// Code implements [Facts].
func (BatchNamesHostTwice) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (BatchMemberNotPinned) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (BatchHostUnproved) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (BatchPinUnmatched) Code() codes.Code { return codes.Ambiguous }
