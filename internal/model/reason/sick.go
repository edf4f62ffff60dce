package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
)

// Setback is something that a host could not do, such as "disable kubelet", and the host's own words for why.
type Setback struct {
	What string `json:"what"`
	Why  string `json:"why,omitempty"`
}

// What a sick host answers to a fenced command. In each, Host is the host's name and address.
type (
	// FenceForgot is a command for a host that has rebooted, or whose fence is damaged. The host takes it again
	// with this Boot, which a run may send only after it has read its claim again.
	FenceForgot struct {
		Host string `json:"host"`
		Boot string `json:"boot"`
	}

	// StopPostponed is a stop that failed, or that could not have been undone. It is made after the leave.
	StopPostponed struct {
		Host string `json:"host"`
		Setback
	}

	// HostCannot is a command that waiting will not help.
	HostCannot struct {
		Host string `json:"host"`
		Setback
		// Undone is what it had left out before that.
		Undone *HostWorkUndone `json:"undone,omitempty"`
	}

	// HostWorkUndone is a host whose processes have ended, and whose service may start at its next boot.
	HostWorkUndone struct {
		Host     string    `json:"host"`
		Service  string    `json:"service"`
		Setbacks []Setback `json:"setbacks"`
		// Rejoins means that the service would join the cluster again as a new member.
		Rejoins bool `json:"rejoins,omitempty"`
		// Again is the request that finishes the work once the host is repaired.
		Again *op.Request `json:"again,omitempty"`
	}
)

// HostIsSick warns that a host is stopped only once nothing can be undone any more, and of what will fail then.
type HostIsSick struct {
	Host   HostLabel        `json:"host"`
	Faults []hostinfo.Fault `json:"faults,omitempty"`
	// Unasked is set if its member takes part in the cluster, and cannot be asked on the host. It says why.
	Unasked string `json:"unasked,omitempty"`
	Worker  bool   `json:"worker,omitempty"`
	// Postponed is false if the member has left already.
	Postponed bool `json:"postponed,omitempty"`
	Wipe      bool `json:"wipe,omitempty"`
}

// Code implements [Facts].
func (FenceForgot) Code() codes.Code { return codes.HostChanged }

// Code implements [Facts].
func (StopPostponed) Code() codes.Code { return codes.Failed }

// Code implements [Facts].
func (HostCannot) Code() codes.Code { return codes.Failed }

// Code implements [Facts].
func (HostWorkUndone) Code() codes.Code { return codes.WorkLeft }

// Section implements [op.Remark].
func (StopPostponed) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (HostWorkUndone) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (HostIsSick) Section() op.Section { return op.Warnings }
