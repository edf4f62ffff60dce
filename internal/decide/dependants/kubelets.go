package dependants

import (
	"maps"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// ServerAnnotation is where an operator notes the server of a kubelet that unseat cannot ask.
const ServerAnnotation = "unseat.io/kubelet-server"

// kubelets believes each kubelet. A cluster's balanced address says nothing of those that joined before it had one.
func (s search) kubelets() (found []Dependant) {
	for _, host := range s.staying {
		servers := netname.NamesOf(ParseEndpoint(host.KubeletServer).Host, ParseEndpoint(host.KubeletNextServer).Host)
		if own := filter(servers, s.own.Has); len(own) > 0 && !host.Retired() {
			found = append(found, Dependant{Kind: Kubelet, Host: host, Node: host.NodeName, Address: own[0]})
		}
	}
	for _, node := range s.unasked() {
		if server := s.serverOf(node); s.own.Has(server) {
			found = append(found, Dependant{Kind: Kubelet, Node: node.Name, Address: server})
		}
	}
	return found
}

// serverOf returns what a Node's kubelet has said of its server, or else its operator.
func (s search) serverOf(node k8s.Node) string {
	if told, found := s.KubeletServers[node.Name]; found {
		return told.Host
	}
	return ParseEndpoint(node.KubeletServer).Host
}

// unasked returns the workers' Nodes whose kubelets have a fixed server, which no host has told us.
func (s search) unasked() []k8s.Node {
	if !slices.ContainsFunc(s.Hosts, func(host hostinfo.Host) bool { return servesAPI(host) && host.FixesKubelets() }) {
		return nil
	}
	return filter(s.stayingNodes, func(node k8s.Node) bool {
		host, answered := s.hostOf(node)
		told := answered && (host.KubeletServer != "" || host.Retired())
		return node.Worker && !told && !s.own.Meets(node.InternalIPs)
	})
}

// unaskedKubelets goes by the target's connections: a kubelet that is Ready always has one to its server.
// So may a pod on that Node, through the kubernetes Service, which is why this is only a suspicion.
func (s search) unaskedKubelets() (found []Dependant) {
	for _, node := range s.unasked() {
		if node.Ready == "True" && s.serverOf(node) == "" && s.connected(node) {
			found = append(found, Dependant{Kind: UnaskedKubelet, Node: node.Name})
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
func (s search) joinSettings() (found []Dependant) {
	for _, host := range s.staying {
		if host.ServesAPI && s.own.Has(host.JoinAddress) {
			found = append(found, Dependant{Kind: JoinSetting, Host: host, Address: host.JoinAddress})
		}
	}
	return found
}
