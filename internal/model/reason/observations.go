package reason

import (
	"cmp"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// HostLabel names a host: by its own name or else the inventory's, and by its address in the inventory.
type HostLabel struct {
	Name    string `json:"name,omitempty"`
	Address string `json:"address"`
}

// LabelOf returns a host's label.
func LabelOf(host hostinfo.Host) HostLabel {
	return HostLabel{Name: cmp.Or(host.Hostname, host.Listing.Hostname), Address: host.Listing.Address}
}

// String names the host as [hostinfo.Host] does.
func (l HostLabel) String() string {
	return hostinfo.Host{Listing: hostinfo.Listing{Hostname: l.Name, Address: l.Address}}.String()
}

// HostSeen is what a host showed of its member's data, or why it showed nothing.
type HostSeen struct {
	HostLabel
	Problem string          `json:"problem,omitempty"`
	Denied  bool            `json:"denied,omitempty"`
	Answer  hostinfo.Answer `json:"answer,omitempty"`
	// Storage is its data store, if that is one without members.
	Storage  string        `json:"storage,omitempty"`
	Identity raft.Identity `json:"identity,omitzero"`
	// Running means that Identity is from its running member, and not from its files.
	Running bool              `json:"running,omitempty"`
	Worker  bool              `json:"worker,omitempty"`
	Service *hostinfo.Service `json:"service,omitempty"`
	DataDir string            `json:"dataDir,omitempty"`
}

// accessCode is the code for a host that did not answer.
func (h HostSeen) accessCode() codes.Code {
	if h.Denied {
		return codes.AccessDenied
	}
	return codes.HostUnreachable
}

// Observations is the part of what was seen that bears on one decision.
type Observations struct {
	Cluster string     `json:"cluster,omitempty"`
	Store   string     `json:"store"`
	Hosts   []HostSeen `json:"hosts,omitempty"`
	// Rows come without their hosts.
	Rows []observed.Row `json:"rows,omitempty"`
	// Unreached says why controllers could not be asked.
	Unreached []string `json:"unreached,omitempty"`
}

// Choice is one thing that a request may have meant.
type Choice struct {
	Row observed.Row `json:"row"`
	// Request removes the row's member, or deletes its leftover objects.
	Request op.Request `json:"request,omitzero"`
	// MayBelongTo is set in place of Request, if the objects may yet be those of one of these members.
	MayBelongTo []raft.Member `json:"mayBelongTo,omitempty"`
}

// FormerHost is a host whose member has left, with the request that stops it.
type FormerHost struct {
	Host HostLabel  `json:"host"`
	Stop op.Request `json:"stop"`
}

// Occupant is the machine that answers at an address, with its member if it has one.
type Occupant struct {
	Hostname string       `json:"hostname,omitempty"`
	Member   *raft.Member `json:"member,omitempty"`
}
