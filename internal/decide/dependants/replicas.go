package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// lastReplicas counts no copy on a Node that is gone or not Ready: Longhorn marks a replica of a
// detached volume as failed only when it next needs it.
func (s search) lastReplicas() []depend.Dependant {
	name, ready := s.target.NodeName(), map[string]bool{}
	for _, node := range s.stayingNodes {
		if node.Name == name {
			return nil // a successor has the name, and the replicas
		}
		ready[node.Name] = node.Ready == "True"
	}
	return lastReplicasOn(name, lists.Filter(s.Replicas, func(replica k8s.Replica) bool {
		return replica.Node == name || ready[replica.Node]
	}))
}

// lastReplicasOn counts a failed replica too: all replicas on a dead node have failed.
func lastReplicasOn(node string, replicas []k8s.Replica) (found []depend.Dependant) {
	safe := map[string]bool{}
	for _, replica := range replicas {
		if replica.Healthy && replica.Node != node {
			safe[replica.Volume] = true
		}
	}
	var volumes []string
	for _, replica := range replicas {
		if node != "" && replica.Node == node && replica.HasData && !safe[replica.Volume] {
			volumes = append(volumes, replica.Volume)
		}
	}
	slices.Sort(volumes)
	for _, volume := range slices.Compact(volumes) {
		found = append(found, depend.Dependant{Kind: depend.LastReplica, Node: node, Volume: volume})
	}
	return found
}

// KeepsVolumes refuses while a node holds the last good copy of a volume.
func KeepsVolumes(node string, replicas []k8s.Replica) *reason.Reason {
	return wouldLoseVolumes(lastReplicasOn(node, replicas))
}

func isReplica(d depend.Dependant) bool { return d.Kind == depend.LastReplica }

func wouldLoseVolumes(replicas []depend.Dependant) *reason.Reason {
	if len(replicas) == 0 {
		return nil
	}
	last := reason.LastReplicas{Node: replicas[0].Node}
	for _, d := range replicas {
		last.Volumes = append(last.Volumes, d.Volume)
	}
	return reason.Of(last)
}
