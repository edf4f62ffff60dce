package kube

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/cluster"
)

// The kinds that a host leaves behind.
const (
	kindNode        = "Node"
	kindLease       = "Lease"
	kindEtcdMember  = "EtcdMember"
	kindControlNode = "ControlNode"
)

var resources = map[string]schema.GroupVersionResource{
	kindNode:        {Version: "v1", Resource: "nodes"},
	kindLease:       {Group: "coordination.k8s.io", Version: "v1", Resource: "leases"},
	kindEtcdMember:  {Group: "etcd.k0sproject.io", Version: "v1beta1", Resource: "etcdmembers"},
	kindControlNode: {Group: "autopilot.k0sproject.io", Version: "v1beta2", Resource: "controlnodes"},
}

// controlPlaneLabels mark a control-plane Node, each with the value it must have, if any. k0s sets
// its own label at once, and the usual one up to a minute later.
var controlPlaneLabels = map[string]string{
	"node-role.kubernetes.io/control-plane": "",
	"node.k0sproject.io/role":               "control-plane",
}

const (
	// k0sLeasePrefix begins the name of the Lease that each k0s controller holds.
	k0sLeasePrefix = "k0s-ctrl-"
	// k0sOwnLeasePrefix begins the names of the Leases that belong to no host.
	k0sOwnLeasePrefix = "k0s-"
)

// ObjectsOf turns Kubernetes objects into plain types, and skips those of other kinds.
func ObjectsOf(items []unstructured.Unstructured) cluster.Objects {
	var objects cluster.Objects
	for _, item := range items {
		object := cluster.Object{
			Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName(), UID: string(item.GetUID()),
			Version: item.GetResourceVersion(), Deleting: item.GetDeletionTimestamp() != nil, Finalizers: item.GetFinalizers(),
		}
		switch object.Kind {
		case kindEtcdMember:
			objects.Records, objects.RecordsKept = append(objects.Records, recordOf(object, item)), true
		case kindNode:
			objects.Nodes = append(objects.Nodes, nodeOf(object, item))
		case kindControlNode:
			objects.Companions = append(objects.Companions, cluster.Companion{Object: object, For: object.Name})
		case kindLease:
			name, ofController := strings.CutPrefix(object.Name, k0sLeasePrefix)
			if object.Namespace == corev1.NamespaceNodeLease && (ofController || ownedByNode(item) || !strings.HasPrefix(name, k0sOwnLeasePrefix)) {
				renewed, _ := time.Parse(time.RFC3339, text(item, "spec", "renewTime"))
				objects.Companions = append(objects.Companions, cluster.Companion{Object: object, For: name, OfNode: !ofController, Renewed: renewed})
			}
		}
	}
	return objects
}

func recordOf(object cluster.Object, item unstructured.Unstructured) cluster.Record {
	id, _ := cluster.ParseID(text(item, "status", "memberID")) // a status that was never written has none
	leave, _, _ := unstructured.NestedBool(item.Object, "spec", "leave")
	return cluster.Record{
		Object: object, MemberID: id, Leave: leave,
		PeerAddress: cluster.Canonical(text(item, "status", "peerAddress")),
		Joined:      conditionOf(statusOf(item), "Joined"),
	}
}

func nodeOf(object cluster.Object, item unstructured.Unstructured) cluster.Node {
	status := statusOf(item)
	node := cluster.Node{Object: object, Worker: true, Ready: conditionOf(status, "Ready"), MachineID: text(item, "status", "nodeInfo", "machineID")}
	node.Cordoned, _, _ = unstructured.NestedBool(item.Object, "spec", "unschedulable")
	for _, address := range status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			node.InternalIPs = node.InternalIPs.With(address.Address)
		}
	}
	for label, value := range item.GetLabels() {
		if want, marks := controlPlaneLabels[label]; marks && (want == "" || want == value) {
			node.Worker = false
		}
	}
	annotations := item.GetAnnotations()
	node.Machine = annotations["machine.openshift.io/machine"]
	if machine := annotations["cluster.x-k8s.io/machine"]; machine != "" {
		node.Machine = annotations["cluster.x-k8s.io/cluster-namespace"] + "/" + machine
	}
	return node
}

// status is the part of a status that Nodes and EtcdMembers have in common.
type status struct {
	Addresses  []corev1.NodeAddress `json:"addresses"`
	Conditions []struct {
		Type   string `json:"type"`
		Status string `json:"status"`
	} `json:"conditions"`
}

func statusOf(item unstructured.Unstructured) status {
	var object struct {
		Status status `json:"status"`
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &object) // what is malformed is missing
	return object.Status
}

func conditionOf(status status, kind string) string {
	for _, condition := range status.Conditions {
		if condition.Type == kind {
			return condition.Status
		}
	}
	return ""
}

func ownedByNode(item unstructured.Unstructured) bool {
	owners := item.GetOwnerReferences()
	return len(owners) > 0 && owners[0].Kind == kindNode
}

func text(item unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(item.Object, path...)
	return value
}
