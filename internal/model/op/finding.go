package op

import "encoding/json"

// Finding is one thing that is wrong with a cluster, and how to repair it.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Subject is the member, host or object that it concerns. It is never blank.
	Subject  string   `json:"subject"`
	Message  string   `json:"message"`
	Evidence []string `json:"evidence"`
	// Repair is prose, with each command on a line of its own.
	Repair string `json:"repair"`
	// Reason and Facts are as in a [Refusal].
	Reason string          `json:"reason,omitempty"`
	Facts  json.RawMessage `json:"facts,omitempty"`
}

// FindingKind is the kind of a finding.
type FindingKind string

// The kinds of finding, most urgent first.
const (
	FindingNoEtcd          FindingKind = "NoEtcd" // the hosts do not amount to one etcd cluster
	FindingNoQuorum        FindingKind = "NoQuorum"
	FindingAlarm           FindingKind = "Alarm"
	FindingAPIUnavailable  FindingKind = "APIUnavailable"
	FindingStoppedHost     FindingKind = "StoppedHost" // a removal stopped it, and it is still a member
	FindingHeldClaim       FindingKind = "HeldClaim"
	FindingSpentClaim      FindingKind = "SpentClaim"  // held for a member that is gone
	FindingGhostMember     FindingKind = "GhostMember" // dead, and still listed
	FindingUnstartedMember FindingKind = "UnstartedMember"
	FindingUnknownHealth   FindingKind = "UnknownHealth"
	FindingNotInInventory  FindingKind = "NotInInventory"
	FindingDisagreement    FindingKind = "Disagreement"
	FindingLeftover        FindingKind = "Leftover"
	FindingRemovedHost     FindingKind = "RemovedHost"    // it has left, and is still in the inventory
	FindingInventoryDrift  FindingKind = "InventoryDrift" // the next apply would fail, or do harm
	FindingSoleDependency  FindingKind = "SoleDependency" // something needs this one controller
	FindingStaleLease      FindingKind = "StaleLease"     // only where etcd cannot be asked
	FindingForeignHost     FindingKind = "ForeignHost"
	FindingMisnamedNode    FindingKind = "MisnamedNode"
	FindingUnreachableHost FindingKind = "UnreachableHost"
	FindingNodeNotReady    FindingKind = "NodeNotReady" // only where etcd cannot be asked
)

// The kinds of finding that concern Machines.
const (
	FindingDeletingMachine FindingKind = "DeletingMachine"
	FindingFailedMachine   FindingKind = "FailedMachine" // it has an error and no Node, and is not being deleted
	FindingMachinesUnread  FindingKind = "MachinesUnread"
)
