package k8s

import (
	"time"

	"github.com/unseat/unseat/internal/model/netname"
)

// MachineAPI is the API group of a Machine.
type MachineAPI string

// The two APIs that have Machines.
const (
	ClusterAPI   MachineAPI = "cluster.x-k8s.io"
	OpenShiftAPI MachineAPI = "machine.openshift.io"
)

// MachineRef names a Machine.
type MachineRef struct {
	API       MachineAPI `json:"api"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
}

// String returns the namespace and the name, as in "fleet-local/custom-1".
func (r MachineRef) String() string { return r.Namespace + "/" + r.Name }

// Machine is the object through which a controller owns a host's instance and its Node.
type Machine struct {
	Object
	API MachineAPI `json:"api"`
	// Cluster is the name of the Cluster API cluster that it is part of.
	Cluster      string `json:"cluster,omitempty"`
	ControlPlane bool   `json:"controlPlane,omitempty"`
	// Owner is set if something keeps a count of Machines like this one.
	Owner *MachineOwner `json:"owner,omitempty"`
	// Infrastructure is the provider's own object, which only Cluster API has.
	Infrastructure *Infrastructure `json:"infrastructure,omitempty"`

	Node       string        `json:"node,omitempty"`
	ProviderID string        `json:"providerID,omitempty"`
	Addresses  netname.Names `json:"addresses,omitempty"`

	// Traces has a line for each record that only an instance leaves.
	Traces []string `json:"traces,omitempty"`
	// NotCreated means that the provider last said that it has no such instance.
	NotCreated bool `json:"notCreated,omitempty"`
	// Failed means that the controller has given up on it.
	Failed bool `json:"failed,omitempty"`
	// Errors holds what the provider says in its status, and Events what is still on record besides.
	Errors []string `json:"errors,omitempty"`
	Events []string `json:"events,omitempty"`
	// Unread says why a part of it could not be read.
	Unread string `json:"unread,omitempty"`

	Paused    bool          `json:"paused,omitempty"`
	DeletedAt time.Time     `json:"deletedAt,omitzero"`
	Stage     DeletionStage `json:"stage,omitempty"`
	// StageDetail is the controller's own account of the stage.
	StageDetail string        `json:"stageDetail,omitempty"`
	Hooks       []MachineHook `json:"hooks,omitempty"`
	// Skips holds the annotations that it has of those which skip a stage.
	Skips []string `json:"skips,omitempty"`
}

// Ref returns the Machine's name.
func (m Machine) Ref() MachineRef { return MachineRef{m.API, m.Namespace, m.Name} }

// DeletionStage is what the deletion of a Machine waits for, in Cluster API's words.
type DeletionStage string

// The stages that have a meaning here. A controller may report others.
const (
	StageNotBegun         DeletionStage = "WaitingForController"
	StagePreDrainHook     DeletionStage = "WaitingForPreDrainHook"
	StageDrain            DeletionStage = "DrainingNode"
	StageVolumeDetach     DeletionStage = "WaitingForVolumeDetach"
	StagePreTerminateHook DeletionStage = "WaitingForPreTerminateHook"
	StageInfrastructure   DeletionStage = "WaitingForInfrastructureDeletion"
	StageOtherFinalizer   DeletionStage = "WaitingForFinalizer"
)

// MachineHook holds up the deletion of a Machine at one stage, until its owner lifts it.
type MachineHook struct {
	Stage DeletionStage `json:"stage"`
	Name  string        `json:"name"`
	Owner string        `json:"owner,omitempty"`
}

// MachineOwner is a set or a control plane that replaces a deleted Machine.
type MachineOwner struct {
	Object
	Group string `json:"group"`
	// Replicas is negative if the owner could not be read.
	Replicas int64 `json:"replicas"`
	// Set is the MachineSet through which it owns the Machine, which may be the owner itself.
	Set string `json:"set,omitempty"`
}

// Infrastructure is an object such as an AWSMachine.
type Infrastructure struct {
	Object
	Group string `json:"group"`
}

// MachineNode is what a Node says of its Machine, and of what deleting it would set off.
type MachineNode struct {
	Name       string
	UID        string
	ProviderID string
	Machine    MachineRef // zero if it names none
	Ready      bool
	// Member is the etcd member that the distribution removes when the Node is deleted.
	Member string
	// Harvester means that deleting it deletes its Machine. Promoting means that it is becoming a member.
	Harvester, Promoting bool
}

// Replica is one of Longhorn's copies of a volume.
type Replica struct {
	Name, Volume, Node string
	// HasData stays true after it has failed: Longhorn can salvage a volume from it.
	HasData, Healthy bool
}

// VM is a KubeVirt virtual machine that has not ended.
type VM struct {
	Name string // with its namespace
	// Nodes holds two during a migration.
	Nodes netname.Names
}

// Tenants is what lives on the nodes, and would not outlive one.
type Tenants struct {
	Replicas []Replica
	VMs      []VM
}

// MachineSurvey is the Machines, and the Nodes that they may own.
type MachineSurvey struct {
	// Management names the cluster from which the Machines were read, if it is not the Nodes' own.
	Management string
	Machines   []Machine
	Nodes      []MachineNode
	Tenants    Tenants
	// Released names the Machines that an Event says a run has released, and ReleasedSets their sets.
	Released, ReleasedSets []string
}

// Release is one finalizer that a plan drops.
type Release struct {
	Machine MachineRef `json:"machine"`
	UID     string     `json:"uid"`
	// Delete means that the Machine is not being deleted yet.
	Delete bool `json:"delete,omitempty"`
	// Holder has the finalizer. It is the Machine or its infrastructure object.
	Holder    Object `json:"holder"`
	Finalizer string `json:"finalizer"`
}
