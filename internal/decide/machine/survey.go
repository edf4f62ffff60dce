package machine

import (
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
)

// survey answers questions that join Machines and Nodes.
type survey struct{ k8s.MachineSurvey }

func find[T any](list []T, wanted func(T) bool) *T {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return &list[i]
	}
	return nil
}

func (s survey) machine(ref k8s.MachineRef) *k8s.Machine {
	return find(s.Machines, func(m k8s.Machine) bool { return m.Ref() == ref })
}

func (s survey) machines(wanted func(k8s.Machine) bool) []k8s.Machine {
	return slices.DeleteFunc(slices.Clone(s.Machines), func(m k8s.Machine) bool { return !wanted(m) })
}

func (s survey) node(name string) *k8s.MachineNode {
	return find(s.Nodes, func(node k8s.MachineNode) bool { return node.Name == name })
}

// tied reports whether a Machine and a Node name each other, and the same instance. Names repeat
// from one cluster to the next, so one direction is not enough.
func tied(m k8s.Machine, node k8s.MachineNode) bool {
	sameInstance := m.ProviderID == node.ProviderID || m.ProviderID == "" || node.ProviderID == ""
	return node.Machine == m.Ref() && m.Node == node.Name && sameInstance
}

// ours returns the Machines of the Nodes' cluster. A management cluster has those of many.
func (s survey) ours() []k8s.Machine {
	type home struct{ namespace, cluster string }
	nodes, homes := map[k8s.MachineRef]k8s.MachineNode{}, map[home]bool{}
	for _, node := range s.Nodes {
		nodes[node.Machine] = node
	}
	for _, m := range s.Machines {
		if tied(m, nodes[m.Ref()]) {
			homes[home{m.Namespace, m.Cluster}] = true
		}
	}
	return s.machines(func(m k8s.Machine) bool { return homes[home{m.Namespace, m.Cluster}] })
}

// traced adds what only a Node knows: that it has registered for the Machine.
func (s survey) traced(m k8s.Machine) k8s.Machine {
	node := find(s.Nodes, func(node k8s.MachineNode) bool { return node.Machine == m.Ref() })
	if node != nil && m.Node == "" {
		m.Node, m.Traces = node.Name, append(slices.Clone(m.Traces), "node "+node.Name+" names it as its Machine")
	}
	return m
}

// replacedBy returns the owner that may replace a Machine once it is deleted, or nil.
func replacedBy(m k8s.Machine) *k8s.MachineOwner {
	if m.Owner == nil || m.Owner.Replicas == 0 {
		return nil
	}
	return m.Owner
}
