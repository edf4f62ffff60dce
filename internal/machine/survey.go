package machine

import (
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// survey answers questions that join Machines and Nodes.
type survey struct{ cluster.MachineSurvey }

func find[T any](list []T, wanted func(T) bool) *T {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return &list[i]
	}
	return nil
}

func (s survey) machine(ref cluster.MachineRef) *cluster.Machine {
	return find(s.Machines, func(m cluster.Machine) bool { return m.Ref() == ref })
}

func (s survey) node(name string) *cluster.MachineNode {
	return find(s.Nodes, func(node cluster.MachineNode) bool { return node.Name == name })
}

// tied reports whether a Machine and a Node name each other, and the same instance. Names repeat
// from one cluster to the next, so one direction is not enough.
func tied(m cluster.Machine, node cluster.MachineNode) bool {
	return node.Machine == m.Ref() && m.Node == node.Name && (m.ProviderID == node.ProviderID || m.ProviderID == "" || node.ProviderID == "")
}

// ours returns the Machines of the Nodes' cluster. A management cluster has those of many.
func (s survey) ours() []cluster.Machine {
	type home struct{ namespace, cluster string }
	nodes, homes := map[cluster.MachineRef]cluster.MachineNode{}, map[home]bool{}
	for _, node := range s.Nodes {
		nodes[node.Machine] = node
	}
	for _, m := range s.Machines {
		if tied(m, nodes[m.Ref()]) {
			homes[home{m.Namespace, m.Cluster}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Machines), func(m cluster.Machine) bool { return !homes[home{m.Namespace, m.Cluster}] })
}

// traced adds what only a Node knows: that it has registered for the Machine.
func (s survey) traced(m cluster.Machine) cluster.Machine {
	if node := find(s.Nodes, func(node cluster.MachineNode) bool { return node.Machine == m.Ref() }); node != nil && m.Node == "" {
		m.Node, m.Traces = node.Name, append(slices.Clone(m.Traces), "node "+node.Name+" names it as its Machine")
	}
	return m
}
