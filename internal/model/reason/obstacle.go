package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// OtherMemberLeaving means that the distribution has been asked to remove another member.
type OtherMemberLeaving struct {
	Member raft.Member `json:"member"`
	Record k8s.Record  `json:"record"`
	Observations
}

// KubeletOutsideService means that a worker's Node is Ready, and no known service runs its kubelet.
type KubeletOutsideService struct {
	Host HostLabel  `json:"host"`
	Node k8s.Object `json:"node"`
	Observations
}

// MemberOutsideService means that a host's member runs, and the distribution's service does not.
type MemberOutsideService struct {
	Host HostLabel `json:"host"`
	Observations
}

// NodeOnlySharesName means that a worker's entry has the name of a Node, and nothing else ties the two.
type NodeOnlySharesName struct {
	Host    HostLabel  `json:"host"`
	Node    k8s.Node   `json:"node"`
	Request op.Request `json:"request"`
	Observations
}

// NonMemberUnreached means that the host of a worker or a former member is needed, and cannot be asked.
type NonMemberUnreached struct {
	Subject claims.Subject `json:"subject"`
	// Entry is the inventory's host that did not answer, if there is one.
	Entry          *HostSeen      `json:"entry,omitempty"`
	Identification Identification `json:"identification"`
	Request        op.Request     `json:"request"`
}

// WorkerStillReady means that the request calls a worker gone, and its Node is Ready.
type WorkerStillReady struct {
	Node           k8s.Object     `json:"node"`
	Identification Identification `json:"identification"`
}

// NonMemberAnswers means that the request calls the host of a worker or a former member gone, and it answers.
type NonMemberAnswers struct {
	Host           HostLabel      `json:"host"`
	Identification Identification `json:"identification"`
	Request        op.Request     `json:"request"`
}

// NodeWouldNotBeDrained means that a Ready Node is at the host's address, and is not the one that the plan drains.
type NodeWouldNotBeDrained struct {
	Host        HostLabel  `json:"host"`
	Node        k8s.Object `json:"node"`
	KubeletName string     `json:"kubeletName,omitempty"`
	Observations
}

// NoHostToWipe means that the request asks for a wipe, and the inventory has no host for the subject.
type NoHostToWipe struct {
	Subject        claims.Subject `json:"subject"`
	Identification Identification `json:"identification"`
	Request        op.Request     `json:"request"`
}

// WipeUnproved means that the request asks for a wipe, and the host's data is not proved to be the subject's.
type WipeUnproved struct {
	Host           HostLabel      `json:"host"`
	Subject        claims.Subject `json:"subject"`
	Identification Identification `json:"identification"`
	Request        op.Request     `json:"request"`
}

// Code implements [Facts].
func (f NonMemberUnreached) Code() codes.Code {
	if f.Entry == nil {
		return codes.HostUnreachable
	}
	return f.Entry.accessCode()
}

// Code implements [Facts].
func (OtherMemberLeaving) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (KubeletOutsideService) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (MemberOutsideService) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (NodeOnlySharesName) Code() codes.Code { return codes.NoMatch }

// Code implements [Facts].
func (WorkerStillReady) Code() codes.Code { return codes.HostAlive }

// Code implements [Facts].
func (NonMemberAnswers) Code() codes.Code { return codes.HostAlive }

// Code implements [Facts].
func (NodeWouldNotBeDrained) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (NoHostToWipe) Code() codes.Code { return codes.NotInInventory }

// Code implements [Facts].
func (WipeUnproved) Code() codes.Code { return codes.NoIdentity }
