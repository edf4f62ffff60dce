package k8s

import "github.com/unseat/unseat/internal/model/raft"

// The annotations by which a Machine's controller skips a stage.
const (
	SkipDrain          = "machine.cluster.x-k8s.io/exclude-node-draining"
	SkipVolumeWait     = "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach"
	SkipOpenShiftDrain = "machine.openshift.io/exclude-node-draining"
)

// OpenShiftFinalizer holds an OpenShift Machine until its provider confirms that the instance is gone.
const OpenShiftFinalizer = "machine.machine.openshift.io"

// MachineWait is what the deletion of a Machine waits for. At most one field is set.
type MachineWait struct {
	// Quorum means that no quorum has confirmed that the member is gone.
	Quorum bool `json:"quorum,omitempty"`
	// Joined is a member that has joined at the Machine's address.
	Joined *raft.Member  `json:"joined,omitempty"`
	Stage  DeletionStage `json:"stage,omitzero"`
}

// Instance says whether a Machine has had an instance.
type Instance string

// The answers. InstanceUnknown counts as neither of the others.
const (
	InstanceNever   Instance = "Never"
	InstanceExists  Instance = "Exists"
	InstanceUnknown Instance = "Unknown"
)

// InstanceBasis is what decided whether a Machine has had an instance.
type InstanceBasis string

// The bases. All but the first are for a Machine that has no trace of an instance.
const (
	BasisTraces     InstanceBasis = "Traces"
	BasisUnread     InstanceBasis = "Unread"     // a part of the Machine could not be read
	BasisNoAccess   InstanceBasis = "NoAccess"   // its provider cannot look
	BasisNotCreated InstanceBasis = "NotCreated" // its provider says so
	BasisRejected   InstanceBasis = "Rejected"   // its provider rejects its configuration for good
	BasisNone       InstanceBasis = "None"
)
