//go:build lab

package e2e

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	openShiftNamespace = "openshift-machine-api"
	openShiftFinalizer = "machine.machine.openshift.io"
	openShiftSkipDrain = "machine.openshift.io/exclude-node-draining"
	openShiftLabel     = "machine.openshift.io/cluster-api-cluster: lab"
)

// withMachineAPI gives the lab OpenShift's Machine API, with no Machines yet.
func withMachineAPI(s scene) machineWorld {
	s.t.Helper()
	w := machineWorld{scene: s, manager: s, group: openShiftGroup, version: "v1beta1", namespace: openShiftNamespace}
	s.createNamespace(w.namespace)
	if full {
		s.runReal("openshift-machine-api")
		return w
	}
	s.defineKinds(w.group, w.version, "Machine", "MachineSet")
	w.reconcile(w.machines(), w.openShiftStandIn)
	return w
}

// withOpenShift gives each controller the Machine "m-HOST", under the etcd operator's hook.
func withOpenShift(s scene) machineWorld {
	s.t.Helper()
	w := withMachineAPI(s)
	s.defineKinds(w.group, "v1", "ControlPlaneMachineSet")
	set := s.createObject(`{apiVersion: %s/v1, kind: ControlPlaneMachineSet, `+
		`metadata: {namespace: %s, name: cluster}, spec: {replicas: 3, state: Active}}`, w.group, w.namespace)
	w.own = func(w machineWorld, host string) {
		name := "m-" + host
		w.createOpenShiftMachine(name, goodZone, set, "machine.openshift.io/cluster-api-machine-role: master",
			"lifecycleHooks: {preDrain: [{name: EtcdQuorumOperator, owner: clusteroperator/etcd}]}")
		w.awaitMachine(name, "lab://")
		w.patchObject(w.machines(), name, fmt.Sprintf("{status: {nodeRef: {name: %s}, "+
			"addresses: [{type: InternalIP, address: %s}]}}", host, w.Host(host).Address()), "status")
		w.patchObject(w.nodeObjects(), host, fmt.Sprintf(`{metadata: {annotations: {machine.openshift.io/machine: %s/%s}}, `+
			`spec: {providerID: "lab://%[2]s"}}`, w.namespace, name))
	}
	for _, host := range s.Hosts() {
		w.own(w, host.Name())
	}
	w.reconcile(w.machines(), w.etcdOperatorStandIn)
	return w
}

func (w machineWorld) createOpenShiftMachine(name, zone string, owner *unstructured.Unstructured, labels, spec string) {
	w.t.Helper()
	w.createObject(`{apiVersion: %s/v1beta1, kind: Machine, metadata: {namespace: %s, name: %s,
		finalizers: [%s], labels: {%s, %s}, %s},
		spec: {providerSpec: {value: {zone: %s}}, %s}}`, w.group, w.namespace, name, openShiftFinalizer,
		openShiftLabel, labels, ownedBy(owner), zone, spec)
}

func ownedBy(owner *unstructured.Unstructured) string {
	if owner == nil {
		return ""
	}
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q, controller: true}]",
		owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
}

// createMachineSet returns the names of the set's Machines.
func (w machineWorld) createMachineSet(name, zone string, replicas int) (names []string) {
	w.t.Helper()
	set := w.createObject(`{apiVersion: %s/v1beta1, kind: MachineSet, metadata: {namespace: %s, name: %s},
		spec: {replicas: %d, selector: {matchLabels: {set: %[3]s}},
		template: {metadata: {labels: {set: %[3]s, %[5]s}}, spec: {providerSpec: {value: {zone: %s}}}}}}`,
		w.group, w.namespace, name, replicas, openShiftLabel, zone)
	for i := 0; i < replicas && !full; i++ {
		w.createOpenShiftMachine(fmt.Sprint(name, "-", i), zone, set, "set: "+name, "")
	}
	return w.awaitMachines("set="+name, replicas)
}

// etcdOperatorStandIn lifts its hook from a deleted Machine once no member has its address, and removes
// such a Machine's learner. It fails the test if the hook is ever skipped.
func (w machineWorld) etcdOperatorStandIn(ctx context.Context, m *unstructured.Unstructured) error {
	_, skips := m.GetAnnotations()[openShiftSkipDrain]
	if len(listOf(m, "spec", "lifecycleHooks", "preDrain")) == 0 {
		return nil
	}
	if skips {
		w.t.Errorf("Machine %s has %s while it has the quorum hook", m.GetName(), openShiftSkipDrain)
	}
	if m.GetDeletionTimestamp() == nil {
		return nil
	}
	switch id, learner, err := w.memberAt(addressOf(m)); {
	case learner:
		return w.RemoveMember(id)
	case id != 0 || err != nil:
		return err
	}
	return mergePatch(ctx, w.machines(), m.GetName(), "{spec: {lifecycleHooks: {preDrain: null}}}")
}

// openShiftStandIn is the Machine controller and its cloud, which keeps each instance as a ConfigMap.
func (w machineWorld) openShiftStandIn(ctx context.Context, m *unstructured.Unstructured) error {
	name, zone := m.GetName(), fieldOf(m, "spec", "providerSpec", "value", "zone")
	conditions := `{type: InstanceExists, status: "True"}`
	if zone != goodZone {
		conditions = `{type: InstanceExists, status: Unknown, reason: ErrorCheckingProvider, ` +
			`message: "Failed to check if machine exists: ` + zoneError(zone) + `"}`
	}
	if m.GetDeletionTimestamp() == nil {
		if zone == goodZone && fieldOf(m, "spec", "providerID") == "" {
			if err := w.createInstance(ctx, name); err != nil {
				return err
			}
		}
		return mergePatch(ctx, w.machines(), name, "{status: {conditions: ["+conditions+"]}}", "status")
	}

	_, skips := m.GetAnnotations()[openShiftSkipDrain]
	drained := skips || fieldOf(m, "status", "nodeRef", "name") == "" // its drain never ends by itself
	if drained {
		conditions += `, {type: Drained, status: "True"}`
	}
	err := mergePatch(ctx, w.machines(), name, "{status: {phase: Deleting, conditions: ["+conditions+"]}}", "status")
	if err != nil || !drained || zone != goodZone || len(listOf(m, "spec", "lifecycleHooks", "preTerminate")) > 0 {
		return err
	}
	if err := w.Kube().CoreV1().ConfigMaps(w.namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil &&
		!apierrors.IsNotFound(err) {
		return err
	}
	return w.finishMachine(ctx, m, openShiftFinalizer)
}

func (w machineWorld) createInstance(ctx context.Context, name string) error {
	_, err := w.Kube().CoreV1().ConfigMaps(w.namespace).
		Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return mergePatch(ctx, w.machines(), name, `{spec: {providerID: "lab://`+name+`"}}`)
}

func (w machineWorld) hasInstance(name string) bool {
	w.t.Helper()
	_, err := w.Kube().CoreV1().ConfigMaps(w.namespace).Get(w.t.Context(), name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		w.must(err)
	}
	return err == nil
}
