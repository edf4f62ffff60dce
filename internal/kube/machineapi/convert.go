package machineapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

func objectOf(item *unstructured.Unstructured) k8s.Object {
	return k8s.Object{
		Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName(), UID: string(item.GetUID()),
		Version: item.GetResourceVersion(), Deleting: item.GetDeletionTimestamp() != nil, Finalizers: item.GetFinalizers(),
	}
}

// controlPlaneLabels mark a Machine that may have an etcd member, each with the value it must have, if any.
var controlPlaneLabels = map[string]string{
	"cluster.x-k8s.io/control-plane":                "",
	"rke.cattle.io/etcd-role":                       "true",
	"machine.openshift.io/cluster-api-machine-role": "master",
}

func machineOf(api k8s.MachineAPI, item *unstructured.Unstructured, f fields) k8s.Machine {
	m := k8s.Machine{
		Object: objectOf(item), API: api, Cluster: f.Spec.ClusterName, Node: f.Status.NodeRef.Name,
		ProviderID: f.Spec.ProviderID,
		Failed:     f.Status.Phase == "Failed", Paused: f.conditions().of("Paused").Status == "True",
	}
	for label, value := range item.GetLabels() {
		if want, marks := controlPlaneLabels[label]; marks && (want == "" || want == value) {
			m.ControlPlane = true
		}
	}
	for _, skip := range []string{k8s.SkipDrain, k8s.SkipVolumeWait, k8s.SkipOpenShiftDrain} {
		if _, set := item.GetAnnotations()[skip]; set {
			m.Skips = append(m.Skips, skip)
		}
	}
	if m.Deleting {
		m.DeletedAt = item.GetDeletionTimestamp().UTC()
	}
	absorb(&m, "it", f)
	if api == k8s.OpenShiftAPI {
		readOpenShift(&m, f)
	} else {
		readClusterAPI(&m, item.GetAnnotations(), f)
	}
	return m
}

// absorb takes the traces and the errors of a Machine or of its infrastructure object.
func absorb(m *k8s.Machine, who string, f fields) {
	status := f.Status
	var addresses netname.Names
	for _, address := range status.Addresses {
		addresses = addresses.With(address.Address)
		if address.Type == corev1.NodeInternalIP {
			m.Addresses = m.Addresses.With(address.Address)
		}
	}
	trace := func(what, value string) {
		if value != "" {
			m.Traces = append(m.Traces, fmt.Sprintf("%s has %s %s", who, what, brief(value)))
		}
	}
	trace("provider ID", f.Spec.ProviderID)
	trace("node", status.NodeRef.Name)
	trace("address", addresses.String())
	trace("instance ID", cmp.Or(f.Spec.InstanceID, status.ProviderStatus.InstanceID, status.ProviderStatus.VMID))
	trace("provider task", cmp.Or(status.TaskRef, status.ProviderStatus.TaskRef))
	if status.Ready || status.InfrastructureReady || status.Initialization.Provisioned ||
		status.Initialization.InfrastructureProvisioned {
		trace("been", "provisioned")
	}
	complain(m, status.ErrorMessage, status.FailureMessage, status.Deprecated.V1Beta1.FailureMessage)
}

// complain keeps every error whole, since any word of any of them can decide whether a VM may exist.
func complain(m *k8s.Machine, messages ...string) {
	for _, message := range messages {
		if message = oneLine(message); message != "" && !slices.Contains(m.Errors, message) {
			m.Errors = append(m.Errors, message)
		}
	}
}

func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }

// brief makes one bounded line of a message that is only quoted, and never judged.
func brief(message string) string { return fmt.Sprintf("%.600s", oneLine(message)) }

// memberNamedIn returns the etcd member that a Node's annotations name, in the way of any distribution.
func memberNamedIn(annotations map[string]string) string {
	for _, distribution := range catalog.All {
		if name := distribution.Marks.MemberName(annotations); name != "" {
			return name
		}
	}
	return ""
}

func nodeOf(node *corev1.Node) k8s.MachineNode {
	annotations := node.Annotations
	seen := k8s.MachineNode{
		Name: node.Name, UID: string(node.UID), ProviderID: node.Spec.ProviderID,
		Member:    memberNamedIn(annotations),
		Harvester: node.Labels["harvesterhci.io/managed"] == "true",
		Promoting: annotations["harvesterhci.io/promote-status"] == "running",
		Ready: slices.ContainsFunc(node.Status.Conditions, func(each corev1.NodeCondition) bool {
			return each.Type == corev1.NodeReady && each.Status == corev1.ConditionTrue
		}),
	}
	if namespace, name, named := strings.Cut(annotations["machine.openshift.io/machine"], "/"); named {
		seen.Machine = k8s.MachineRef{API: k8s.OpenShiftAPI, Namespace: namespace, Name: name}
	}
	if name := annotations["cluster.x-k8s.io/machine"]; name != "" {
		seen.Machine = k8s.MachineRef{
			API: k8s.ClusterAPI, Namespace: annotations["cluster.x-k8s.io/cluster-namespace"], Name: name,
		}
	}
	return seen
}
