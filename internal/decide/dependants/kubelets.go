package dependants

import (
	"maps"
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// kubelets believes each kubelet. A cluster's balanced address says nothing of those that joined before it had one.
func (s search) kubelets() (found []depend.Dependant) {
	for _, host := range s.staying {
		servers := netname.NamesOf(hostIn(host.KubeletServer), hostIn(host.KubeletNextServer))
		if own := lists.Filter(servers, s.own.Has); len(own) > 0 && !host.Retired() {
			kubelet := depend.Dependant{Kind: depend.Kubelet, Host: host.String(), Node: host.NodeName, Address: own[0]}
			if host.Service != nil {
				kubelet.Kubeconfig, kubelet.Service = host.KubeletKubeconfig, host.Service.Name
			}
			found = append(found, kubelet)
		}
	}
	for _, node := range s.unasked() {
		if server := s.serverOf(node); s.own.Has(server) {
			found = append(found, depend.Dependant{Kind: depend.Kubelet, Node: node.Name, Address: server})
		}
	}
	return found
}

// serverOf returns what a Node's kubelet has said of its server, or else its operator.
func (s search) serverOf(node k8s.Node) string {
	if told, found := s.KubeletServers[node.Name]; found {
		return told.Host
	}
	return hostIn(node.KubeletServer)
}

// unasked returns the workers' Nodes whose kubelets have a fixed server, which no host has told us.
func (s search) unasked() []k8s.Node {
	if !slices.ContainsFunc(s.Hosts, func(host hostinfo.Host) bool { return servesAPI(host) && host.FixesKubelets() }) {
		return nil
	}
	return lists.Filter(s.stayingNodes, func(node k8s.Node) bool {
		host, answered := s.hostOf(node)
		told := answered && (host.KubeletServer != "" || host.Retired())
		return node.Worker && !told && !s.own.Meets(node.InternalIPs)
	})
}

// unaskedKubelets goes by the target's connections: a kubelet that is Ready always has one to its server.
// So may a pod on that Node, through the kubernetes Service, which is why this is only a suspicion.
func (s search) unaskedKubelets() (found []depend.Dependant) {
	for _, node := range s.unasked() {
		if node.Ready == "True" && s.serverOf(node) == "" && s.connected(node) {
			found = append(found, depend.Dependant{Kind: depend.UnaskedKubelet, Node: node.Name})
		}
	}
	return found
}

// connected reports whether the target's API server has a client on a Node.
func (s search) connected(node k8s.Node) bool {
	return slices.ContainsFunc(node.InternalIPs, func(address string) bool { return s.clients[address] })
}

// hasUnknownClients reports whether the target has a client at no address that we know. That may be a
// balancer or a pod, but also a kubelet behind NAT.
func (s search) hasUnknownClients() bool {
	unknown := maps.Clone(s.clients)
	forget := func(addresses netname.Names) {
		for _, address := range addresses {
			delete(unknown, address)
		}
	}
	for _, node := range s.Nodes {
		forget(node.InternalIPs)
	}
	for _, host := range s.Hosts {
		forget(host.Addresses)
	}
	forget(s.own)
	return len(unknown) > 0
}

// Unconfirmed returns the Ready Nodes whose kubelets may use the target, for all that was seen.
func Unconfirmed(target Target, seen Seen) (names []string) {
	if !target.HasAPI {
		return nil
	}
	s := newSearch(target, seen)
	blind := s.Clients == nil || s.hasUnknownClients()
	for _, node := range s.unasked() {
		if _, told := s.KubeletServers[node.Name]; node.Ready == "True" && !told && (blind || s.connected(node)) {
			names = append(names, node.Name)
		}
	}
	return names
}

// joinSettings finds the API-only servers of k3s and RKE2 that start from the target. A member starts from
// its own data, and an agent from the servers that it has seen. These have neither, before March 2025.
func (s search) joinSettings() (found []depend.Dependant) {
	for _, host := range s.staying {
		if host.ServesAPI && s.own.Has(host.JoinAddress) {
			found = append(found, depend.Dependant{Kind: depend.JoinSetting, Host: host.String(), Address: host.JoinAddress})
		}
	}
	return found
}
