package observed

import (
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/raft"
)

// Conflict is one point on which the sources contradict each other about a member.
type Conflict struct {
	Kind ConflictKind `json:"kind"`
	// With names the object, host or other row that is at odds with the member.
	With string `json:"with"`
	// Value is the address or name in dispute, if that is not the member's peer address.
	Value string `json:"value,omitempty"`
}

// ConflictKind is the kind of a conflict.
type ConflictKind string

// The kinds of conflict.
const (
	RecordHasOtherAddress ConflictKind = "RecordHasOtherAddress"
	NameIsShared          ConflictKind = "NameIsShared"
	HostLacksPeerAddress  ConflictKind = "HostLacksPeerAddress"
	HostHasCopy           ConflictKind = "HostHasCopy"
	NodeHasPeerAddress    ConflictKind = "NodeHasPeerAddress"
)

// Note is something about a row that only looks odd. It decides nothing.
type Note struct {
	Kind NoteKind `json:"kind"`
	// NodeName, Hostname and Cause are set for NodeNamedOtherwise.
	NodeName string `json:"nodeName,omitempty"`
	Hostname string `json:"hostname,omitempty"`
	Cause    string `json:"cause,omitempty"`
	// Roster is set for the other kinds, with the address or member that it has.
	Roster   k8s.Object `json:"roster,omitzero"`
	Address  string     `json:"address,omitempty"`
	MemberID raft.ID    `json:"memberID,omitempty"`
}

// NoteKind is the kind of a note.
type NoteKind string

// The kinds of note.
const (
	NodeNamedOtherwise    NoteKind = "NodeNamedOtherwise"
	RosterLacksMember     NoteKind = "RosterLacksMember"
	RosterHasOtherAddress NoteKind = "RosterHasOtherAddress"
	RosterHasFormerMember NoteKind = "RosterHasFormerMember"
)
