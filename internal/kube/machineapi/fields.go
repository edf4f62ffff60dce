package machineapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
