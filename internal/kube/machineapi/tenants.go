package machineapi

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// Tenants reads Longhorn's replicas and KubeVirt's virtual machines, where the cluster has those.
func (c Client) Tenants(ctx context.Context) (k8s.Tenants, error) {
	replicas, err := c.Workload.Replicas(ctx)
	tenants := k8s.Tenants{Replicas: replicas}
	if err != nil {
		return tenants, err
	}
	instances, err := c.Workload.list(ctx, "kubevirt.io", "VirtualMachineInstance")
	for _, item := range instances {
		if phase := text(&item, "status", "phase"); phase == "Succeeded" || phase == "Failed" {
			continue
		}
		vm := k8s.VM{
			Name: item.GetNamespace() + "/" + item.GetName(), Nodes: netname.NamesOf(text(&item, "status", "nodeName")),
		}
		if text(&item, "status", "migrationState", "endTimestamp") == "" {
			vm.Nodes = vm.Nodes.With(text(&item, "status", "migrationState", "targetNode"))
		}
		tenants.VMs = append(tenants.VMs, vm)
	}
	return tenants, err
}

// Replicas reads Longhorn's replicas, where the cluster has those.
func (s *Server) Replicas(ctx context.Context) (replicas []k8s.Replica, err error) {
	items, err := s.list(ctx, "longhorn.io", "Replica")
	for _, item := range items {
		spec := func(field string) string { return text(&item, "spec", field) }
		staying := item.GetDeletionTimestamp() == nil
		replicas = append(replicas, k8s.Replica{
			Name: item.GetName(), Volume: spec("volumeName"), Node: spec("nodeID"),
			HasData: staying && spec("healthyAt")+spec("lastHealthyAt") != "",
			Healthy: staying && spec("healthyAt") != "" && spec("failedAt") == "",
		})
	}
	return replicas, err
}

// addOnKinds are what add-ons keep for each node, under its name or with it in spec.node.
var addOnKinds = []schema.GroupKind{
	{Group: "longhorn.io", Kind: "Node"},
	{Group: "cilium.io", Kind: "CiliumNode"},
	{Group: "crd.projectcalico.org", Kind: "BlockAffinity"},
	{Group: "crd.projectcalico.org", Kind: "HostEndpoint"},
}

// AddOnObjects names the objects that Longhorn, Cilium and Calico keep for a node, as far as they can be read.
func (s *Server) AddOnObjects(ctx context.Context, node string) ([]string, error) {
	found := make([][]string, len(addOnKinds))
	var reading errgroup.Group
	for i, kind := range addOnKinds {
		reading.Go(func() error {
			items, err := s.list(ctx, kind.Group, kind.Kind)
			for _, item := range items {
				if cmp.Or(text(&item, "spec", "node"), item.GetName()) == node {
					object := k8s.Object{Kind: kind.String(), Namespace: item.GetNamespace(), Name: item.GetName()}
					found[i] = append(found[i], object.String())
				}
			}
			return err
		})
	}
	err := reading.Wait()
	return slices.Concat(found...), err
}
