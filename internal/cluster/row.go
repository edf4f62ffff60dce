package cluster

import "cmp"

// Key is the evidence that joined two things.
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
	Member    *Member   `json:"member,omitempty"`
	Condition Condition `json:"condition,omitzero"`
	Leader    bool      `json:"leader,omitempty"`

	Host    *Host `json:"host,omitempty"`
	HostKey Key   `json:"hostJoinedBy,omitempty"`

	Records   []Record `json:"etcdMembers,omitempty"`
	RecordKey Key      `json:"etcdMembersJoinedBy,omitempty"`

	Node    *Node `json:"node,omitempty"`
	NodeKey Key   `json:"nodeJoinedBy,omitempty"`

	Companions []Companion `json:"companions,omitempty"`

	Verdict Verdict `json:"verdict"`
	// Conflicts says where the sources contradict each other; Notes explains what only looks odd.
	Conflicts []string `json:"conflicts,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// MemberID returns the ID of the row's member, or zero.
func (r Row) MemberID() ID {
	if r.Member == nil {
		return 0
	}
	return r.Member.ID
}

// Names returns every name that the row goes by.
func (r Row) Names() Names {
	var names Names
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
func (r Row) Addresses() Names {
	var addresses Names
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
func (r Row) Objects() []Object {
	var objects []Object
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
