package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// NameUnknown means that no source has the name.
type NameUnknown struct {
	Name  string        `json:"name"`
	Known netname.Names `json:"known"`
	Observations
}

// MemberIDUnknown means that no source has the member ID, present or former.
type MemberIDUnknown struct {
	MemberID raft.ID `json:"memberID"`
	Observations
}

// NoMemberMatches means that nothing ties a host, or else a name, to a member, and it may yet be one of the rows.
type NoMemberMatches struct {
	Name string     `json:"name,omitempty"`
	Host *HostLabel `json:"host,omitempty"`
	// Choices offers only dead members.
	Choices []Choice `json:"choices,omitempty"`
	Observations
}

// UnreachedHostMayBeMember is [NoMemberMatches] for a host that did not answer.
type UnreachedHostMayBeMember struct {
	Host    HostSeen `json:"host"`
	Choices []Choice `json:"choices,omitempty"`
	Observations
}

// MoveUnconfirmed means that a host has a member's data at another address, and the leader cannot be asked.
type MoveUnconfirmed struct {
	Host   HostLabel   `json:"host"`
	Member raft.Member `json:"member"`
	Observations
}

// HostOfOtherCluster means that the host's data is that of another cluster.
type HostOfOtherCluster struct {
	Host    HostLabel `json:"host"`
	Why     string    `json:"why"` // as in [observed.Etcd.Foreign]
	Choices []Choice  `json:"choices,omitempty"`
	Observations
}

// MovedWithoutData means that a host has a member's name, and neither its address nor its data.
type MovedWithoutData struct {
	Hostname string      `json:"hostname"`
	Address  string      `json:"address"`
	Member   raft.Member `json:"member"`
	Choices  []Choice    `json:"choices,omitempty"`
	Observations
}

// IdentityUnproved means that a host resembles a member, and has no data to prove that it is that one.
type IdentityUnproved struct {
	Host    HostLabel   `json:"host"`
	Member  raft.Member `json:"member"`
	Choices []Choice    `json:"choices,omitempty"`
	Observations
}

// MemberHostUnreached means that the host which the request gives for a member cannot be asked.
type MemberHostUnreached struct {
	Member raft.Member `json:"member"`
	Alive  bool        `json:"alive,omitempty"`
	// Entry is the inventory's host that did not answer, if there is one.
	Entry *HostSeen `json:"entry,omitempty"`
	// Elsewhere is another host at which the member answers.
	Elsewhere *HostSeen `json:"elsewhere,omitempty"`
	// OnlyByName means that the request calls the host gone, and only a name ties that host to the member.
	OnlyByName bool     `json:"onlyByName,omitempty"`
	Choices    []Choice `json:"choices,omitempty"`
	Observations
}

// MemberAlive means that a member runs on a host that cannot be stopped.
type MemberAlive struct {
	Member raft.Member `json:"member"`
	Observations
}

// MemberHostAnswers means that the request calls a member's host gone, and it answers.
type MemberHostAnswers struct {
	Host    HostLabel   `json:"host"`
	Member  raft.Member `json:"member"`
	Request op.Request  `json:"request"`
	Observations
}

// OnlyFloatingAddress means that the only way to a member's host is an address that would move when it stops.
type OnlyFloatingAddress struct {
	Host   HostLabel   `json:"host"`
	Member raft.Member `json:"member"`
	Observations
}

// MemberNotInInventory means that the inventory has no entry for a member.
type MemberNotInInventory struct {
	Member raft.Member `json:"member"`
	// Reached means that its host answered all the same, to the login of another.
	Reached   bool            `json:"reached,omitempty"`
	Tried     []BorrowedLogin `json:"tried,omitempty"`
	Installer string          `json:"installer,omitempty"`
	Observations
}

// BorrowedLogin is a failed attempt to reach a host with the login of another, which From is the key of.
type BorrowedLogin struct {
	From    string `json:"from"`
	Problem string `json:"problem"`
}

// VoterAccessDenied means that a voter which would stay cannot prove its health, for want of access to its host.
type VoterAccessDenied struct {
	Host   HostSeen    `json:"host"`
	Member raft.Member `json:"member"`
}

// Code implements [Facts].
func (f UnreachedHostMayBeMember) Code() codes.Code { return f.Host.accessCode() }

// Code implements [Facts].
func (f MemberHostUnreached) Code() codes.Code {
	if f.Entry == nil || f.OnlyByName {
		return codes.HostUnreachable
	}
	return f.Entry.accessCode()
}

// Code implements [Facts].
func (NameUnknown) Code() codes.Code { return codes.UnknownHost }

// Code implements [Facts].
func (MemberIDUnknown) Code() codes.Code { return codes.NoMatch }

// Code implements [Facts].
func (NoMemberMatches) Code() codes.Code { return codes.NoMatch }

// Code implements [Facts].
func (MoveUnconfirmed) Code() codes.Code { return codes.AddressChanged }

// Code implements [Facts].
func (HostOfOtherCluster) Code() codes.Code { return codes.ForeignCluster }

// Code implements [Facts].
func (MovedWithoutData) Code() codes.Code { return codes.AddressChanged }

// Code implements [Facts].
func (IdentityUnproved) Code() codes.Code { return codes.NoIdentity }

// Code implements [Facts].
func (MemberAlive) Code() codes.Code { return codes.HostAlive }

// Code implements [Facts].
func (MemberHostAnswers) Code() codes.Code { return codes.HostAlive }

// Code implements [Facts].
func (OnlyFloatingAddress) Code() codes.Code { return codes.HostUnreachable }

// Code implements [Facts].
func (MemberNotInInventory) Code() codes.Code { return codes.NotInInventory }

// Code implements [Facts].
func (VoterAccessDenied) Code() codes.Code { return codes.AccessDenied }
