package kube

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// shortestLease is a kubelet's. A controller that stops gives its Lease up by setting it to a second,
// which a restart outlasts.
const shortestLease = 40 * time.Second

// ObjectsOf turns Kubernetes objects into plain types, and skips those of other kinds.
func ObjectsOf(items []unstructured.Unstructured) observed.Objects {
	var objects observed.Objects
	records := memberResources()
	for _, item := range items {
		object := k8s.Object{
			Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName(), UID: string(item.GetUID()),
			Version: item.GetResourceVersion(), Deleting: item.GetDeletionTimestamp() != nil, Finalizers: item.GetFinalizers(),
		}
		switch {
		case slices.ContainsFunc(records, func(r distro.Resource) bool { return r.Kind == object.Kind }):
			objects.Records, objects.RecordsKept = append(objects.Records, recordOf(object, item)), true
		case object.Kind == distro.ConfigMaps.Kind:
			objects.Roster = cmp.Or(rosterOf(object, item), objects.Roster)
		case object.Kind == distro.Nodes.Kind:
			objects.Nodes = append(objects.Nodes, nodeOf(object, item))
			objects.Records = append(objects.Records, recordsOn(object, item)...)
		default:
			if companion, is := companionOf(object, item); is {
				objects.Companions = append(objects.Companions, companion)
			}
		}
	}
	return objects
}

func companionOf(object k8s.Object, item unstructured.Unstructured) (k8s.Companion, bool) {
	kinds := companions(allMarks())
	if ownedByNode(item) || !isOwnLease(object.Name) {
		kinds = append(kinds, distro.NodeLease)
	}
	for _, kind := range kinds {
		if host, is := kind.For(object.Kind, object.Namespace, object.Name); is {
			renewed, _ := time.Parse(time.RFC3339, text(item, "spec", "renewTime"))
			companion := k8s.Companion{Object: object, For: host, OfNode: kind.OfNode, Renewed: renewed}
			if !renewed.IsZero() {
				seconds, _, _ := unstructured.NestedInt64(item.Object, "spec", "leaseDurationSeconds")
				companion.Expires = renewed.Add(max(time.Duration(seconds)*time.Second, shortestLease))
			}
			return companion, true
		}
	}
	return k8s.Companion{}, false
}

// recordsOn returns what a Node's annotations say of its member.
func recordsOn(node k8s.Object, item unstructured.Unstructured) (records []k8s.Record) {
	annotations := item.GetAnnotations()
	for _, marks := range allMarks() {
		if name := marks.MemberName(annotations); name != "" {
			records = append(records, k8s.Record{
				Object: node, Annotations: marks.Record, MemberName: name,
				PeerAddress: netname.Canonical(annotations[marks.Record+"node-address"]),
				Leave:       node.Deleting || strings.EqualFold(annotations[marks.Record+"remove"], "true"),
			})
		}
	}
	return records
}

func rosterOf(object k8s.Object, item unstructured.Unstructured) *k8s.Roster {
	if !slices.Contains(rosters(allMarks()), distro.Roster{Namespace: object.Namespace, Name: object.Name}) {
		return nil
	}
	roster := &k8s.Roster{Object: object, Voters: map[raft.ID]string{}}
	data, _, _ := unstructured.NestedStringMap(item.Object, "data")
	for key, address := range data {
		id, err := raft.ParseID(key)
		if err != nil {
			return nil // while it cannot reach etcd, the operator lists the Nodes by name instead
		}
		roster.Voters[id] = netname.Canonical(address)
	}
	return roster
}

func recordOf(object k8s.Object, item unstructured.Unstructured) k8s.Record {
	id, _ := raft.ParseID(text(item, "status", "memberID")) // a status that was never written has none
	leave, _, _ := unstructured.NestedBool(item.Object, "spec", "leave")
	return k8s.Record{
		Object: object, MemberID: id, Leave: leave,
		PeerAddress: netname.Canonical(text(item, "status", "peerAddress")),
		Joined:      conditionOf(statusOf(item), "Joined"),
	}
}

func nodeOf(object k8s.Object, item unstructured.Unstructured) k8s.Node {
	status := statusOf(item)
	node := k8s.Node{
		Object: object, Worker: !hasMember(item), Ready: conditionOf(status, "Ready"),
		MachineID: text(item, "status", "nodeInfo", "machineID"),
	}
	node.Cordoned, _, _ = unstructured.NestedBool(item.Object, "spec", "unschedulable")
	for _, address := range status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			node.InternalIPs = node.InternalIPs.With(address.Address)
		}
	}
	annotations := item.GetAnnotations()
	node.KubeletServer = annotations[depend.ServerAnnotation]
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
	return len(owners) > 0 && owners[0].Kind == distro.Nodes.Kind
}

func text(item unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(item.Object, path...)
	return value
}
