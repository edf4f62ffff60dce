package distro

import "strings"

// Marks is what a distribution leaves in the Kubernetes API. A kubeconfig or a saved file comes with
// no host to ask, so objects are held against the marks of every distribution.
type Marks struct {
	// Sign is an annotation on each of its Nodes. Without one, the marks apply to every cluster.
	Sign string
	// Labels mark the Node of a host that has a member, each as "key" or "key=value".
	Labels []string
	// Record begins the keys of the annotations in which a Node names its member.
	Record     string
	Companions []Companion
	Roster     Roster
	// Members is the resource in which it records each member, if it has one.
	Members Resource
	// OwnLeases begins the names of the Leases that it keeps beside the kubelets', for no one host.
	OwnLeases string
	// Rewrites marks the objects into which the controller that leads writes its own address, as Labels does.
	Rewrites []string
	// LastApplied is an annotation in which such an object has what the distribution last wrote.
	LastApplied string
	// ConfigHash is an annotation on the kube-proxy pods that it replaces whenever their ConfigMap changes.
	ConfigHash string
}

// MemberName returns the member that a Node's annotations name, if they do so in this distribution's way.
func (m Marks) MemberName(annotations map[string]string) string {
	if m.Record == "" {
		return ""
	}
	return annotations[m.Record+"node-name"]
}

// Roster is a ConfigMap that maps the ID of each voter to its address.
type Roster struct{ Namespace, Name string }

// Resource is a kind of Kubernetes object.
type Resource struct{ Kind, Group, Version, Plural string }

// The built-in resources that a host can leave behind.
var (
	Nodes      = Resource{Kind: "Node", Version: "v1", Plural: "nodes"}
	Secrets    = Resource{Kind: "Secret", Version: "v1", Plural: "secrets"}
	ConfigMaps = Resource{Kind: "ConfigMap", Version: "v1", Plural: "configmaps"}
	Leases     = Resource{Kind: "Lease", Group: "coordination.k8s.io", Version: "v1", Plural: "leases"}
)

// Companion is a kind of object that exists for one host, and is named for it.
type Companion struct {
	Resource
	// Namespace is empty if the objects are the cluster's. Those are listed, and all others fetched by name.
	Namespace      string
	Prefix, Suffix string
	// OfNode means that it is named for the Node.
	OfNode bool
}

// NameFor returns the name of a host's companion.
func (c Companion) NameFor(host string) string { return c.Prefix + host + c.Suffix }

// For returns the host that an object is this companion of, if it is one.
func (c Companion) For(kind, namespace, name string) (host string, is bool) {
	host = strings.TrimSuffix(strings.TrimPrefix(name, c.Prefix), c.Suffix)
	return host, kind == c.Kind && namespace == c.Namespace && host != "" && c.NameFor(host) == name
}

// NodeLeases is the namespace of the kubelets' Leases.
const NodeLeases = "kube-node-lease"

// NodeLease is the companion that every Node has.
var NodeLease = Companion{Resource: Leases, Namespace: NodeLeases, OfNode: true}

// ControlPlaneLabel is the usual label of a controller's Node.
const ControlPlaneLabel = "node-role.kubernetes.io/control-plane"
