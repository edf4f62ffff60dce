package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// RequestFault is a rule that a request breaks.
type RequestFault string

// The rules of a request.
const (
	FaultNoCluster       RequestFault = "NoCluster"
	FaultNoTarget        RequestFault = "NoTarget"
	FaultOddName         RequestFault = "OddName" // too long, or with a control character
	FaultNegativeTimeout RequestFault = "NegativeTimeout"

	FaultPinsWithoutHosts RequestFault = "PinsWithoutHosts"
	FaultBadPins          RequestFault = "BadPins" // more than there are hosts, or a blank one
	FaultHostAndHosts     RequestFault = "HostAndHosts"
	FaultTooManyHosts     RequestFault = "TooManyHosts"
	FaultBlankHost        RequestFault = "BlankHost"
	FaultRepeatedHost     RequestFault = "RepeatedHost"

	FaultReleaseOfHost   RequestFault = "ReleaseOfHost"
	FaultHostAndMachines RequestFault = "HostAndMachines"
	FaultTooManyMachines RequestFault = "TooManyMachines"
	FaultMachinesAndSet  RequestFault = "MachinesAndSet"
	FaultBadMachineName  RequestFault = "BadMachineName"
	FaultHostOption      RequestFault = "HostOption" // it means nothing for a Machine
)

// InvalidRequest is a request that cannot mean anything.
type InvalidRequest struct {
	Fault RequestFault `json:"fault"`
	// Value is the name or the field at fault.
	Value string `json:"value,omitempty"`
	Limit int    `json:"limit,omitempty"`
	Count int    `json:"count,omitempty"`
}

// Code implements [Facts].
func (InvalidRequest) Code() codes.Code { return codes.BadRequest }

// UnreadableInput is a workflow's input that does not decode.
type UnreadableInput struct {
	Error string `json:"error"`
}

// Code implements [Facts].
func (UnreadableInput) Code() codes.Code { return codes.BadRequest }

// SurplusInput is a workflow that was given more than one input.
type SurplusInput struct{}

// Code implements [Facts].
func (SurplusInput) Code() codes.Code { return codes.BadRequest }

// WrongWorkflowType is a request that was started as the workflow for another kind of target.
type WrongWorkflowType struct {
	Wanted string `json:"wanted"`
	// The rest are the workflow types for each kind.
	OneHost      string `json:"oneHost"`
	SeveralHosts string `json:"severalHosts"`
	Machines     string `json:"machines"`
	Join         string `json:"join"`
	Replace      string `json:"replace"`
	Recover      string `json:"recover"`
}

// Code implements [Facts].
func (WrongWorkflowType) Code() codes.Code { return codes.BadRequest }

// UnpinnedRecurrence is a request that Temporal may start again, when its names may mean other hosts.
type UnpinnedRecurrence struct {
	Request op.Request    `json:"request"`
	How     op.Recurrence `json:"how"`
	// Caller is the workflow that recurs, if that is not the removal itself.
	Caller string `json:"caller,omitempty"`
}

// Code implements [Facts].
func (UnpinnedRecurrence) Code() codes.Code { return codes.BadRequest }
