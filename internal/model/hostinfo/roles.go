package hostinfo

import (
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// Role is what a host is to a cluster, by its own account.
type Role int

// The roles.
const (
	RoleUnknown    Role = iota // it was not reached
	RoleBlank                  // no distribution is installed
	RoleWorker                 // it is installed with no member, though it may run an API server
	RoleController             // it is installed to have a member, or uses a store that is not supported
)

// Role returns the host's role. Listing.Worker is only what the inventory claims.
func (h Host) Role() Role {
	switch {
	case !h.Reached():
		return RoleUnknown
	case h.Distribution == "":
		return RoleBlank
	case h.Worker:
		return RoleWorker
	}
	return RoleController
}

// Held returns the floating addresses that the host has at the moment.
func (h Host) Held() netname.Names {
	return slices.DeleteFunc(slices.Clone(h.Floating), func(address string) bool { return !h.Addresses.Has(address) })
}

// Runs reports whether the host's kubelet is that of a Node. Where it gave no name, the address decides.
func (h Host) Runs(node k8s.Node) bool {
	if h.NodeName != "" {
		return h.NodeName == node.Name
	}
	return h.Distribution != "" && h.Addresses.Meets(node.InternalIPs)
}

// FixesKubelets reports whether a kubelet of the host's distribution can be tied to one API server.
// The others give each node a balancer that follows the servers.
func (h Host) FixesKubelets() bool {
	return h.Distribution != "" && !h.FollowsServers
}
