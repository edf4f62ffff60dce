package k8s

import (
	"time"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Object identifies one Kubernetes object at one moment.
type Object struct {
	Kind       string   `json:"kind"`
	Namespace  string   `json:"namespace,omitempty"`
	Name       string   `json:"name"`
	UID        string   `json:"uid,omitempty"`
	Version    string   `json:"resourceVersion,omitempty"`
	Deleting   bool     `json:"deleting,omitempty"`
	Finalizers []string `json:"finalizers,omitempty"`
}

// String names the object in a message, such as "Lease kube-node-lease/cp3".
func (o Object) String() string {
	if o.Namespace != "" {
		return o.Kind + " " + o.Namespace + "/" + o.Name
	}
	return o.Kind + " " + o.Name
}

// Record is the distribution's own note of a member: on k0s, an EtcdMember.
type Record struct {
	Object
	// Annotations is set if the record is no object, but those of its Node's annotations that begin so.
	// It then has the member's name in place of the ID, and deleting the Node removes that member.
	Annotations string  `json:"annotations,omitempty"`
	MemberName  string  `json:"memberName,omitempty"`
	MemberID    raft.ID `json:"memberID,omitempty"`
	PeerAddress string  `json:"peerAddress,omitempty"`
	Joined      string  `json:"joined,omitempty"` // "True", "False", or nothing
	Leave       bool    `json:"leave,omitempty"`
}

// Node is a Kubernetes Node.
type Node struct {
	Object
	InternalIPs netname.Names `json:"internalIPs,omitempty"`
	Ready       string        `json:"ready,omitempty"` // "True", "False", "Unknown", or nothing
	Cordoned    bool          `json:"cordoned,omitempty"`
	// Worker means that it has no control-plane label.
	Worker    bool   `json:"worker,omitempty"`
	MachineID string `json:"machineID,omitempty"`
	// KubeletServer is what an operator has noted as the server of its kubelet.
	KubeletServer string `json:"kubeletServer,omitempty"`
	// Machine is the namespace and name of the Machine that owns it.
	Machine string `json:"machine,omitempty"`
}

// Companion is any other object that exists for one host, such as a Lease or a ControlNode.
type Companion struct {
	Object
	// For is the name of the host or node that it exists for.
	For string `json:"for"`
	// OfNode means that it follows the Node of that name, whoever else goes by the name.
	OfNode  bool      `json:"ofNode,omitempty"`
	Renewed time.Time `json:"renewed,omitzero"` // of a Lease
	Expires time.Time `json:"expires,omitzero"` // the same
}
