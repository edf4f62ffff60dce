package machineapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

// fields is what is read of a Machine of any API and version, and of an infrastructure object.
type fields struct {
	Spec struct {
		ClusterName       string `json:"clusterName"`
		ProviderID        string `json:"providerID"`
		InstanceID        string `json:"instanceID"`
		InfrastructureRef struct {
			APIVersion string `json:"apiVersion"` // v1beta1
			APIGroup   string `json:"apiGroup"`   // v1beta2
			Kind       string `json:"kind"`
			Name       string `json:"name"`
		} `json:"infrastructureRef"`
		LifecycleHooks struct {
			PreDrain     []hook `json:"preDrain"`
			PreTerminate []hook `json:"preTerminate"`
		} `json:"lifecycleHooks"`
	} `json:"spec"`
	Status struct {
		outcome
		Phase   string `json:"phase"`
		NodeRef struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
		Addresses []corev1.NodeAddress `json:"addresses"`

		// Each version of Cluster API also carries the other's conditions.
		V1Beta2    outcome `json:"v1beta2"`
		Deprecated struct {
			V1Beta1 outcome `json:"v1beta1"`
		} `json:"deprecated"`
		TaskRef             string `json:"taskRef"`
		Ready               bool   `json:"ready"`
		InfrastructureReady bool   `json:"infrastructureReady"`
		Initialization      struct {
			Provisioned               bool `json:"provisioned"`
			InfrastructureProvisioned bool `json:"infrastructureProvisioned"`
		} `json:"initialization"`

		ErrorMessage     string `json:"errorMessage"`
		AuthoritativeAPI string `json:"authoritativeAPI"`
		ProviderStatus   struct {
			InstanceID string     `json:"instanceId"`
			VMID       string     `json:"vmId"`
			TaskRef    string     `json:"taskRef"`
			Conditions conditions `json:"conditions"`
		} `json:"providerStatus"`
	} `json:"status"`
}

type outcome struct {
	Conditions     conditions `json:"conditions"`
	FailureMessage string     `json:"failureMessage"`
}

type hook struct {
	Name  string `json:"name"`
	Owner string `json:"owner"`
}

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type conditions []condition

func (c conditions) of(kind string) condition {
	if i := slices.IndexFunc(c, func(each condition) bool { return each.Type == kind }); i >= 0 {
		return c[i]
	}
	return condition{}
}

func (f fields) conditions() conditions {
	return slices.Concat(f.Status.V1Beta2.Conditions, f.Status.Conditions, f.Status.Deprecated.V1Beta1.Conditions)
}

func (f fields) infrastructureGroup() string {
	ref := f.Spec.InfrastructureRef
	return cmp.Or(ref.APIGroup, schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group)
}

// fieldsOf fails on a field of an unexpected type: it might have been the trace of an instance.
func fieldsOf(item *unstructured.Unstructured) (f fields, err error) {
	data, err := item.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		err = fmt.Errorf("%s is not as expected: %w", objectOf(item), err)
	}
	return f, err
}

func objectOf(item *unstructured.Unstructured) cluster.Object {
	return cluster.Object{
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

func machineOf(api cluster.MachineAPI, item *unstructured.Unstructured, f fields) cluster.Machine {
	m := cluster.Machine{
		Object: objectOf(item), API: api, Cluster: f.Spec.ClusterName, Node: f.Status.NodeRef.Name, ProviderID: f.Spec.ProviderID,
		Failed: f.Status.Phase == "Failed", Paused: f.conditions().of("Paused").Status == "True",
	}
	for label, value := range item.GetLabels() {
		if want, marks := controlPlaneLabels[label]; marks && (want == "" || want == value) {
			m.ControlPlane = true
		}
	}
	for _, skip := range []string{machine.SkipDrain, machine.SkipVolumeWait, machine.SkipOpenShiftDrain} {
		if _, set := item.GetAnnotations()[skip]; set {
			m.Skips = append(m.Skips, skip)
		}
	}
	if m.Deleting {
		m.DeletedAt = item.GetDeletionTimestamp().UTC()
	}
	absorb(&m, "it", f)
	if api == cluster.OpenShiftAPI {
		readOpenShift(&m, f)
	} else {
		readClusterAPI(&m, item.GetAnnotations(), f)
	}
	return m
}

// absorb takes the traces and the errors of a Machine or of its infrastructure object.
func absorb(m *cluster.Machine, who string, f fields) {
	status := f.Status
	var addresses cluster.Names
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
	if status.Ready || status.InfrastructureReady || status.Initialization.Provisioned || status.Initialization.InfrastructureProvisioned {
		trace("been", "provisioned")
	}
	complain(m, status.ErrorMessage, status.FailureMessage, status.Deprecated.V1Beta1.FailureMessage)
}

func complain(m *cluster.Machine, messages ...string) {
	const most = 4
	for _, message := range messages {
		if message = brief(message); message != "" && len(m.Errors) < most && !slices.Contains(m.Errors, message) {
			m.Errors = append(m.Errors, message)
		}
	}
}

// brief makes one bounded line of a controller's message.
func brief(message string) string {
	return fmt.Sprintf("%.600s", strings.Join(strings.Fields(message), " "))
}

func readOpenShift(m *cluster.Machine, f fields) {
	status, hooks := f.Status, f.Spec.LifecycleHooks
	m.Paused = m.Paused || status.AuthoritativeAPI != "" && status.AuthoritativeAPI != "MachineAPI"
	switch exists := status.Conditions.of("InstanceExists"); {
	case exists.Status == "True":
		m.Traces = append(m.Traces, "its provider has seen the instance")
	case exists.Reason == "InstanceMissing":
		m.Traces = append(m.Traces, "its provider saw the instance once, and no longer finds it")
	case exists.Reason == "InstanceNotCreated":
		m.NotCreated = true
	default:
		complain(m, exists.Message)
	}
	// The controller clears errorMessage when the deletion begins. These stay.
	for _, each := range status.ProviderStatus.Conditions {
		if each.Status == "False" {
			complain(m, each.Message)
		} else if each.Status == "True" && strings.HasPrefix(each.Type, "MachineCreat") {
			m.Traces = append(m.Traces, "its provider says that it created the instance")
		}
	}
	for _, each := range hooks.PreDrain {
		m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreDrainHook, Name: each.Name, Owner: each.Owner})
	}
	for _, each := range hooks.PreTerminate {
		m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreTerminateHook, Name: each.Name, Owner: each.Owner})
	}
	switch drained := status.Conditions.of("Drained").Status == "True"; {
	case !m.Deleting:
	case !slices.Contains(m.Finalizers, machine.OpenShiftFinalizer):
		m.Stage = cluster.StageOtherFinalizer
	case status.Phase != "Deleting":
		m.Stage = cluster.StageNotBegun
	case !drained && len(hooks.PreDrain) > 0:
		m.Stage = cluster.StagePreDrainHook
	case !drained:
		m.Stage = cluster.StageDrain
	case len(hooks.PreTerminate) > 0:
		m.Stage = cluster.StagePreTerminateHook
	default:
		m.Stage = cluster.StageInfrastructure
	}
}

// olderStages are the conditions by which a release before 1.9 shows its stage, the latest stage first:
// one that was skipped half-way stays false.
var olderStages = []struct {
	condition string
	stage     cluster.DeletionStage
}{
	{"PreTerminateDeleteHookSucceeded", cluster.StagePreTerminateHook},
	{"VolumeDetachSucceeded", cluster.StageVolumeDetach},
	{"DrainingSucceeded", cluster.StageDrain},
	{"PreDrainDeleteHookSucceeded", cluster.StagePreDrainHook},
}

func readClusterAPI(m *cluster.Machine, annotations map[string]string, f fields) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch prefix, name, _ := strings.Cut(key, "/"); prefix {
		case "pre-drain.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreDrainHook, Name: cmp.Or(name, key), Owner: brief(annotations[key])})
		case "pre-terminate.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreTerminateHook, Name: cmp.Or(name, key), Owner: brief(annotations[key])})
		}
	}
	_, paused := annotations["cluster.x-k8s.io/paused"]
	m.Paused = m.Paused || paused
	all := f.conditions()
	switch deleting := all.of("Deleting"); {
	case !m.Deleting:
	case !slices.Contains(m.Finalizers, "machine.cluster.x-k8s.io"):
		m.Stage = cluster.StageOtherFinalizer
	case deleting.Status == "True":
		m.Stage, m.StageDetail = cluster.DeletionStage(deleting.Reason), brief(deleting.Message)
	case all.of(olderStages[0].condition).Status == "True":
		m.Stage = cluster.StageInfrastructure
	default:
		m.Stage = cluster.StageNotBegun
		for _, older := range olderStages {
			if shown := all.of(older.condition); shown.Status == "False" {
				m.Stage, m.StageDetail = older.stage, brief(shown.Message)
				break
			}
		}
	}
}

// absorbInfrastructure adds the provider's object, which learns of an instance before the Machine does.
func absorbInfrastructure(m *cluster.Machine, group string, item *unstructured.Unstructured) error {
	m.Infrastructure = &cluster.Infrastructure{Object: objectOf(item), Group: group}
	f, err := fieldsOf(item)
	absorb(m, m.Infrastructure.String(), f)
	for _, each := range f.conditions() {
		if each.Status != "True" && each.Type != "Paused" && each.Type != "Deleting" {
			complain(m, each.Message)
		}
	}
	return err
}

func nodeOf(node *corev1.Node) cluster.MachineNode {
	annotations := node.Annotations
	seen := cluster.MachineNode{
		Name: node.Name, UID: string(node.UID), ProviderID: node.Spec.ProviderID,
		Member:    cmp.Or(annotations["etcd.rke2.cattle.io/node-name"], annotations["etcd.k3s.cattle.io/node-name"]),
		Harvester: node.Labels["harvesterhci.io/managed"] == "true", Promoting: annotations["harvesterhci.io/promote-status"] == "running",
		Ready: slices.ContainsFunc(node.Status.Conditions, func(each corev1.NodeCondition) bool {
			return each.Type == corev1.NodeReady && each.Status == corev1.ConditionTrue
		}),
	}
	if namespace, name, named := strings.Cut(annotations["machine.openshift.io/machine"], "/"); named {
		seen.Machine = cluster.MachineRef{API: cluster.OpenShiftAPI, Namespace: namespace, Name: name}
	}
	if name := annotations["cluster.x-k8s.io/machine"]; name != "" {
		seen.Machine = cluster.MachineRef{API: cluster.ClusterAPI, Namespace: annotations["cluster.x-k8s.io/cluster-namespace"], Name: name}
	}
	return seen
}
