package machineapi

import (
	"context"

	"github.com/unseat/unseat/internal/cluster"
)

// Tenants reads Longhorn's replicas and KubeVirt's virtual machines, where the cluster has those.
func (c Client) Tenants(ctx context.Context) (cluster.Tenants, error) {
	var tenants cluster.Tenants
	replicas, err := c.Workload.list(ctx, "longhorn.io", "Replica")
	if err != nil {
		return tenants, err
	}
	for _, item := range replicas {
		spec := func(field string) string { return text(&item, "spec", field) }
		staying := item.GetDeletionTimestamp() == nil
		tenants.Replicas = append(tenants.Replicas, cluster.Replica{
			Name: item.GetName(), Volume: spec("volumeName"), Node: spec("nodeID"),
			HasData: staying && spec("healthyAt")+spec("lastHealthyAt") != "",
			Healthy: staying && spec("healthyAt") != "" && spec("failedAt") == "",
		})
	}
	instances, err := c.Workload.list(ctx, "kubevirt.io", "VirtualMachineInstance")
	for _, item := range instances {
		if phase := text(&item, "status", "phase"); phase == "Succeeded" || phase == "Failed" {
			continue
		}
		vm := cluster.VM{Name: item.GetNamespace() + "/" + item.GetName(), Nodes: cluster.NamesOf(text(&item, "status", "nodeName"))}
		if text(&item, "status", "migrationState", "endTimestamp") == "" {
			vm.Nodes = vm.Nodes.With(text(&item, "status", "migrationState", "targetNode"))
		}
		tenants.VMs = append(tenants.VMs, vm)
	}
	return tenants, err
}
