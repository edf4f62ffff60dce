package observed

import (
	"cmp"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Key is the evidence that matched two things.
type Key string

// The keys, strongest first.
const (
	ByMemberID    Key = "member ID"
	ByKubeletName Key = "kubelet name"
	ByPeerAddress Key = "peer address"
	ByInternalIP  Key = "internal IP"
	ByRecordName  Key = "CR name"
	ByMemberName  Key = "member name"
)

// Verdict sums up a row.
type Verdict string

// The verdicts. Where several apply, a row gets the first.
const (
	VerdictLeftover    Verdict = "leftover"
	VerdictConflicting Verdict = "conflicting"
	VerdictLeaving     Verdict = "leaving"
	VerdictUnstarted   Verdict = "unstarted"
	VerdictDown        Verdict = "down"
	VerdictLearner     Verdict = "learner"
	VerdictSaysLeft    Verdict = "cr-says-left"
	VerdictNoRecord    Verdict = "no-cr"
	VerdictBlankRecord Verdict = "cr-blank"
	VerdictUnknown     Verdict = "unknown"
	VerdictHealthy     Verdict = "healthy"
)

// Row is one member with all that belongs to it, or objects that belong to no member.
type Row struct {
	Member    *raft.Member   `json:"member,omitempty"`
	Condition raft.Condition `json:"condition,omitzero"`
	Leader    bool           `json:"leader,omitempty"`

	Host    *hostinfo.Host `json:"host,omitempty"`
	HostKey Key            `json:"hostJoinedBy,omitempty"`

	Records   []k8s.Record `json:"etcdMembers,omitempty"`
	RecordKey Key          `json:"etcdMembersJoinedBy,omitempty"`

	Node    *k8s.Node `json:"node,omitempty"`
	NodeKey Key       `json:"nodeJoinedBy,omitempty"`

	Companions []k8s.Companion `json:"companions,omitempty"`

	Verdict Verdict `json:"verdict"`
	// Conflicts says where the sources contradict each other; Notes explains what only looks odd.
	Conflicts []Conflict `json:"conflictFacts,omitempty"`
	Notes     []Note     `json:"noteFacts,omitempty"`
}

// MemberID returns the ID of the row's member, or zero.
func (r Row) MemberID() raft.ID {
	if r.Member == nil {
		return 0
	}
	return r.Member.ID
}

// Names returns every name that the row goes by.
func (r Row) Names() netname.Names {
	var names netname.Names
	if r.Member != nil {
		names = names.With(r.Member.Name)
	}
	if r.Host != nil {
		names = names.With(r.Host.Names()...)
	}
	if r.Node != nil {
		names = names.With(r.Node.Name)
	}
	for _, record := range r.Records {
		names = names.With(record.Name)
	}
	for _, companion := range r.Companions {
		names = names.With(companion.For)
	}
	return names
}

// Addresses returns every address that the cluster has for the row.
func (r Row) Addresses() netname.Names {
	var addresses netname.Names
	if r.Member != nil {
		addresses = r.Member.PeerAddresses()
	}
	if r.Node != nil {
		addresses = addresses.With(r.Node.InternalIPs...)
	}
	for _, record := range r.Records {
		addresses = addresses.With(record.PeerAddress)
	}
	return addresses
}

// Objects returns the row's Kubernetes objects.
func (r Row) Objects() []k8s.Object {
	var objects []k8s.Object
	for _, record := range r.Records {
		if record.Annotations == "" {
			objects = append(objects, record.Object)
		}
	}
	if r.Node != nil {
		objects = append(objects, r.Node.Object)
	}
	for _, companion := range r.Companions {
		objects = append(objects, companion.Object)
	}
	return objects
}

// Name returns the name by which people know the row. It is never blank.
func (r Row) Name() string {
	if r.Member != nil && r.Member.Name != "" {
		return r.Member.Name
	}
	if names := r.Names(); len(names) > 0 {
		return names[0]
	}
	return cmp.Or(r.Addresses().String(), r.MemberID().String())
}

// String names the row in a message.
func (r Row) String() string {
	if r.Member != nil {
		return "member " + r.Member.String()
	}
	if addresses := r.Addresses(); len(addresses) > 0 {
		return "the leftover objects of " + r.Name() + " at " + addresses.String()
	}
	return "the leftover objects of " + r.Name()
}
