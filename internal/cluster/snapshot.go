package cluster

import (
	"slices"
	"time"
)

// Snapshot is the cluster as etcd and the Kubernetes API describe it.
type Snapshot struct {
	Etcd Etcd `json:"etcd"`
	Objects
	// APIProblem says why Objects could not be read. An unread object is never taken for an absent one.
	APIProblem string `json:"apiProblem,omitempty"`
	// Found holds hosts that only the cluster could point to: members that the inventory omits,
	// and a worker that was asked for by its node's name. It also holds those that were read again.
	Found []Host `json:"found,omitempty"`
}

// Objects is what the Kubernetes API holds on the control plane's hosts.
type Objects struct {
	Records    []Record    `json:"records,omitempty"`
	Nodes      []Node      `json:"nodes,omitempty"`
	Companions []Companion `json:"companions,omitempty"`
	// RecordsKept means that this cluster keeps a record of each member, so that a missing one is news.
	RecordsKept bool  `json:"recordsKept,omitempty"`
	Claim       Claim `json:"claim,omitzero"`
	// Roster is nil unless the distribution keeps one.
	Roster *Roster `json:"roster,omitempty"`
	// APIEndpoints holds the addresses behind the "kubernetes" Service.
	APIEndpoints Names `json:"apiEndpoints,omitempty"`
	// ReadAt is the time by the API server's clock. Only the doctor asks for it.
	ReadAt time.Time `json:"readAt,omitzero"`
}

// All returns the records, nodes and companions alike.
func (o Objects) All() []Object {
	all := Row{Records: o.Records, Companions: o.Companions}.Objects()
	for _, node := range o.Nodes {
		all = append(all, node.Object)
	}
	return all
}

// Hosts returns the listed hosts and the found ones, each as it was last read.
func (s Snapshot) Hosts(facts Facts) []Host {
	hosts := slices.Clone(facts.Hosts)
	for _, found := range s.Found {
		if i := slices.IndexFunc(facts.Hosts, func(host Host) bool { return host.Key == found.Key }); i >= 0 {
			hosts[i] = found
		} else {
			hosts = append(hosts, found)
		}
	}
	return hosts
}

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
	Annotations string `json:"annotations,omitempty"`
	MemberName  string `json:"memberName,omitempty"`
	MemberID    ID     `json:"memberID,omitempty"`
	PeerAddress string `json:"peerAddress,omitempty"`
	Joined      string `json:"joined,omitempty"` // "True", "False", or nothing
	Leave       bool   `json:"leave,omitempty"`
}

// Node is a Kubernetes Node.
type Node struct {
	Object
	InternalIPs Names  `json:"internalIPs,omitempty"`
	Ready       string `json:"ready,omitempty"` // "True", "False", "Unknown", or nothing
	Cordoned    bool   `json:"cordoned,omitempty"`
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
