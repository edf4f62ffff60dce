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
)

var (
	nodes   = schema.GroupVersionResource{Version: "v1", Resource: "nodes"}
	secrets = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}
	leases  = schema.GroupVersionResource{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"}
)

// nodeObjects returns what a kubelet keeps.
func nodeObjects(spec HostSpec) []objectRef {
	if !spec.isWorker() {
		return nil
	}
	return []objectRef{{nodes, "", spec.NodeName}, {leases, "kube-node-lease", spec.NodeName}}
}

// objectRef names one object that a distribution keeps.
type objectRef struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (o objectRef) String() string {
	return strings.TrimSuffix(o.resource.Resource, "s") + "/" + o.name
}

// Objects lists which of the objects that the distribution keeps for this host exist. For cp3 on k0s
// the whole list is etcdmember/cp3, controlnode/cp3, lease/k0s-ctrl-cp3, node/cp3, lease/cp3.
func (h *Host) Objects() (found []string, err error) {
	err = Await("an API server", func(ctx context.Context) error {
		found = nil
		for _, o := range h.lab.spec.Flavour.objects(h.Spec()) {
			if _, err := h.lab.get(ctx, o); err == nil {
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

func (h *Host) checkObjects(ctx context.Context) error {
	for _, o := range h.lab.spec.Flavour.objects(h.Spec()) {
		object, err := h.lab.get(ctx, o)
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
		if o.resource != EtcdMembers {
			continue
		}
		// Members of one name share an EtcdMember, and the last to start has it.
		id, _, _ := unstructured.NestedString(object.Object, "status", "memberID")
		if !slices.ContainsFunc(h.lab.controllers(),
			func(c *Host) bool { return id == strconv.FormatUint(c.MemberID(), 16) }) {
			return fmt.Errorf("%s has the member ID %q", o, id)
		}
	}
	return nil
}
