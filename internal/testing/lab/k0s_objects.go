//go:build linux

package lab

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// The custom resources of k0s, for [Lab.Dynamic].
var (
	EtcdMembers  = schema.GroupVersionResource{Group: "etcd.k0sproject.io", Version: "v1beta1", Resource: "etcdmembers"}
	ControlNodes = schema.GroupVersionResource{
		Group: "autopilot.k0sproject.io", Version: "v1beta2", Resource: "controlnodes",
	}
)

var definitions = schema.GroupVersionResource{
	Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
}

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

func k0sObjects(spec HostSpec) []objectRef {
	var objects []objectRef
	if spec.isController() {
		objects = append(objects,
			objectRef{EtcdMembers, "", strings.ToLower(spec.MemberName)},
			objectRef{ControlNodes, "", strings.ToLower(spec.Hostname)},
			objectRef{leases, "kube-node-lease", "k0s-ctrl-" + spec.NodeName})
	}
	return append(objects, nodeObjects(spec)...)
}
