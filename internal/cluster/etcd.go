package cluster

import "errors"

// Probe says what to ask of a member.
type Probe struct {
	// ReadOnly leaves out the write. Listing the alarms also goes through the log.
	ReadOnly bool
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
	// Followers is filled in by a leader only: who took the fresh proposal, and who ignored it.
	Followers map[ID]Following
	Refused   bool // nothing listens on the client port
	Problem   string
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
	Dead    Health = "dead"    // its etcd is stopped, or it ignored a fresh proposal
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
}

// Alarm is an etcd alarm, such as NOSPACE.
type Alarm struct {
	MemberID ID     `json:"memberID"`
	Kind     string `json:"kind"`
}

// Etcd is the state of the cluster's etcd, judged from all views.
type Etcd struct {
	Membership
	// Quorum means that the membership comes from a quorum read. Otherwise it may be stale.
	Quorum     bool             `json:"quorum"`
	Leader     ID               `json:"leader,omitempty"`
	Conditions map[ID]Condition `json:"conditions,omitempty"`
	Alarms     []Alarm          `json:"alarms,omitempty"`
	// Identities holds, by host key, who each host's running etcd says that it is.
	Identities map[string]Identity `json:"identities,omitempty"`
	// Foreign holds, by host key, why a host is taken to be part of another cluster.
	Foreign map[string]string `json:"foreign,omitempty"`
	// Authority is the fingerprint of the cluster's certificate authority.
	Authority string `json:"authority,omitempty"`
	// Split means that the hosts divide evenly between clusters, so that this one is an arbitrary pick.
	Split bool `json:"split,omitempty"`
}

// Condition returns a member's condition, which is unknown unless something is known.
func (e Etcd) Condition(id ID) Condition {
	if condition, found := e.Conditions[id]; found {
		return condition
	}
	return Condition{Health: Unknown}
}

// IdentityOf returns who a host's etcd is: by its own word if it runs, else by its write-ahead log.
func (e Etcd) IdentityOf(host Host) Identity {
	if identity, found := e.Identities[host.Key]; found {
		return identity
	}
	return host.Logged
}

// ErrRejected marks a removal request that has certainly had no effect, and never will.
var ErrRejected = errors.New("the removal was rejected")
