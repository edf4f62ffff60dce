//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/testing/lab"
)

const (
	clusterAPIGroup = "cluster.x-k8s.io"
	openShiftGroup  = "machine.openshift.io"
	providerGroup   = "infrastructure.cluster.x-k8s.io"

	// The lab's cloud has one zone that works, and one into which it may not look.
	goodZone  = "zone-a"
	blindZone = "zone-b"
	badZone   = "zone-x"
)

// machineWorld is a lab with one Machine API. Its Machine controller is the real one under
// `make test-full`, and a stand-in otherwise.
type machineWorld struct {
	scene
	// manager has the Machines. It is the lab itself, unless there is a management cluster.
	manager        scene
	group, version string
	namespace      string
	// own gives a host its Machine.
	own func(w machineWorld, host string)
}

// ownAgain gives a new Machine to a host that has joined in place of a removed one, in a subtest.
func (w machineWorld) ownAgain(s scene, host string) {
	s.t.Helper()
	w.scene, w.manager = s, s
	w.wantNoMachine("m-" + host)
	w.own(w, host)
}

func (w machineWorld) objects(plural string) dynamic.ResourceInterface {
	group := w.group
	if plural == "labmachines" {
		group = providerGroup
	}
	return w.manager.Dynamic().Resource(schema.GroupVersionResource{Group: group, Version: w.version, Resource: plural}).
		Namespace(w.namespace)
}

func (w machineWorld) machines() dynamic.ResourceInterface { return w.objects("machines") }

// machine returns a Machine, or nil if it is gone.
func (w machineWorld) machine(name string) *unstructured.Unstructured {
	w.t.Helper()
	m, err := w.machines().Get(w.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	w.must(err)
	return m
}

// awaitMachine waits until a Machine's JSON has each of texts.
func (w machineWorld) awaitMachine(name string, texts ...string) {
	w.t.Helper()
	w.must(lab.Await(fmt.Sprintf("Machine %s to show %q", name, texts), func(ctx context.Context) error {
		m, err := w.machines().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		m.SetManagedFields(nil)
		shown, err := m.MarshalJSON()
		for _, text := range texts {
			if !strings.Contains(string(shown), text) {
				return errors.New(string(shown))
			}
		}
		return err
	}))
}

func (w machineWorld) deleteMachine(name string) {
	w.t.Helper()
	w.must(w.machines().Delete(w.t.Context(), name, metav1.DeleteOptions{}))
}

func (w machineWorld) wantNoMachine(name string) {
	w.t.Helper()
	if m := w.machine(name); m != nil {
		w.t.Fatalf("Machine %s is still there: %v", name, m.Object["status"])
	}
}

// wantMachineAsItWas checks that nothing has marked a Machine or let it past a stage.
func (w machineWorld) wantMachineAsItWas(name string, deleting bool) {
	w.t.Helper()
	m := w.machine(name)
	if m == nil || (m.GetDeletionTimestamp() != nil) != deleting ||
		strings.Contains(fmt.Sprint(m.GetAnnotations()), "exclude-") {
		w.t.Fatalf("Machine %s was changed: %v", name, m)
	}
}

func mergePatch(
	ctx context.Context, resource dynamic.ResourceInterface, name, patch string, subresource ...string,
) error {
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(patch, "\t", " ")))
	if err == nil {
		_, err = resource.Patch(ctx, name, types.MergePatchType, data, metav1.PatchOptions{}, subresource...)
	}
	return err
}

func (s scene) patchObject(resource dynamic.ResourceInterface, name, patch string, subresource ...string) {
	s.t.Helper()
	s.must(mergePatch(s.t.Context(), resource, name, patch, subresource...))
}

func (s scene) nodeObjects() dynamic.ResourceInterface {
	return s.Dynamic().Resource(corev1.SchemeGroupVersion.WithResource("nodes"))
}

// createObject makes an object from YAML, as soon as its kind is served. If it exists, it is returned as it is.
func (s scene) createObject(format string, args ...any) *unstructured.Unstructured {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal(fmt.Appendf(nil, strings.ReplaceAll(format, "\t", " "), args...), object))
	resource := s.Dynamic().Resource(object.GroupVersionKind().GroupVersion().
		WithResource(strings.ToLower(object.GetKind()) + "s")).Namespace(object.GetNamespace())
	var made *unstructured.Unstructured
	var err error
	s.must(lab.Await(object.GetKind()+" to be served", func(ctx context.Context) error {
		if made, err = resource.Create(ctx, object, metav1.CreateOptions{}); apierrors.IsNotFound(err) {
			return err
		}
		return nil
	}))
	if apierrors.IsAlreadyExists(err) {
		made, err = resource.Get(s.t.Context(), object.GetName(), metav1.GetOptions{})
	}
	s.must(err)
	return made
}

// defineKinds serves kinds that take any field.
func (s scene) defineKinds(group, version string, kinds ...string) {
	s.t.Helper()
	for _, kind := range kinds {
		s.createObject(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: %[4]s.%[1]s, labels: {cluster.x-k8s.io/%[2]s: %[2]s}},
			spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s},
			versions: [{name: %[2]s, served: true, storage: true,
				subresources: {status: {}},
				schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			group, version, kind, strings.ToLower(kind)+"s")
	}
}

func (s scene) createNamespace(name string) {
	s.t.Helper()
	s.createObject(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, name)
}

// runReal installs a real controller's own definitions, and runs it until the test ends.
func (s scene) runReal(program string) {
	s.t.Helper()
	path, err := exec.LookPath(program)
	s.must(err)
	definitions, err := filepath.Glob(filepath.Join(filepath.Dir(path), "..", "share", program, "*.yaml"))
	if s.must(err); len(definitions) == 0 {
		s.t.Fatalf("%s has no definitions beside it: run make machine-tools", path)
	}
	for _, file := range definitions {
		text, err := os.ReadFile(file)
		s.must(err)
		name := s.createObject("%s", text).GetName()
		s.must(lab.Await(name+" to be served", func(ctx context.Context) error {
			plural, group, _ := strings.Cut(name, ".")
			return s.Kube().Discovery().RESTClient().Get().AbsPath("/apis", group, "v1beta1", plural).
				Param("limit", "1").Do(ctx).Error()
		}))
	}
	controller := s.Command(program)
	controller.Env = append(controller.Env, "KUBECONFIG="+s.Kubeconfig())
	startDaemon(s.t, controller)
}

// reconcile calls pass on each object, over and over, until the test ends. Like any controller, it
// meets an error by trying again.
func (s scene) reconcile(
	resource dynamic.ResourceInterface, pass func(context.Context, *unstructured.Unstructured) error,
) {
	ctx, done := s.t.Context(), make(chan struct{})
	s.t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		for ; ctx.Err() == nil; time.Sleep(150 * time.Millisecond) {
			if list, err := resource.List(ctx, metav1.ListOptions{}); err == nil {
				for i := range list.Items {
					_ = pass(ctx, &list.Items[i])
				}
			}
		}
	}()
}

// memberAt returns the member whose peer URL has an address, or zero.
func (s scene) memberAt(address string) (id uint64, learner bool, err error) {
	members, err := s.Members()
	for _, member := range members {
		if strings.Contains(member.PeerURLs[0], "//"+address+":") {
			return member.ID, member.IsLearner, nil
		}
	}
	return 0, false, err
}

func fieldOf(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func listOf(object *unstructured.Unstructured, path ...string) []any {
	value, _, _ := unstructured.NestedSlice(object.Object, path...)
	return value
}

func addressOf(machine *unstructured.Unstructured) string {
	for _, address := range listOf(machine, "status", "addresses") {
		return address.(map[string]any)["address"].(string)
	}
	return ""
}

// powerOffForGood leaves a host's Node as it is once the node controller has noticed.
func (s scene) powerOffForGood(host string) {
	s.t.Helper()
	s.must(s.Host(host).PowerOff())
	s.patchObject(s.nodeObjects(), host,
		`{status: {conditions: [{type: Ready, status: Unknown, reason: NodeStatusUnknown}]}}`, "status")
}

// awaitMachines waits until so many Machines have a label, and returns their names.
func (w machineWorld) awaitMachines(selector string, count int) (names []string) {
	w.t.Helper()
	w.must(lab.Await(fmt.Sprint(count, " Machines with ", selector), func(ctx context.Context) error {
		list, err := w.machines().List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return err
		}
		names = nil
		for _, m := range list.Items {
			names = append(names, m.GetName())
		}
		if len(names) != count {
			return fmt.Errorf("there are %v", names)
		}
		return nil
	}))
	return names
}

// finishMachine is how both controllers end: they delete the Node by its name, and let go.
func (w machineWorld) finishMachine(ctx context.Context, m *unstructured.Unstructured, finalizer string) error {
	if node := fieldOf(m, "status", "nodeRef", "name"); node != "" {
		if err := w.nodeObjects().Delete(ctx, node, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return withoutFinalizer(ctx, w.machines(), m, finalizer)
}

func withoutFinalizer(
	ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured, finalizer string,
) error {
	object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(name string) bool { return name == finalizer }))
	_, err := resource.Update(ctx, object, metav1.UpdateOptions{})
	return err
}
