package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/raft"
)

// NameOfManyHosts means that the name leads to several machines.
type NameOfManyHosts struct {
	Name string `json:"name"`
	// AnyMember means that a current member has the name, or one of the hosts.
	AnyMember bool         `json:"anyMember,omitempty"`
	Choices   []Choice     `json:"choices,omitempty"`
	Former    []FormerHost `json:"former,omitempty"`
	Observations
}

// NameOfManyRows means that the name fits each of the rows, and the host of a former member if that is set.
type NameOfManyRows struct {
	Name    string      `json:"name"`
	Choices []Choice    `json:"choices,omitempty"`
	Former  *FormerHost `json:"former,omitempty"`
	Observations
}

// NameContradictsID means that the request's name and its member ID do not go together.
type NameContradictsID struct {
	Name     string  `json:"name"`
	MemberID raft.ID `json:"memberID"`
	// Named holds the members that the name means. Pinned is nil if the member with the ID has left.
	Named  []raft.Member `json:"named,omitempty"`
	Pinned *raft.Member  `json:"pinned,omitempty"`
	Observations
}

// NodeOfEarlierName means that the name is that of an old Node, whose deletion would remove a current member.
type NodeOfEarlierName struct {
	Node  k8s.Object `json:"node"`
	Owner Occupant   `json:"owner"`
	Observations
}

// AddressOnlyInObject means that only an object, and not the machine itself, has the address.
type AddressOnlyInObject struct {
	Address string   `json:"address"`
	Owner   Occupant `json:"owner"`
	Observations
}

// AddressReused means that another machine answers at the inventory's address for the name.
type AddressReused struct {
	Name    string   `json:"name"`
	Address string   `json:"address"`
	Owner   Occupant `json:"owner"`
	Choices []Choice `json:"choices,omitempty"`
	Observations
}

// EntriesOfOneMachine means that two entries of the inventory lead to one machine.
type EntriesOfOneMachine struct {
	Keys     [2]string `json:"keys"`
	Hostname string    `json:"hostname"`
	Observations
}

// DataOnTwoHosts means that the host has a member's data, and is not the only one.
type DataOnTwoHosts struct {
	Host   HostLabel   `json:"host"`
	Member raft.Member `json:"member"`
	Observations
}

// ResemblesOtherMember means that a host has no data, and the name or address of a member that is not its own.
type ResemblesOtherMember struct {
	Host    HostLabel   `json:"host"`
	Member  raft.Member `json:"member"`
	Choices []Choice    `json:"choices,omitempty"`
	Observations
}

// SourcesDisagree means that a look-up found the first of the rows, and the sources contradict each other on it.
type SourcesDisagree struct {
	Subject claims.Subject `json:"subject"`
	// Offline means that no host was asked.
	Offline bool `json:"offline,omitempty"`
	Observations
}

// Code implements [Facts].
func (NameOfManyHosts) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (NameOfManyRows) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (NameContradictsID) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (NodeOfEarlierName) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (AddressOnlyInObject) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (AddressReused) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (EntriesOfOneMachine) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (DataOnTwoHosts) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (ResemblesOtherMember) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (SourcesDisagree) Code() codes.Code { return codes.Ambiguous }
