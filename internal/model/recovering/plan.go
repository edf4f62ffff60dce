// Package recovering has the nouns of a recovery, which makes a new membership of the survivors of a lost quorum.
package recovering

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
)

// Plan is all that a recovery has pinned.
type Plan struct {
	// Survivors all get the same data, and vote. They are in the order of their peer URLs, so that rival runs meet on
	// the first. Its record says whether the point of no return has been passed.
	Survivors []Survivor `json:"survivors"`
	Lost      []Lost     `json:"lost,omitempty"`
	// Former holds the other members of a backup. They may be long gone, or may be a cluster that the inventory omits.
	Former []Lost `json:"former,omitempty"`
	// Source is the key of the survivor whose data is kept, unless a Backup takes its place.
	Source string  `json:"source,omitempty"`
	Backup *Backup `json:"backup,omitempty"`
	// ClusterID stays as it was. Only a member of the same cluster can tell a lost one that it was removed.
	ClusterID raft.ID `json:"clusterID"`
	// Epoch orders the commands of rival runs on the hosts.
	Epoch int64 `json:"epoch"`
	// At is when the plan was made. The new revision and term derive from it.
	At time.Time `json:"at"`
	// Finishes is the record of an earlier run that has passed the point of no return, if the plan only finishes that.
	Finishes *Record `json:"finishes,omitempty"`
}

// Survivor is a controller that answers.
type Survivor struct {
	Host hostinfo.Host `json:"host"`
	// Member is as it was. Its ID is zero if the host has no data, and no member list has its address.
	Member raft.Member `json:"member"`
	// Log is zero if its data cannot be used, and Problem then says why.
	Log     Log    `json:"log,omitzero"`
	Problem string `json:"problem,omitempty"`
}

// Log says how far a member's write-ahead log goes.
type Log struct {
	// Term and Last are those of its last entry.
	Term uint64 `json:"term"`
	Last uint64 `json:"last"`
	// Changing means that it has a change of members which it does not know to be committed.
	Changing bool `json:"changing,omitempty"`
}

// Compare orders logs as Raft does in an election.
func (l Log) Compare(other Log) int {
	return cmp.Or(cmp.Compare(l.Term, other.Term), cmp.Compare(l.Last, other.Last))
}

// Lost is a controller that the operator has given up.
type Lost struct {
	Name     string  `json:"name,omitempty"`
	Address  string  `json:"address"`
	MemberID raft.ID `json:"memberID,omitempty"`
	// Argument is how a command names it and no other.
	Argument string `json:"argument"`
	// Peer is where its member listens for the others, as HOST:PORT.
	Peer string `json:"peer,omitempty"`
	// Host is nil if there is no login for it.
	Host *hostinfo.Host `json:"host,omitempty"`
}

// String names the host in a message.
func (l Lost) String() string {
	if l.Name == "" || l.Name == l.Address {
		return l.Address
	}
	return l.Name + " (" + l.Address + ")"
}

// Is reports whether it is that host.
func (l Lost) Is(host hostinfo.Host) bool { return l.Host != nil && l.Host.Key == host.Key }

// Backup is a snapshot that has been read and found whole.
type Backup struct {
	Path string `json:"path"`
	// Host has the file. It is nil for one on the worker's machine.
	Host *hostinfo.Host `json:"host,omitempty"`
	// ClusterID and Taken are from the file's name, and zero unless unseat has named it.
	ClusterID raft.ID   `json:"clusterID,omitempty"`
	Taken     time.Time `json:"taken,omitzero"`
	SHA256    string    `json:"sha256"`
	Revision  int64     `json:"revision"`
}

// Hosts returns those of the survivors.
func (p Plan) Hosts() (hosts []hostinfo.Host) {
	for _, survivor := range p.Survivors {
		hosts = append(hosts, survivor.Host)
	}
	return hosts
}

// Index returns the place among the survivors of the host with that key, or -1.
func (p Plan) Index(key string) int {
	return slices.IndexFunc(p.Survivors, func(survivor Survivor) bool { return survivor.Host.Key == key })
}

// Survivor finds a survivor by its host's key. It is zero if there is none.
func (p Plan) Survivor(key string) Survivor {
	if i := p.Index(key); i >= 0 {
		return p.Survivors[i]
	}
	return Survivor{}
}

// Keeps reports whether the host with that key is a survivor.
func (p Plan) Keeps(key string) bool { return p.Index(key) >= 0 }

// Peers returns the first peer URL of each member of the new cluster.
func (p Plan) Peers() (urls []string) {
	if p.Finishes != nil {
		return p.Finishes.Peers
	}
	for _, survivor := range p.Survivors {
		urls = append(urls, survivor.Member.PeerURLs[0])
	}
	return urls
}

// Describe writes what a plan's digest covers. It writes nothing for nil.
func (p *Plan) Describe(w io.Writer) {
	if p == nil {
		return
	}
	fmt.Fprintln(w, p.ClusterID, p.Source, p.Peers(), p.Finishes != nil)
	for _, survivor := range p.Survivors {
		fmt.Fprintln(w, survivor.Host.Key, survivor.Host.MachineID, survivor.Host.DataDir, survivor.Host.Stamp)
	}
	for _, lost := range p.Lost {
		fmt.Fprintln(w, lost.Argument)
	}
	if p.Backup != nil {
		fmt.Fprintln(w, p.Backup.SHA256)
	}
}
