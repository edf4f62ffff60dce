package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/op"
)

// BadRepointAddress is a request to repoint to something that is no address.
type BadRepointAddress struct {
	Value string `json:"value"`
}

// Code implements [Facts].
func (BadRepointAddress) Code() codes.Code { return codes.BadRequest }

// AddressFault is why dependants cannot go to an address.
type AddressFault string

// The faults of an address.
const (
	AddressIsLocal     AddressFault = "Local"       // it leads each host to itself, or is that of a Service
	AddressLeaves      AddressFault = "Leaves"      // it leads to a host that is being removed
	AddressUncertified AddressFault = "Uncertified" // the certificates of the Details are not valid for it
	AddressUnreached   AddressFault = "Unreached"   // the Details are the errors of the hosts that dialled it
	AddressNeedsPort   AddressFault = "NeedsPort"   // the settings in the Details have no place for its port
)

// UnfitAddress is an address that was tried.
type UnfitAddress struct {
	Address depend.Endpoint `json:"address"`
	Fault   AddressFault    `json:"fault"`
	Details []string        `json:"details,omitempty"`
}

// NowhereToRepoint is dependants for which no address will do.
type NowhereToRepoint struct {
	Subject claims.Subject `json:"subject"`
	Tried   []UnfitAddress `json:"tried"`
	Again   op.Request     `json:"again"`
}

// Code implements [Facts].
func (NowhereToRepoint) Code() codes.Code { return codes.EndpointIsTarget }

// MoveFailed is one dependant that could not be moved, or did not work afterwards.
type MoveFailed struct {
	Dependant string          `json:"dependant"`
	To        depend.Endpoint `json:"to"`
	Error     string          `json:"error"`
	// Changed means that it had been changed. PutBackError then says why it was not put back, if it was not.
	Changed      bool   `json:"changed,omitempty"`
	PutBackError string `json:"putBackError,omitempty"`
}

// Section implements [op.Remark].
func (MoveFailed) Section() op.Section { return op.Warnings }

// RepointFailed is a target that must stay, since not all that depends on it has moved.
type RepointFailed struct {
	Subject  claims.Subject `json:"subject"`
	Failures []MoveFailed   `json:"failures"`
	Again    op.Request     `json:"again"`
}

// Code implements [Facts].
func (RepointFailed) Code() codes.Code { return codes.EndpointIsTarget }

// ChangeAtSource is objects that a run edits, and that Helm or an operator may write again.
type ChangeAtSource struct {
	Objects []string        `json:"objects"`
	To      depend.Endpoint `json:"to"`
}

// Section implements [op.Remark].
func (ChangeAtSource) Section() op.Section { return op.FollowUps }

// RepointedToController is dependants that move to one controller, and not to a balancer.
type RepointedToController struct {
	To depend.Endpoint `json:"to"`
}

// Section implements [op.Remark].
func (RepointedToController) Section() op.Section { return op.Warnings }
