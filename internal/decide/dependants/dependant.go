// Package dependants finds all that would break with one host: kubelets, the API's names and floating
// addresses, settings in the cluster, and the last replicas of volumes. A plan, the doctor, and a run before
// its stop and at its end all ask [Find], about what was [Seen] just then.
//
// It does no I/O and reads no clock.
package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// Kind says in which way something depends on the target.
type Kind int

// The kinds of dependant.
const (
	// PublishedAddress is the API's address in the inventory, or in the configuration of Host.
	PublishedAddress Kind = iota
	// ResolvedName is a name of the API that leads Host to the target alone.
	ResolvedName
	// Kubelet has the target as its server. Host is zero if the kubelet told us through the API.
	Kubelet
	// UnaskedKubelet could not be asked, and its Node has a connection to the target's API server.
	UnaskedKubelet
	// JoinSetting is the `server` setting of an API server that has no member.
	JoinSetting
	// ClusterSetting is in a ConfigMap or a workload.
	ClusterSetting
	// RunningProxy is a kube-proxy that started with the target's address.
	RunningProxy
	// UnaskedProxy is older than its ConfigMap and could not be asked, so it may have.
	UnaskedProxy
	// StrandedAddress is a floating address of the API that no other host can take.
	StrandedAddress
	// LastReplica is the one good copy of Volume.
	LastReplica
)

// Dependant is one thing that stays, and needs the target.
type Dependant struct {
	Kind Kind
	// Host and Node say where it is, if it is on one machine.
	Host hostinfo.Host
	Node string
	// Address is how it finds the target, and Resolved what that leads to if it is a name.
	Address  string
	Resolved netname.Names
	// Setting is where the address is written, for a ClusterSetting or a proxy.
	Setting Setting
	Volume  string
}

// certain reports whether it was seen to need the target, and is not only suspected.
func (d Dependant) certain() bool { return d.Kind != UnaskedKubelet && d.Kind != UnaskedProxy }

// Find lists all that depends on the target alone.
func Find(target Target, seen Seen) []Dependant {
	s := newSearch(target, seen)
	if !target.HasAPI {
		return s.lastReplicas()
	}
	return slices.Concat(
		s.published(), s.names(), s.kubelets(), s.unaskedKubelets(), s.joinSettings(),
		s.settings(), s.proxies(), s.strandedAddresses(), s.lastReplicas(),
	)
}

func filter[S ~[]T, T any](items S, keep func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
