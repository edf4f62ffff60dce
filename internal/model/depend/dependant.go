// Package depend describes the things in a cluster that depend on one host.
package depend

import "github.com/unseat/unseat/internal/model/netname"

// ServerAnnotation is where an operator notes the server of a kubelet that unseat cannot ask.
const ServerAnnotation = "unseat.io/kubelet-server"

// Kind says in which way something depends on the target.
type Kind string

// The kinds of dependant.
const (
	// PublishedAddress is the API's address in the inventory, or in the configuration of Host.
	PublishedAddress Kind = "PublishedAddress"
	// ResolvedName is a name of the API that leads Host to the target alone.
	ResolvedName Kind = "ResolvedName"
	// Kubelet has the target as its server. Host is empty if the kubelet told us through the API.
	Kubelet Kind = "Kubelet"
	// UnaskedKubelet could not be asked, and its Node has a connection to the target's API server.
	UnaskedKubelet Kind = "UnaskedKubelet"
	// JoinSetting is the `server` setting of an API server that has no member.
	JoinSetting Kind = "JoinSetting"
	// ClusterSetting is in a ConfigMap or a workload.
	ClusterSetting Kind = "ClusterSetting"
	// RunningProxy is a kube-proxy that started with the target's address.
	RunningProxy Kind = "RunningProxy"
	// UnaskedProxy is older than its ConfigMap and could not be asked, so it may have.
	UnaskedProxy Kind = "UnaskedProxy"
	// StrandedAddress is a floating address of the API that no other host can take.
	StrandedAddress Kind = "StrandedAddress"
	// LastReplica is the one good copy of Volume.
	LastReplica Kind = "LastReplica"
)

// Dependant is one thing that stays, and needs the target.
type Dependant struct {
	Kind Kind `json:"kind"`
	// Host and Node say where it is, if it is on one machine.
	Host string `json:"host,omitempty"`
	Node string `json:"node,omitempty"`
	// Address is how it finds the target, and Resolved what that leads to if it is a name.
	Address  string        `json:"address,omitempty"`
	Resolved netname.Names `json:"resolved,omitempty"`
	// Setting is where the address is written, for a ClusterSetting or a proxy. It has only the target's mentions.
	Setting Setting `json:"setting,omitzero"`
	// Kubeconfig is the file on Host that has the address, if editing it is the way to change that.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// ConfigKey is the key that has the address in the configuration of Distribution, if that is the way.
	ConfigKey    string `json:"configKey,omitempty"`
	Distribution string `json:"distribution,omitempty"`
	// Service is what to restart on Host, so that its kubelet reads Kubeconfig again.
	Service string `json:"service,omitempty"`
	Volume  string `json:"volume,omitempty"`
	// Movable means that a run can point it elsewhere.
	Movable bool `json:"movable,omitempty"`
}

// Certain reports whether it was seen to need the target, and is not only suspected.
func (d Dependant) Certain() bool { return d.Kind != UnaskedKubelet && d.Kind != UnaskedProxy }

// Found is a host's dependants, and where they can go instead.
type Found struct {
	Dependants  []Dependant `json:"dependants"`
	Replacement Endpoint    `json:"replacement"`
	// Member is the address of a controller that stays and has a member, for a JoinSetting.
	Member string `json:"member,omitempty"`
	// APIPort is the port of the API servers.
	APIPort string `json:"apiPort"`
}
