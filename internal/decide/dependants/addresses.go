package dependants

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// published finds the API's own address, where that is the target's.
func (s search) published() (found []depend.Dependant) {
	add := func(host hostinfo.Host, address string) {
		// The distribution publishes what the name resolves to, as the cluster sees it.
		resolvesHere := address != "" && !netname.IsIP(address) && s.alone(s.APIEndpoints) && s.balancesNothing(address)
		if s.own.Has(address) || resolvesHere {
			found = append(found, depend.Dependant{
				Kind: depend.PublishedAddress, Host: host.String(), Address: address,
				Kubeconfig: host.APIAddressFile, ConfigKey: host.APIAddressKey, Distribution: host.Distribution,
			})
		}
	}
	add(hostinfo.Host{}, hostIn(s.Published))
	for _, host := range s.staying {
		if !host.Retired() {
			add(host, hostIn(host.APIAddress))
		}
	}
	return found
}

// balancesNothing reports whether no host has resolved a name to anything but the hosts that leave.
func (s search) balancesNothing(name string) bool {
	return !slices.ContainsFunc(s.Names, func(r Resolution) bool {
		return r.Name == name && len(r.Addresses) > 0 && !s.alone(r.Addresses)
	})
}

// publishedAddresses returns the API's addresses by the inventory and by the hosts that stay.
func (s search) publishedAddresses() netname.Names {
	addresses := netname.NamesOf(hostIn(s.Published))
	for _, host := range s.staying {
		addresses = addresses.With(hostIn(host.APIAddress))
	}
	return addresses
}

func (s search) names() (found []depend.Dependant) {
	for _, r := range s.Names {
		if s.stays(r.Host) && s.alone(r.Addresses) && !s.own.Has(r.Name) {
			found = append(found, depend.Dependant{
				Kind: depend.ResolvedName, Host: r.Host.String(), Address: r.Name, Resolved: r.Addresses,
			})
		}
	}
	return found
}

// NamesToResolve returns each name by which a host finds the API, to be resolved on that host, since its
// own /etc/hosts may be where the name is. One controller stands in for pods, and for hosts that were not asked.
func NamesToResolve(target Target, seen Seen) (lookups []Resolution) {
	s := newSearch(target, seen)
	var inCluster netname.Names
	for _, setting := range s.Settings {
		inCluster = inCluster.With(setting.Hosts()...)
	}
	for _, server := range s.KubeletServers {
		inCluster = inCluster.With(server.Host)
	}
	for _, host := range lists.Filter(s.staying, func(host hostinfo.Host) bool { return !host.Retired() }) {
		var names netname.Names
		for _, address := range []string{s.Published, host.APIAddress, host.KubeletServer} {
			names = names.With(hostIn(address))
		}
		if servesAPI(host) {
			names, inCluster = names.With(inCluster...), nil
		}
		for _, name := range lists.Filter(names, knownToHosts) {
			lookups = append(lookups, Resolution{Host: host, Name: name})
		}
	}
	return lookups
}

// knownToHosts tells a name that a host can resolve from an address, and from the name of a Service.
func knownToHosts(name string) bool {
	ofService := name == "kubernetes" || name == "kubernetes.default" || strings.Contains(name+".", ".svc.")
	return !netname.IsIP(name) && !netname.IsLoopback(name) && !ofService
}

// inUse returns every endpoint at which something was seen to look for the API.
func (s search) inUse() []depend.Endpoint {
	endpoints := []depend.Endpoint{depend.ParseEndpoint(s.Published)}
	for _, host := range s.Hosts {
		for _, address := range []string{host.APIAddress, host.KubeletServer, host.JoinAddress} {
			endpoints = append(endpoints, depend.ParseEndpoint(address))
		}
	}
	for _, setting := range s.Settings {
		for _, mention := range setting.Mentions {
			endpoints = append(endpoints, mention.Endpoint)
		}
	}
	return endpoints
}

// portsAt returns the ports at which the API is looked for at an address, or at a name for it.
func (s search) portsAt(address string) (ports []string, used bool) {
	for _, endpoint := range s.inUse() {
		resolves := func(r Resolution) bool { return r.Name == endpoint.Host && r.Addresses.Has(address) }
		if endpoint.Host != address && !slices.ContainsFunc(s.Names, resolves) {
			continue
		}
		if used = true; endpoint.Port != "" && !slices.Contains(ports, endpoint.Port) {
			ports = append(ports, endpoint.Port)
		}
	}
	if len(ports) == 0 {
		ports = []string{s.APIPort}
	}
	return ports, used
}

// Replacements lists where dependants could go instead: the cluster's balanced address, then each
// controller that stays. The caller picks the first at which the API answers.
func Replacements(target Target, seen Seen) (balanced, controllers []depend.Endpoint) {
	s := newSearch(target, seen)
	tied := slices.Concat(s.strandedAddresses(), s.published())
	for _, address := range s.publishedAddresses() {
		lost := s.leadsHere(address) || s.leaving.Has(address) || netname.IsLoopback(address) ||
			slices.ContainsFunc(tied, func(d depend.Dependant) bool { return d.Address == address }) ||
			slices.ContainsFunc(target.Later, func(later Target) bool { return later.ways().Has(address) })
		if ports, _ := s.portsAt(address); !lost {
			balanced = append(balanced, depend.Endpoint{Host: address, Port: ports[0]})
		}
	}
	for _, host := range lists.Filter(s.staying, servesAPI) {
		if !slices.ContainsFunc(target.Later, func(later Target) bool { return later.Is(host) }) {
			controllers = append(controllers, depend.Endpoint{Host: s.addressOf(host), Port: s.APIPort})
		}
	}
	return balanced, controllers
}

// addressOf picks the address at which the cluster knows a controller.
func (s search) addressOf(host hostinfo.Host) string {
	fixed := lists.Filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })
	for _, known := range []netname.Names{s.APIEndpoints, s.target.Taken, host.Listing.Addresses()} {
		if both := lists.Filter(fixed, known.Has); len(both) > 0 {
			return both[0]
		}
	}
	return cmp.Or(host.Listing.PrivateAddress, host.Listing.Address)
}

// hostIn returns the name or address in a URL, or in a host and port.
func hostIn(endpoint string) string { return depend.ParseEndpoint(endpoint).Host }
