package op

import (
	"cmp"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/raft"
)

// Request is the input of a removal. It only names things: addresses, keys and commands come from
// the worker's own files. [Request.Target] says of which kind it is.
type Request struct {
	// Cluster names one of the worker's inventories.
	Cluster string `json:"cluster"`
	// Host is any name or address of the host. It may be left out if MemberID is given.
	Host string `json:"host,omitempty"`
	// Hosts takes the place of Host and MemberID in a batch. There, Gone applies only to unreachable
	// hosts. Reset wipes every host that is reachable, and deletes every Machine.
	Hosts []string `json:"hosts,omitempty"`
	// MemberID pins the member. No other is removed, whatever Host has come to mean.
	MemberID raft.ID `json:"memberID,omitempty"`
	// MemberIDs pins a batch. It is refused if any of its hosts has come to mean another member.
	MemberIDs []raft.ID `json:"memberIDs,omitempty"`
	// New is a host to join: a name or an address that the inventory has. With Host it takes that one's place, and
	// may be the same. Old is another word for Host, in the input of a replacement.
	New string `json:"new,omitempty"`
	Old string `json:"old,omitempty"`
	// JoinTimeout bounds the wait for New's vote, and then for its API server and its Node.
	JoinTimeout Duration `json:"joinTimeout,omitempty"`
	// Lost names the controllers that a recovery gives up for good. FromBackup is a backup that takes the place of
	// the survivors' data, by its path or its file's name. Recover asks for a recovery that has neither.
	Lost       []string `json:"lost,omitempty"`
	FromBackup string   `json:"fromBackup,omitempty"`
	Recover    bool     `json:"recover,omitempty"`

	// Gone says that the host is dead for good, so that it is neither stopped nor waited for.
	Gone bool `json:"gone,omitempty"`
	// Reset consents to wiping the distribution's data from the host, and to deleting its Machine.
	Reset bool `json:"reset,omitempty"`
	// Machines, each NAMESPACE/NAME, or a MachineSet take the place of Host for Machines that have no node.
	Machines   []string `json:"machines,omitempty"`
	MachineSet string   `json:"machineSet,omitempty"`
	// Release consents to dropping the finalizer of a Machine that never had an instance.
	Release bool `json:"release,omitempty"`
	// AllowSingle consents to ending on one voter.
	AllowSingle bool `json:"allowSingle,omitempty"`
	// AllowDegraded consents to removing a live voter while another is down. Quorum must still survive.
	AllowDegraded bool `json:"allowDegraded,omitempty"`
	// Replan starts over for the same member, a few times at most, if the membership changes.
	Replan bool `json:"replan,omitempty"`
	// RequireApproval waits for an approval of the plan, for at most ApprovalTimeout.
	RequireApproval bool     `json:"requireApproval,omitempty"`
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`
	// DryRun ends with the plan.
	DryRun bool `json:"dryRun,omitempty"`
	// NoBackup skips the etcd snapshot.
	NoBackup bool `json:"noBackup,omitempty"`
	// DrainTimeout bounds the drain.
	DrainTimeout Duration `json:"drainTimeout,omitempty"`
	// DeleteEmptydirData and DeleteUnmanagedPods consent to evictions that lose something.
	DeleteEmptydirData  bool `json:"deleteEmptydirData,omitempty"`
	DeleteUnmanagedPods bool `json:"deleteUnmanagedPods,omitempty"`
	// Repoint moves the kubelets and settings that depend on the host to another address.
	Repoint Repointing `json:"repoint,omitzero"`
	// UpdateInventory brings the controllers that stay in line with an inventory that lacks the host. The command line
	// then drops the host from its own files.
	UpdateInventory bool `json:"updateInventory,omitempty"`
	// PlanDigest is that of a plan which someone has already confirmed. No other plan runs.
	PlanDigest string `json:"planDigest,omitempty"`
}

// The time-outs of a request that gives none.
const (
	DefaultApprovalTimeout = time.Hour
	DefaultDrainTimeout    = 10 * time.Minute
)

// ApprovalWait returns how long to wait for an approval.
func (r Request) ApprovalWait() time.Duration {
	return cmp.Or(time.Duration(r.ApprovalTimeout), DefaultApprovalTimeout)
}

// DrainWait returns how long the drain may take.
func (r Request) DrainWait() time.Duration {
	return cmp.Or(time.Duration(r.DrainTimeout), DefaultDrainTimeout)
}

// Subject returns what the request names, before anything is known of it.
func (r Request) Subject() claims.Subject {
	subject := r.Target().Subject()
	if r.Replaces() {
		subject.Change = claims.Replacement
	}
	return subject
}

// Pinned returns the request with the member IDs that its plan has found.
func (r Request) Pinned(plan Plan) Request {
	if r.Joins() {
		if plan.Goal != AddMember {
			r.MemberID = plan.Subject.MemberID
		}
		return r
	}
	if !r.Batch() {
		r.MemberID = plan.Subject.MemberID
	}
	for _, part := range plan.Parts {
		r = r.Pinning(part.Subject.MemberID)
	}
	return r
}

// UnmarshalJSON is strict, so that a misspelt "dryRun" never becomes a real removal.
func (r *Request) UnmarshalJSON(data []byte) error {
	type fields Request
	return DecodeStrictly(data, (*fields)(r))
}

// Duration is a time.Duration that is written as text, such as "10m".
type Duration time.Duration

// MarshalText writes the duration as Go does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText reads a duration with its unit.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Approval is a person's answer to a plan.
type Approval struct {
	// Digest is that of the plan which the approver saw.
	Digest   string `json:"digest"`
	Approver string `json:"approver"`
	Reason   string `json:"reason,omitempty"`
}

// UnmarshalJSON is strict, so that {"approve": false} is not read as a yes.
func (a *Approval) UnmarshalJSON(data []byte) error {
	type fields Approval
	return DecodeStrictly(data, (*fields)(a))
}
