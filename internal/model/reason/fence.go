package reason

import "github.com/unseat/unseat/internal/model/codes"

// Why a host refused a fenced command. In each, Host is the host's name and address.
type (
	// LateCommand is a command of a run that was undone, or that a later epoch has overtaken.
	LateCommand struct {
		Host   string `json:"host"`
		Action string `json:"action"`
		Epoch  int64  `json:"epoch"`
		Undone bool   `json:"undone,omitempty"`
	}

	// MountsInData is a wipe that would delete what is in mounted volumes.
	MountsInData struct {
		Host   string   `json:"host"`
		Mounts []string `json:"mounts"`
	}

	// OtherMachineAnswered is a command that reached another machine than the pinned one.
	OtherMachineAnswered struct {
		Host string `json:"host"`
		// Hostname is that of the machine that answered.
		Hostname string `json:"hostname"`
	}

	// ServiceRunsAgain is a wipe of a host whose service has started since the stop.
	ServiceRunsAgain struct {
		Host string `json:"host"`
	}

	// NewerFenceFormat is a fence file that this version cannot read.
	NewerFenceFormat struct {
		Host string `json:"host"`
	}

	// PinnedDataChanged is a host whose CA or member is not the one in the plan.
	PinnedDataChanged struct {
		Host string `json:"host"`
	}
)

// Code implements [Facts].
func (LateCommand) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (MountsInData) Code() codes.Code { return codes.VolumeMounted }

// Code implements [Facts].
func (OtherMachineAnswered) Code() codes.Code { return codes.HostChanged }

// Code implements [Facts].
func (ServiceRunsAgain) Code() codes.Code { return codes.HostChanged }

// Code implements [Facts].
func (NewerFenceFormat) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (PinnedDataChanged) Code() codes.Code { return codes.HostChanged }
