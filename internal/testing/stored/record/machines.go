//go:build linux

package main

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/testing/lab"
)

// The Machines need no controller: one has no finalizer, and the other is as a controller would leave it.
const machines = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: machines.machine.openshift.io}
spec:
  group: machine.openshift.io
  scope: Namespaced
  names: {kind: Machine, plural: machines}
  versions: [{name: v1beta1, served: true, storage: true, ` +
	`schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata: {namespace: default, name: m-cp8}
status: {phase: Running, nodeRef: {name: cp8}}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata: {namespace: default, name: stuck, finalizers: [machine.machine.openshift.io]}
status: {phase: Deleting, errorMessage: its zone does not exist, conditions: [{type: Drained, status: "True"}]}
`

// playMachines removes a controller that a Machine owns, and releases a Machine that never had an instance.
func (r recorder) playMachines() {
	for document := range strings.SplitSeq(machines, "---\n") {
		var object unstructured.Unstructured
		check(yaml.Unmarshal([]byte(document), &object))
		resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
		check(lab.Await(object.GetName()+" to be accepted", func(ctx context.Context) error {
			_, err := r.Dynamic().Resource(resource).Namespace(object.GetNamespace()).Create(ctx, &object,
				metav1.CreateOptions{})
			return err
		}))
	}
	owned := []byte(`{"metadata": {"annotations": {"machine.openshift.io/machine": "default/m-cp8"}}}`)
	must(r.Kube().CoreV1().Nodes().Patch(context.Background(), "cp8", types.MergePatchType, owned, metav1.PatchOptions{}))

	r.finish("machine-deleted", 0, r.start("machine-deleted", "remove", "cp8", "--reset"))
	r.finish("machine-released", 0, r.start("machine-released", "remove", "--machine", "default/stuck",
		"--release", "--reset"))
}
