package reason

import (
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// MachinesUnread is an error that kept the doctor from reading the Machines.
type MachinesUnread struct {
	Error string `json:"error"`
}

// Kind implements [Problem].
func (MachinesUnread) Kind() op.FindingKind { return op.FindingMachinesUnread }

// MachinesElsewhere is a cluster whose Machines are not in the one that was read.
type MachinesElsewhere struct {
	Example MachineElsewhere `json:"example"`
}

// Kind implements [Problem].
func (MachinesElsewhere) Kind() op.FindingKind { return op.FindingMachinesUnread }

// MachineStuckAtProvider is a Machine that has failed, or whose deletion waits for its provider.
type MachineStuckAtProvider struct {
	State MachineState `json:"state"`
	// Obstacle is why it cannot be released. Without one, the fields below are set.
	Obstacle *Reason `json:"obstacle,omitempty"`
	// Release is the request that releases it, and with it the Others of its set.
	Release    op.Request        `json:"release,omitzero"`
	Others     []string          `json:"others,omitempty"`
	ReplacedBy *k8s.MachineOwner `json:"replacedBy,omitempty"`
}

// Kind implements [Problem].
func (p MachineStuckAtProvider) Kind() op.FindingKind {
	if p.State.Machine.Deleting {
		return op.FindingDeletingMachine
	}
	return op.FindingFailedMachine
}

// MachineStuckAtNode is a deletion that has not got past the Machine's node.
type MachineStuckAtNode struct {
	State MachineState `json:"state"`
	// NodeReused means that the Node of that name is another Machine's.
	NodeReused bool `json:"nodeReused,omitempty"`
	// Drain is set if the deletion is at its drain, and EndDrain if only an annotation can end that.
	Drain    *nodedrain.Forecast `json:"drain,omitempty"`
	EndDrain bool                `json:"endDrain,omitempty"`
	// ControlPlane is set for a Machine of the control plane.
	ControlPlane *MachineMember `json:"controlPlane,omitempty"`
	// Occupied is what would be lost with the node.
	Occupied *Reason `json:"occupied,omitempty"`
}

// Kind implements [Problem].
func (MachineStuckAtNode) Kind() op.FindingKind { return op.FindingDeletingMachine }

// MachineMember is what is known of the member of a control-plane Machine, and how to remove it.
type MachineMember struct {
	// Member is set if etcd has it, and Absent if a quorum says that etcd does not.
	Member *raft.Member `json:"member,omitempty"`
	Health raft.Health  `json:"health,omitzero"`
	Absent bool         `json:"absent,omitempty"`
	// Listed is the voter that Roster has at the Machine's address.
	Listed raft.ID    `json:"listed,omitzero"`
	Roster k8s.Object `json:"roster,omitzero"`
	// Named is the member that the distribution removes when the Node is deleted.
	Named string `json:"named,omitempty"`
	// Remove is the request that removes the node. NoInventory means that the doctor was given none.
	Remove      op.Request `json:"remove"`
	NoInventory bool       `json:"noInventory,omitempty"`
}
