package inventory

import (
	"slices"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
)

// playbook is the groups by which a playbook tells the roles of a cluster's hosts.
type playbook struct {
	controllers, workers []string
	// clusters may hold hosts with neither role.
	clusters []string
	// kubespray has a meaning for ip, for a host named bastion, and for each host's name.
	kubespray bool
}

// etcdGroup is Kubespray's. Its hosts hold the members, so they are read as controllers are.
const etcdGroup = "etcd"

// playbooks has the most telling names first: beside those, a group such as master may well be a database's.
var playbooks = []playbook{
	{
		controllers: []string{"kube_control_plane", "kube-master", "kube_master"},
		workers:     []string{"kube_node", "kube-node", "calico_rr", "calico-rr"},
		clusters:    []string{"k8s_cluster", "k8s-cluster"},
		kubespray:   true,
	},
	// rancherfederal/rke2-ansible
	{controllers: []string{"rke2_servers"}, workers: []string{"rke2_agents"}, clusters: []string{"rke2_cluster"}},
	// k3s-ansible, now and earlier, and lablabs/ansible-role-rke2
	{
		controllers: []string{"server", "master", "masters"},
		workers:     []string{"agent", "agents", "node", "nodes", "worker", "workers"},
		clusters:    []string{"k3s_cluster", "k8s_cluster"},
	},
}

// playbookOf returns the first playbook for which there is a controller. If there is none, any host may be one,
// unless a playbook would call it a worker.
func playbookOf(hosts []*ansible.Host) (unknown playbook) {
	for _, p := range playbooks {
		if slices.ContainsFunc(hosts, func(host *ansible.Host) bool { return host.In(p.controllers...) }) {
			return p
		}
		unknown.workers = append(unknown.workers, p.workers...)
	}
	// Where the controllers' group has a name that we do not know, these often hold the controllers too.
	unknown.workers = slices.DeleteFunc(unknown.workers, func(group string) bool {
		return group == "node" || group == "nodes"
	})
	return unknown
}

// roleOf reports false for a host that is no part of the cluster, such as a balancer or a bastion.
func (p playbook) roleOf(host *ansible.Host) (role Role, inCluster bool) {
	switch controls, works := host.In(p.controllers...) || host.In(etcdGroup), host.In(p.workers...); {
	case controls && works:
		return ControllerWorker, true
	case controls:
		return Controller, true
	case works:
		return Worker, true
	}
	return "", len(p.controllers) == 0 || host.In(p.clusters...)
}
