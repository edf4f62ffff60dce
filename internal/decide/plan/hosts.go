package plan

import (
	"iter"
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

const (
	// mostControllers bounds the logins to a list with no roles. Members beyond it are found at their peer addresses.
	mostControllers = 32
	// sampledWorkers are read with the controllers. Where kubelets have a fixed server, the plan reads the rest.
	sampledWorkers = 3
)

// Inventory is the hosts as they are listed, before any is read. Its methods choose which to read.
type Inventory iter.Seq[Entry]

// Entry is one listed host.
type Entry struct {
	Host hostinfo.Host
	// Windows hosts are read only if they are asked for.
	Windows bool
}

// First returns what every look begins with: the controllers and the requested host, and a sample of the workers.
func (inv Inventory) First(request op.Request) (needed, sample []hostinfo.Host) {
	samples := request.Subject().Name != "" && !request.Recovers()
	for entry := range inv {
		switch worker := entry.Host.Listing.Worker; {
		case identify.Lists(entry.Host, request.Host), !worker && len(needed) < mostControllers:
			needed = append(needed, entry.Host)
		case worker && samples && !entry.Windows && len(sample) < sampledWorkers:
			sample = append(sample, entry.Host)
		}
	}
	return needed, sample
}

// At returns the hosts that are listed at any of these addresses, and are not among the known ones.
func (inv Inventory) At(addresses netname.Names, known []hostinfo.Host) []hostinfo.Host {
	return inv.unread(known, func(host hostinfo.Host) bool { return host.Listing.Addresses().Meets(addresses) })
}

// Staying returns the hosts, beyond the known ones, whose kubelets may have the target as their fixed server.
func (inv Inventory) Staying(target dependants.Target, known []hostinfo.Host) []hostinfo.Host {
	if !slices.ContainsFunc(known, hostinfo.Host.FixesKubelets) {
		return nil
	}
	return inv.unread(known, func(host hostinfo.Host) bool { return !target.Is(host) })
}

// MayHaveReturned returns the entries at which the host of a plan's Node would answer, had it come back.
func (inv Inventory) MayHaveReturned(planned op.Plan) []hostinfo.Host {
	return inv.unread(nil, func(host hostinfo.Host) bool {
		return identify.Lists(host, planned.Subject.Name) || identify.Lists(host, planned.Node.Name) ||
			host.Listing.Addresses().Meets(planned.Node.InternalIPs)
	})
}

func (inv Inventory) unread(known []hostinfo.Host, wanted func(hostinfo.Host) bool) (hosts []hostinfo.Host) {
	for entry := range inv {
		same := func(other hostinfo.Host) bool { return other.Key == entry.Host.Key }
		if !entry.Windows && wanted(entry.Host) && !slices.ContainsFunc(known, same) {
			hosts = append(hosts, entry.Host)
		}
	}
	return hosts
}

// Unlisted returns hosts at addresses that the inventory lacks, each to be tried with the login of a controller
// that worked. They have no keys yet.
func Unlisted(addresses netname.Names, known []hostinfo.Host) (hosts []hostinfo.Host) {
	i := slices.IndexFunc(known, func(host hostinfo.Host) bool {
		return host.Reached() && !host.Listing.Worker && host.Key != "localhost"
	})
	if i < 0 {
		return nil
	}
	for _, address := range addresses {
		hosts = append(hosts, hostinfo.Host{
			Listing:      hostinfo.Listing{Address: address, Sibling: known[i].Key},
			Installation: hostinfo.Installation{DataDir: known[i].DataDir},
		})
	}
	return hosts
}

// MayRunPods returns the hosts to ask for the pods of a draft's Node. A pod's UID proves whose it is, so a host that
// only resembles the Node's is asked too.
func MayRunPods(draft Draft) []hostinfo.Host {
	node := draft.Plan.Node
	return slices.DeleteFunc(draft.Findings.Snapshot.Hosts(draft.Findings.Facts), func(host hostinfo.Host) bool {
		resembles := host.Names().Has(node.Name) || host.Addresses.Meets(node.InternalIPs) ||
			identify.Lists(host, draft.Plan.Subject.Name)
		return !host.Reached() || !resembles
	})
}

// HasMember reports whether a host has answered, and is installed to run a member.
func HasMember(host hostinfo.Host) bool {
	return host.Role() == hostinfo.RoleController
}

// MayServeAPI reports whether a host may run an API server, going by its facts alone.
func MayServeAPI(host hostinfo.Host) bool { return HasMember(host) || host.ServesAPI }

// TargetLast puts the requested host behind the others, whose connections later steps can use again.
func TargetLast(hosts []hostinfo.Host, target string) []hostinfo.Host {
	if i := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return identify.Lists(host, target) }); i >= 0 {
		return slices.Concat(hosts[:i], hosts[i+1:], hosts[i:i+1])
	}
	return hosts
}
