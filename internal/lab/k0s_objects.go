//go:build linux

package lab

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// The custom resources of k0s, for [Lab.Dynamic].
var (
	EtcdMembers  = schema.GroupVersionResource{Group: "etcd.k0sproject.io", Version: "v1beta1", Resource: "etcdmembers"}
	ControlNodes = schema.GroupVersionResource{Group: "autopilot.k0sproject.io", Version: "v1beta2", Resource: "controlnodes"}
)

var (
	definitions = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	nodes       = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	leases      = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

// definition is the least that makes a cluster-scoped resource with a status of its own.
const definition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: %s
  scope: Cluster
  names: {plural: %s, kind: %s}
  versions:
  - name: %s
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func (l *Lab) defineK0sResources() error {
	if l.spec.NoKubernetes {
		return nil
	}
	return Await("an API server", func(ctx context.Context) error {
		for kind, r := range map[string]schema.GroupVersionResource{"EtcdMember": EtcdMembers, "ControlNode": ControlNodes} {
			body := fmt.Appendf(nil, definition, r.Group, r.Resource, kind, r.Version)
			body = fmt.Appendf(body, "metadata: {name: %s}\n", r.GroupResource())
			_, err := l.dynamic.Resource(definitions).
				Patch(ctx, r.GroupResource().String(), types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: "lab"})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// objectRef names one object that k0s keeps.
type objectRef struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (o objectRef) String() string {
	return strings.TrimSuffix(o.resource.Resource, "s") + "/" + o.name
}

func k0sObjects(spec HostSpec) []objectRef {
	var objects []objectRef
	if spec.isController() {
		objects = append(objects,
			objectRef{EtcdMembers, "", strings.ToLower(spec.MemberName)},
			objectRef{ControlNodes, "", strings.ToLower(spec.Hostname)},
			objectRef{leases, "kube-node-lease", "k0s-ctrl-" + spec.NodeName})
	}
	if spec.isWorker() {
		objects = append(objects, objectRef{nodes, "", spec.NodeName}, objectRef{leases, "kube-node-lease", spec.NodeName})
	}
	return objects
}

// Objects lists which of the objects that k0s keeps exist under a name. For cp3 the whole list is
// etcdmember/cp3, controlnode/cp3, lease/k0s-ctrl-cp3, node/cp3, lease/cp3.
func (l *Lab) Objects(name string) ([]string, error) {
	return l.existing(k0sObjects(HostSpec{Hostname: name, MemberName: name, NodeName: strings.ToLower(name)}))
}

// Objects is [Lab.Objects] for the names that this host goes by, which may all differ.
func (h *Host) Objects() ([]string, error) {
	return h.lab.existing(k0sObjects(h.Spec()))
}

func (l *Lab) existing(objects []objectRef) (found []string, err error) {
	err = Await("an API server", func(ctx context.Context) error {
		found = nil
		for _, o := range objects {
			if _, err := l.get(ctx, o); err == nil {
				found = append(found, o.String())
			} else if !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
	return found, err
}

func (l *Lab) get(ctx context.Context, o objectRef) (*unstructured.Unstructured, error) {
	return l.dynamic.Resource(o.resource).Namespace(o.namespace).Get(ctx, o.name, metav1.GetOptions{})
}

func (h *Host) checkK0sObjects(ctx context.Context) error {
	for _, o := range k0sObjects(h.Spec()) {
		object, err := h.lab.get(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		if o.resource != EtcdMembers {
			continue
		}
		// Members of one name share an EtcdMember, and the last to start has it.
		id, _, _ := unstructured.NestedString(object.Object, "status", "memberID")
		if !slices.ContainsFunc(h.lab.controllers(), func(c *Host) bool { return id == strconv.FormatUint(c.MemberID(), 16) }) {
			return fmt.Errorf("%s has the member ID %q", o, id)
		}
	}
	return nil
}
