package machine

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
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
		return reason.Of(reason.VMsRunning{Node: node, VMs: running})
	}
	return nil
}

// After returns the tenants without the replicas that go with the nodes of these plans.
func After(plans []op.Plan, tenants k8s.Tenants) k8s.Tenants {
	tenants.Replicas = slices.DeleteFunc(slices.Clone(tenants.Replicas), func(replica k8s.Replica) bool {
		return slices.ContainsFunc(plans, func(plan op.Plan) bool {
			return plan.Node != nil && plan.Node.Name == replica.Node
		})
	})
	return tenants
}
