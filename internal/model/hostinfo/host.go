package hostinfo

import (
	"cmp"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Listing is what the inventory says of a host. It is a claim by a person, and may be out of date.
type Listing struct {
	Address        string `json:"address"`
	Alias          string `json:"alias,omitempty"`
	PrivateAddress string `json:"privateAddress,omitempty"`
	Hostname       string `json:"hostname,omitempty"`
	Worker         bool   `json:"worker,omitempty"`
	// Sibling is set on a host that the inventory omits: the key of the host whose login reached it.
	Sibling string `json:"sibling,omitempty"`
	// User and Port are set if the command line has given such a host its own.
	User string `json:"user,omitempty"`
	Port int    `json:"port,omitempty"`
	// Role is the inventory's word for a controller, if it has one.
	Role string `json:"role,omitempty"`
}

// ControllerAlone is the listed role of a controller that runs no kubelet.
const ControllerAlone = "controller"

// Addresses returns every address under which the host is listed.
func (l Listing) Addresses() netname.Names {
	return netname.NamesOf(l.Address, l.Alias, l.PrivateAddress)
}

// Service is the state of the distribution's service, as the service manager reports it.
type Service struct {
	Name    string `json:"name"`
	Active  bool   `json:"active,omitempty"`
	Enabled bool   `json:"enabled,omitempty"`
}

// Host is one machine: how it is listed and, if it could be reached, what it said.
type Host struct {
	// Key tells the host from the others: its SSH address and port.
	Key     string  `json:"key"`
	Listing Listing `json:"listing"`
	// Problem says why there are no facts. Denied means that trying again will not help.
	Problem string `json:"problem,omitempty"`
	Denied  bool   `json:"denied,omitempty"`
	Answer  Answer `json:"answer,omitempty"`
	System
	Installation
	Kubelet
	MemberData
	Fence *Fence `json:"fence,omitempty"`
	// Recovering means that a recovery holds the host, in place of a fence.
	Recovering bool     `json:"recovering,omitempty"`
	Backups    []string `json:"backups,omitempty"` // snapshots and copies that earlier runs left here
}

// System is the machine, whatever is installed on it.
type System struct {
	Hostname  string        `json:"hostname,omitempty"`
	MachineID string        `json:"machineID,omitempty"`
	BootID    string        `json:"bootID,omitempty"`
	Addresses netname.Names `json:"addresses,omitempty"`
	// Floating holds those of the addresses that can move to another host.
	Floating netname.Names `json:"floating,omitempty"`
	// Keeps holds the floating addresses that a running keepalived or kube-vip here holds, or would take over.
	Keeps netname.Names `json:"keeps,omitempty"`
	// AnnouncesEvery is set if its keeper tells the network of an address only that often, and not as it takes it.
	AnnouncesEvery time.Duration `json:"announcesEvery,omitempty"`
}

// Installation is the Kubernetes distribution on a host. It is zero on a blank host.
type Installation struct {
	Distribution string   `json:"distribution,omitempty"`
	Service      *Service `json:"service,omitempty"` // nil if none is installed
	Worker       bool     `json:"worker,omitempty"`  // installed with no member
	// ServesAPI is set on a worker that runs an API server.
	ServesAPI  bool   `json:"servesAPI,omitempty"`
	DataDir    string `json:"dataDir,omitempty"`
	KubeletDir string `json:"kubeletDir,omitempty"`
	Wipe       Wipe   `json:"wipe,omitzero"`
	// Unsupported says what about its installation keeps us from stopping or wiping it.
	Unsupported string `json:"unsupported,omitempty"`
	// Faults holds what would keep its service from starting again after a stop.
	Faults []Fault `json:"faults,omitempty"`
	// Storage names the data store if it is not an etcd that the distribution runs.
	Storage string `json:"storage,omitempty"`
	// Authority is the fingerprint of the certificate authority in its data. Cluster and member IDs
	// derive from addresses, so a reinstalled host can have the same ones; it will not have this.
	Authority string `json:"authority,omitempty"`
	// APIAddress is the cluster's API address by its configuration; KubeletServer is the one its kubelet uses.
	APIAddress string `json:"apiAddress,omitempty"`
	// That address is set either in a kubeconfig, APIAddressFile, or under APIAddressKey in its configuration.
	APIAddressFile string `json:"apiAddressFile,omitempty"`
	APIAddressKey  string `json:"apiAddressKey,omitempty"`
	// JoinAddress is the server that it turns to whenever it starts.
	JoinAddress string `json:"joinAddress,omitempty"`
	// StaticPods means that its control plane outlives its service.
	StaticPods bool `json:"staticPods,omitempty"`
	// FollowsServers means that each node has a balancer that follows the API servers.
	FollowsServers bool `json:"followsServers,omitempty"`
	// Repoints means that a run can move the kubelets and settings of its distribution to another address.
	Repoints bool `json:"repoints,omitempty"`
	// SANs is nil unless its configuration has such a list.
	SANs *SANs `json:"sans,omitempty"`
	// MovesFloating means that the distribution can run a keeper of floating addresses itself.
	MovesFloating bool `json:"movesFloating,omitempty"`
	// Lingering means that its service is stopped, and processes that the service started still run.
	Lingering bool `json:"lingering,omitempty"`
	// SnapshotDir is a folder in the data where the distribution has kept snapshots of its own.
	SnapshotDir string `json:"snapshotDir,omitempty"`
}

// Kubelet is a host's kubelet. It is zero if the host runs none.
type Kubelet struct {
	// NodeName is what its kubelet goes by, and NodeNameCause why that is not the host name.
	// NodeNameCure is set if nobody chose that.
	NodeName      string `json:"nodeName,omitempty"`
	NodeNameCause string `json:"nodeNameCause,omitempty"`
	NodeNameCure  string `json:"nodeNameCure,omitempty"`
	KubeletServer string `json:"kubeletServer,omitempty"`
	// KubeletKubeconfig is the file that names that server, where an operator may edit it.
	KubeletKubeconfig string `json:"kubeletKubeconfig,omitempty"`
	// KubeletNextServer is the one in its kubeconfig, if the kubelet has not restarted since that was changed.
	KubeletNextServer string `json:"kubeletNextServer,omitempty"`
}

// MemberData is what a host has of an etcd or dqlite member. A worker has only the stamp of its CA.
type MemberData struct {
	PeerAddress string `json:"peerAddress,omitempty"` // as configured
	EtcdRunning bool   `json:"etcdRunning,omitempty"`
	// WALDir is the folder of its write-ahead log, if a setting has moved that.
	WALDir string `json:"walDir,omitempty"`
	// Logged is the identity in the first record of its write-ahead log.
	Logged raft.Identity `json:"logged,omitzero"`
	// Stamp lets a script on the host check that the data is still what it was.
	Stamp Stamp `json:"stamp,omitzero"`
}

// Wipe is what wiping a host would run, and take.
type Wipe struct {
	Program string   `json:"program,omitempty"`
	Folders []string `json:"folders,omitempty"`
	// Binary and CRISocket are the service's own, where the wipe needs them.
	Binary    string `json:"binary,omitempty"`
	CRISocket string `json:"criSocket,omitempty"`
	// KubeletRoot and EtcdDir are set if a setting has moved them to where Program does not look.
	KubeletRoot string `json:"kubeletRoot,omitempty"`
	EtcdDir     string `json:"etcdDir,omitempty"`
	// Files hold credentials, and Program would leave them.
	Files []string `json:"files,omitempty"`
}

// Stamp is the identity of a host's data, in a form that a shell can compare.
type Stamp struct {
	Authority string `json:"authority,omitempty"` // a checksum of the CA certificate's file
	Log       string `json:"log,omitempty"`       // bytes, in hex, from the head of the write-ahead log
}

// Reached reports whether the host answered.
func (h Host) Reached() bool { return h.Problem == "" }

// Retired reports whether its service neither runs nor starts with it.
func (h Host) Retired() bool {
	return h.Service != nil && !h.Service.Active && !h.Service.Enabled && !h.Lingering
}

// Listed reports whether the inventory has the host.
func (h Host) Listed() bool { return h.Listing.Sibling == "" }

// Names returns what the machine calls itself.
func (h Host) Names() netname.Names { return netname.NamesOf(h.Hostname, h.NodeName) }

// WipedPaths returns the folders and files in which the host has the cluster's keys and data.
func (h Host) WipedPaths() []string {
	if paths := slices.Concat(h.Wipe.Folders, h.Wipe.Files); len(paths) > 0 {
		return paths
	}
	return []string{h.DataDir}
}

// IsMisnamed reports whether the host's Node has a name that nobody chose.
func (h Host) IsMisnamed() bool { return h.NodeNameCure != "" }

// SharedAddresses returns the floating addresses that one of the others would take over from this host.
func (h Host) SharedAddresses(others []Host) (shared netname.Names) {
	for _, other := range others {
		for _, address := range other.Keeps {
			if h.Floating.Has(address) {
				shared = shared.With(address)
			}
		}
	}
	return shared
}

// ReachedByFloatingAddress reports whether another machine may answer the next connection.
func (h Host) ReachedByFloatingAddress() bool { return h.Floating.Has(h.Listing.Address) }

// SameMachine reports whether two entries led to one machine. Clones share a machine ID, but no addresses.
func (h Host) SameMachine(other Host) bool {
	return h.Reached() && other.Reached() && h.MachineID == other.MachineID && h.Hostname == other.Hostname &&
		slices.Equal(h.Addresses, other.Addresses)
}

// String names the host in a message, such as "cp3 (10.0.0.3)".
func (h Host) String() string {
	if name := cmp.Or(h.Hostname, h.Listing.Hostname); name != "" && name != h.Listing.Address {
		return name + " (" + h.Listing.Address + ")"
	}
	return h.Listing.Address
}
