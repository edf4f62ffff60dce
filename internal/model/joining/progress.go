package joining

import "github.com/unseat/unseat/internal/model/raft"

// Join is a join that has begun, as the claim records it for whoever must finish or undo it.
type Join struct {
	// ID is the claim's epoch when the join began. It stays the same if another run takes the join over.
	ID       int64    `json:"id"`
	Newcomer Newcomer `json:"newcomer"`
	// Before is the membership without the newcomer.
	Before raft.Membership `json:"before"`
	Stage  Stage           `json:"stage,omitempty"`
	// MemberID is set once the newcomer's member has been seen.
	MemberID raft.ID `json:"memberID,omitempty"`
}

// Stage says what a join may have changed. Each is recorded before the change is made.
type Stage int

// The stages, in order.
const (
	Claimed  Stage = iota
	Prepared       // the host may have the cluster's keys
	Admitted       // a member may have been added, and a token made
	Staying        // it votes and serves, and may have been told that it stays, so no undo removes it
)

// State is how far a join has come on the host, by the host's own record.
type State string

// The states of a host.
const (
	Untouched State = "none"    // this join has left nothing there, and will not
	Begun     State = "begun"   // it has some of its files
	Started   State = "started" // the distribution has been started
	Joined    State = "joined"  // it stays: no undo wipes it
	Closed    State = "closed"  // the join is being undone, and its late commands are refused
)

// Report is the host's answer to a command of a join.
type Report struct {
	Changes []string
	State   State
	// Busy means that the distribution's own join is still running.
	Busy bool
	// Failure is set if the distribution's join has ended in an error.
	Failure string
	// Restarts is how often the service manager has started the service again.
	Restarts int
}

// Wait is what a join is waiting for.
type Wait struct {
	For Milestone `json:"for"`
	// Problem is why the latest look did not find it, if that is known.
	Problem string `json:"problem,omitempty"`
}

// Milestone is something that a newcomer reaches.
type Milestone string

// The milestones, in order.
const (
	MemberAdded   Milestone = "MemberAdded"
	MemberStarted Milestone = "MemberStarted"
	CaughtUp      Milestone = "CaughtUp"
	Healthy       Milestone = "Healthy"
	ServesAPI     Milestone = "ServesAPI"
	NodeReady     Milestone = "NodeReady"
)
