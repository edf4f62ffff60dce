package observed

import (
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

// Snapshot is the cluster as etcd and the Kubernetes API describe it.
type Snapshot struct {
	Etcd Etcd `json:"etcd"`
	Objects
	// APIProblem says why Objects could not be read. An unread object is never taken for an absent one.
	APIProblem string `json:"apiProblem,omitempty"`
	// Found holds hosts that only the cluster could point to: members that the inventory omits,
	// and a worker that was asked for by its node's name. It also holds those that were read again.
	Found []hostinfo.Host `json:"found,omitempty"`
	// Backups is read only if there is no quorum.
	Backups []op.SavedBackup `json:"backups,omitempty"`
}

// Objects is what the Kubernetes API holds on the control plane's hosts.
type Objects struct {
	Records    []k8s.Record    `json:"records,omitempty"`
	Nodes      []k8s.Node      `json:"nodes,omitempty"`
	Companions []k8s.Companion `json:"companions,omitempty"`
	// RecordsKept means that this cluster keeps a record of each member, so that a missing one is news.
	RecordsKept bool         `json:"recordsKept,omitempty"`
	Claim       claims.Claim `json:"claim,omitzero"`
	// Roster is nil unless the distribution keeps one.
	Roster *k8s.Roster `json:"roster,omitempty"`
	// APIEndpoints holds the addresses behind the "kubernetes" Service.
	APIEndpoints netname.Names `json:"apiEndpoints,omitempty"`
	// ReadAt is the time by the API server's clock. Only the doctor asks for it.
	ReadAt time.Time `json:"readAt,omitzero"`
}

// All returns the records, nodes and companions alike.
func (o Objects) All() []k8s.Object {
	all := Row{Records: o.Records, Companions: o.Companions}.Objects()
	for _, node := range o.Nodes {
		all = append(all, node.Object)
	}
	return all
}

// Hosts returns the listed hosts and the found ones, each as it was last read.
func (s Snapshot) Hosts(facts Facts) []hostinfo.Host {
	hosts := slices.Clone(facts.Hosts)
	for _, found := range s.Found {
		if i := slices.IndexFunc(facts.Hosts, func(host hostinfo.Host) bool { return host.Key == found.Key }); i >= 0 {
			hosts[i] = found
		} else {
			hosts = append(hosts, found)
		}
	}
	return hosts
}
