package machine

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Vacated refuses while a node holds the last copy of a volume, or a virtual machine.
func Vacated(node string, tenants k8s.Tenants) *reason.Reason {
	if refusal := dependants.KeepsVolumes(node, tenants.Replicas); refusal != nil {
		return refusal
	}
	var running netname.Names
	for _, vm := range tenants.VMs {
		if vm.Nodes.Has(node) {
			running = running.With(vm.Name)
		}
	}
	if len(running) > 0 {
		return op.Refuse(codes.VMRunning, "node %s still runs virtual machine %s", node, few(running)).
			Because(fmt.Sprintf("its VirtualMachineInstance has not ended, and is on node %s or migrating there", node)).
			Then("Migrate or stop each one, then run the same command again. On a dead node, stop it by force.")
	}
	return nil
}

// After returns the tenants without the replicas that go with the nodes of these plans.
func After(plans []op.Plan, tenants k8s.Tenants) k8s.Tenants {
	tenants.Replicas = slices.DeleteFunc(slices.Clone(tenants.Replicas), func(replica k8s.Replica) bool {
		return slices.ContainsFunc(plans, func(plan op.Plan) bool { return plan.Node != nil && plan.Node.Name == replica.Node })
	})
	return tenants
}
