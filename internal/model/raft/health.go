package raft

import (
	"errors"

	"github.com/unseat/unseat/internal/model/certs"
)

// Probe says what to ask of a member.
type Probe struct {
	// ReadOnly leaves out the write. Listing the alarms also goes through the log.
	ReadOnly bool
	// Target names the host that is to go. Its member is not asked again for being slow.
	Target string
	// Brief waits for no election, and asks nobody twice. It is for a caller that has other proof of a lost quorum.
	Brief bool
}

// View is what the etcd on one host said when it was asked.
type View struct {
	Host string // the host's key
	// Identity is from the header of its answers, and zero if it gave none.
	Identity Identity
	Members  []Member
	// SelfBalancing is as in [Membership].
	SelfBalancing bool
	Leader        ID
	// Committed means that it applied a fresh proposal and then served Members by a quorum read.
	// Otherwise Members is its local copy, which may be stale.
	Committed bool
	Alarms    []Alarm
	// Revision is that of its key space.
	Revision int64
	// Index is that of the last entry which it knows to be committed.
	Index int64
	// Followers is filled in by a leader only: who replicated the fresh proposal, and who did not.
	Followers map[ID]Following
	Refused   bool // nothing listens on the client port
	TimedOut  bool
	// Lapses are certificates that are out of date, and explain the Problem.
	Lapses  []certs.Lapse
	Problem string
}

// Following is how a member responds to its leader.
type Following string

// The leader's view of a member. It is the only view of one that SSH cannot reach.
const (
	Follows Following = "follows"
	Ignores Following = "ignores"
)

// Health has three values, since "cannot tell" must count as neither of the others.
type Health string

// The healths of a member.
const (
	Healthy Health = "healthy" // it committed a fresh proposal and served a quorum read
	Dead    Health = "dead"    // its etcd is stopped, or the leader sees that it does not replicate
	Unknown Health = "unknown"
)

// Condition is the health of one member, with the reason.
type Condition struct {
	Health Health `json:"health"`
	Reason string `json:"reason,omitempty"`
	// Alive means that it answered or follows the leader, healthy or not.
	Alive bool `json:"alive,omitempty"`
	// Host is the key of the host on which it answered.
	Host string `json:"host,omitempty"`
	// Position is set on a member that answered, and could not commit.
	Position Position `json:"position,omitzero"`
}

// Position is how far a member has come.
type Position struct {
	// Committed is the index of the last entry which it knows to be committed. A forced start keeps no later one.
	Committed int64 `json:"committed"`
	Revision  int64 `json:"revision"`
}

// Alarm is an etcd alarm, such as NOSPACE.
type Alarm struct {
	MemberID ID     `json:"memberID"`
	Kind     string `json:"kind"`
}

// The kinds of alarm.
const (
	NoSpace = "NOSPACE"
	Corrupt = "CORRUPT"
)

// Checksum sums up a member's keys. Members with the same data have the same one.
type Checksum struct {
	Hash      uint32 `json:"hash"`
	Revision  int64  `json:"revision"`
	Compacted int64  `json:"compacted"`
}

// Console is a controller on which a person can call etcd, and what they need to know for that.
type Console struct {
	Distribution string `json:"distribution"`
	DataDir      string `json:"dataDir"`
	Revision     int64  `json:"revision"`
}

// ErrRejected marks a change of membership that has certainly had no effect, and never will.
var ErrRejected = errors.New("the change of membership was rejected")
