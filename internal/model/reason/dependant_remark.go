package reason

import (
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

// FloatingAddressMoves is an address that the target holds, and another host may take.
type FloatingAddressMoves struct {
	Host    string `json:"host"`
	Address string `json:"address"`
	// OfAPI means that the API is served there.
	OfAPI bool `json:"ofAPI,omitempty"`
}

// Section implements [op.Remark].
func (FloatingAddressMoves) Section() op.Section { return op.Warnings }

// SettingsUnread is a search for settings that name the target, which the kubeconfig could not complete.
type SettingsUnread struct {
	Host  string `json:"host"`
	Error string `json:"error"`
}

// Section implements [op.Remark].
func (SettingsUnread) Section() op.Section { return op.Warnings }

// StillDependedOn is a target that no longer serves, and that something is still set to use.
type StillDependedOn struct {
	Host  string           `json:"host"`
	First depend.Dependant `json:"first"`
}

// Section implements [op.Remark].
func (StillDependedOn) Section() op.Section { return op.Warnings }

// KubeletsUnasked is Ready kubelets that could not be asked for their server.
type KubeletsUnasked struct {
	Host  string   `json:"host"`
	Nodes []string `json:"nodes"`
	// MayUseHost is false if none of the Nodes is connected to the target's API server.
	MayUseHost bool `json:"mayUseHost,omitempty"`
}

// Section implements [op.Remark].
func (KubeletsUnasked) Section() op.Section { return op.Warnings }

// CheckKubelets is kubelets that are not Ready, and could not be asked for their server.
type CheckKubelets struct {
	Host  string   `json:"host"`
	Nodes []string `json:"nodes"`
}

// Section implements [op.Remark].
func (CheckKubelets) Section() op.Section { return op.FollowUps }

// ChangeAPIAddress is dependants that the operator must point at another host.
type ChangeAPIAddress struct {
	Dependants []depend.Dependant `json:"dependants"`
}

// Section implements [op.Remark].
func (ChangeAPIAddress) Section() op.Section { return op.FollowUps }

// LeaveBalancer is an address of the API that leads to several hosts, and so may still list the target.
type LeaveBalancer struct {
	Balancer  string        `json:"balancer"`
	Addresses netname.Names `json:"addresses"`
}

// Section implements [op.Remark].
func (LeaveBalancer) Section() op.Section { return op.FollowUps }

// ChangeJoinSetting is hosts that joined through the target, and could not do so again.
type ChangeJoinSetting struct {
	Host    string   `json:"host"`
	Joiners []string `json:"joiners"`
}

// Section implements [op.Remark].
func (ChangeJoinSetting) Section() op.Section { return op.FollowUps }

// AddOnObjects is the objects that add-ons keep for a node, which a removal leaves to them.
type AddOnObjects struct {
	Node    string   `json:"node"`
	Objects []string `json:"objects"`
}

// Section implements [op.Remark].
func (AddOnObjects) Section() op.Section { return op.FollowUps }
