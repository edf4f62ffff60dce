package dependants

import (
	"time"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
)

// Seen is what was read of a cluster at one moment.
type Seen struct {
	// Published is the API's address as the inventory gives it.
	Published string
	// APIPort is the port of the API servers, and APIEndpoints their addresses.
	APIPort      string
	APIEndpoints netname.Names
	// Hosts holds controllers and workers alike, whether they answered or not.
	Hosts []hostinfo.Host
	Nodes []k8s.Node
	Names []Resolution

	Settings []depend.Setting
	Proxies  []Proxy
	Replicas []k8s.Replica
	// Denied says what the kubeconfig may not read. ReplicasDenied means that the cluster has replicas among that.
	Denied         []string
	ReplicasDenied bool

	// KubeletServers holds, by Node, what kubelets whose hosts could not be asked have said through the API.
	KubeletServers map[string]depend.Endpoint
	// Clients holds who is connected to the target's API server. It is nil if that was not asked.
	Clients []Connection
	// ProxyPeers holds, by Node, whom kube-proxy is connected to. It lacks those that could not be asked.
	ProxyPeers map[string]netname.Names

	// Certified holds the addresses that the certificate of an API server that stays is for.
	Certified netname.Names
	// NoFailover holds the keys of the hosts that were seen to run nothing that moves addresses.
	NoFailover []string

	// Replacement is where the repairs send what depends on the target.
	Replacement depend.Endpoint
}

// SeenIn returns the part that findings already have.
func SeenIn(findings observed.Findings) Seen {
	snapshot := findings.Snapshot
	return Seen{
		Published:    findings.Facts.APIAddress,
		APIEndpoints: snapshot.APIEndpoints,
		Hosts:        snapshot.Hosts(findings.Facts),
	}
}

// Resolution is what a name for the cluster's API resolves to on one host.
type Resolution struct {
	Host      hostinfo.Host
	Name      string
	Addresses netname.Names
}

// Connection is one that a client has open to a server.
type Connection struct{ From, To string }

// Proxy is a running pod of kube-proxy.
type Proxy struct {
	Node    string
	Created time.Time
	// FollowsConfig means that it is replaced whenever its ConfigMap changes, as k0s does since 1.34.7.
	FollowsConfig bool
}
