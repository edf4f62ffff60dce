package observed

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
)

// Facts is what the hosts of a cluster said of themselves.
type Facts struct {
	Cluster string `json:"cluster"`
	// Selector is the flags that name this cluster on a command line, for the commands that we suggest.
	Selector []string `json:"selector,omitempty"`
	// Hosts holds the controllers, the host that was asked for, and a sample of the workers.
	Hosts []hostinfo.Host `json:"hosts"`
	// APIAddress is the address of the Kubernetes API as the inventory gives it.
	APIAddress string `json:"apiAddress,omitempty"`
	// Installer is the program that installs the cluster from the inventory.
	Installer hostinfo.Installer `json:"installer,omitzero"`
	// MustApprove is the worker's policy for this cluster.
	MustApprove bool `json:"mustApprove,omitempty"`
	// Searchable means that the worker's namespace has our search attributes.
	Searchable bool `json:"searchable,omitempty"`
}

// Findings is the input of the steps before there is a plan: all that is known so far.
type Findings struct {
	Request  op.Request `json:"request"`
	Facts    Facts      `json:"facts,omitzero"`
	Snapshot Snapshot   `json:"snapshot,omitzero"`
	// Parent is set on the first step of a child workflow whose request is not repeatable.
	Parent *op.Execution `json:"parent,omitempty"`
}

// Stranded returns the hosts that a run has stopped, if the cluster has no quorum without them.
func (f Findings) Stranded() []hostinfo.Host {
	etcd := f.Snapshot.Etcd
	return slices.DeleteFunc(f.Snapshot.Hosts(f.Facts), func(host hostinfo.Host) bool {
		stopped := host.Fence != nil && host.Fence.State == hostinfo.FenceStopped
		ours := stopped && host.Fence.ClusterID == etcd.ClusterID && !etcd.IsForeign(host)
		return etcd.Quorum || !ours
	})
}

// Controllers returns the hosts whose API servers speak for this cluster.
func (f Findings) Controllers() []hostinfo.Host {
	etcd := f.Snapshot.Etcd
	return slices.DeleteFunc(f.Snapshot.Hosts(f.Facts), func(host hostinfo.Host) bool {
		servesAPI := host.ServesAPI || etcd.Has(etcd.IdentityOf(host).MemberID)
		return !host.Reached() || etcd.IsForeign(host) || !servesAPI
	})
}
