package machine

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// Vacated refuses while a node holds the last copy of a volume, or a virtual machine.
func Vacated(node string, tenants cluster.Tenants) *cluster.Refusal {
	if volumes := lastCopies(node, tenants.Replicas); len(volumes) > 0 {
		return cluster.Refuse(cluster.LastReplica, "node %s holds the last good replica of Longhorn volume %s", node, few(volumes)).
			Because(fmt.Sprintf("a replica on node %s has the data, and no other node has a healthy one", node)).
			Then("Bring the node up, request its eviction in Longhorn, and wait for the rebuilds. If the data is lost or not needed, delete the volume. Then run the same command again.")
	}
	var running cluster.Names
	for _, vm := range tenants.VMs {
		if vm.Nodes.Has(node) {
			running = running.With(vm.Name)
		}
	}
	if len(running) > 0 {
		return cluster.Refuse(cluster.VMRunning, "node %s still runs virtual machine %s", node, few(running)).
			Because(fmt.Sprintf("its VirtualMachineInstance has not ended, and is on node %s or migrating there", node)).
			Then("Migrate or stop each one, then run the same command again. On a dead node, stop it by force.")
	}
	return nil
}

// After returns the tenants without the replicas that go with the nodes of these plans.
func After(plans []cluster.Plan, tenants cluster.Tenants) cluster.Tenants {
	tenants.Replicas = slices.DeleteFunc(slices.Clone(tenants.Replicas), func(replica cluster.Replica) bool {
		return slices.ContainsFunc(plans, func(plan cluster.Plan) bool { return plan.Node != nil && plan.Node.Name == replica.Node })
	})
	return tenants
}

// lastCopies counts a failed replica too: all replicas on a dead node have failed.
func lastCopies(node string, replicas []cluster.Replica) cluster.Names {
	safe := map[string]bool{}
	for _, replica := range replicas {
		if replica.Healthy && replica.Node != node {
			safe[replica.Volume] = true
		}
	}
	var volumes []string
	for _, replica := range replicas {
		if replica.Node == node && replica.HasData && !safe[replica.Volume] {
			volumes = append(volumes, replica.Volume)
		}
	}
	slices.Sort(volumes)
	return slices.Compact(volumes)
}
