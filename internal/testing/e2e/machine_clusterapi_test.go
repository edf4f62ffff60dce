//go:build lab

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unseat/unseat/internal/testing/lab"
)

const (
	clusterAPIFinalizer = "machine.cluster.x-k8s.io"
	providerFinalizer   = "labmachine." + providerGroup
	preTerminateHook    = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/"
	rancherHook         = preTerminateHook + "rke-bootstrap-cleanup"
)

// withClusterAPI has manager run Cluster API for the scene's cluster.
func withClusterAPI(s, manager scene, version, namespace string) machineWorld {
	s.t.Helper()
	w := machineWorld{scene: s, manager: manager, group: clusterAPIGroup, version: version, namespace: namespace}
	manager.createNamespace(namespace)
	manager.defineKinds(providerGroup, version, "LabMachine")
	if full {
		manager.runReal("cluster-api-" + version)
	} else {
		manager.defineKinds(clusterAPIGroup, version, "Cluster", "Machine")
		w.reconcile(w.machines(), w.clusterAPIStandIn())
	}
	w.reconcile(w.objects("labmachines"), w.providerStandIn)

	kubeconfig, err := os.ReadFile(s.Kubeconfig())
	s.must(err)
	manager.createObject(`{apiVersion: v1, kind: Secret, type: cluster.x-k8s.io/secret, stringData: {value: %q},
		metadata: {namespace: %s, name: local-kubeconfig, labels: {cluster.x-k8s.io/cluster-name: local}}}`,
		kubeconfig, namespace)
	manager.createObject(`{apiVersion: %s/%s, kind: Cluster, metadata: {namespace: %s, name: local}, `+
		`spec: {paused: false}}`, w.group, version, namespace)
	w.patchObject(w.objects("clusters"), "local",
		`{status: {infrastructureReady: true, initialization: {infrastructureProvisioned: true}}}`, "status")
	return w
}

// createClusterAPIMachine makes a Machine and its LabMachine. The metadata is more of the Machine's.
func (w machineWorld) createClusterAPIMachine(name, zone, metadata string) {
	w.t.Helper()
	w.manager.createObject(`{apiVersion: %s/%s, kind: LabMachine, spec: {zone: %s},
		metadata: {namespace: %s, name: %s, finalizers: [%s], labels: {cluster.x-k8s.io/cluster-name: local}}}`,
		providerGroup, w.version, zone, w.namespace, name, providerFinalizer)
	provider := "apiGroup: " + providerGroup
	if w.version == "v1beta1" {
		provider = fmt.Sprintf("apiVersion: %s/v1beta1, namespace: %s", providerGroup, w.namespace)
	}
	w.manager.createObject(`{apiVersion: %s/%s, kind: Machine, metadata: {namespace: %s, name: %s, finalizers: [%s], %s},
		spec: {clusterName: local, bootstrap: {dataSecretName: none},
		infrastructureRef: {%s, kind: LabMachine, name: %[4]s}}}`,
		w.group, w.version, w.namespace, name, clusterAPIFinalizer, metadata, provider)
}

// ownByClusterAPI gives a host the Machine "m-HOST".
func (w machineWorld) ownByClusterAPI(host, metadata string) {
	w.t.Helper()
	name, labels := "m-"+host, `cluster.x-k8s.io/control-plane: ""`
	if w.Host(host).Spec().Role == lab.Worker {
		labels = ""
	}
	w.createClusterAPIMachine(name, goodZone,
		fmt.Sprintf("labels: {cluster.x-k8s.io/cluster-name: local, %s}, %s", labels, metadata))
	instance := fmt.Sprintf(`{spec: {providerID: "lab://%s"}}`, name)
	addresses := fmt.Sprintf("addresses: [{type: InternalIP, address: %s}]", w.Host(host).Address())
	w.patchObject(w.nodeObjects(), host, instance)
	w.patchObject(w.objects("labmachines"), name, instance)
	w.patchObject(w.objects("labmachines"), name,
		"{status: {ready: true, initialization: {provisioned: true}, "+addresses+"}}", "status")
	if !full {
		w.patchObject(w.nodeObjects(), host, fmt.Sprintf("{metadata: {annotations: {cluster.x-k8s.io/machine: %s, "+
			"cluster.x-k8s.io/cluster-namespace: %s}}}", name, w.namespace))
		w.patchObject(w.machines(), name, instance)
		w.patchObject(w.machines(), name, fmt.Sprintf("{status: {nodeRef: {name: %s}, %s}}", host, addresses), "status")
	}
	w.awaitMachine(name, `"nodeRef"`, `"InternalIP"`)
	w.must(lab.Await("node "+host+" to name its Machine", func(ctx context.Context) error {
		node, err := w.Kube().CoreV1().Nodes().Get(ctx, host, metav1.GetOptions{})
		if err == nil && node.Annotations["cluster.x-k8s.io/machine"] != name {
			err = fmt.Errorf("it has %v", node.Annotations)
		}
		return err
	}))
}

// withHarvester makes the lab a Harvester: Cluster API v1beta1 in the same cluster, with Rancher's hook.
func withHarvester(s scene) machineWorld {
	s.t.Helper()
	w := withClusterAPI(s, s, "v1beta1", "fleet-local")
	w.own = func(w machineWorld, host string) {
		w.patchObject(w.nodeObjects(), host, `{metadata: {labels: {harvesterhci.io/managed: "true"}}}`)
		w.ownByClusterAPI(host, fmt.Sprintf("annotations: {%s: rke-bootstrap-controller}", rancherHook))
	}
	for _, host := range s.Hosts() {
		w.own(w, host.Name())
	}
	w.reconcile(w.machines(), w.rancherStandIn)
	return w
}

// rancherStandIn owns Rancher's hook: once the Machine has reached it, it sees the member out.
func (w machineWorld) rancherStandIn(ctx context.Context, m *unstructured.Unstructured) error {
	if m.GetAnnotations()[rancherHook] == "" ||
		!strings.Contains(fmt.Sprint(m.Object["status"]), "WaitingForPreTerminateHook") {
		return nil
	}
	id, _, err := w.memberAt(addressOf(m))
	if id != 0 {
		return w.RemoveMember(id)
	}
	if err != nil {
		return err
	}
	return mergePatch(ctx, w.machines(), m.GetName(), "{metadata: {annotations: {"+rancherHook+": null}}}")
}

// providerStandIn can delete an instance only in a zone that exists.
func (w machineWorld) providerStandIn(ctx context.Context, instance *unstructured.Unstructured) error {
	instances := w.objects("labmachines")
	if zone := fieldOf(instance, "spec", "zone"); zone != goodZone {
		return mergePatch(ctx, instances, instance.GetName(),
			`{status: {conditions: [{type: Ready, status: "False", reason: InstanceProvisionFailed,
			lastTransitionTime: "2026-01-01T00:00:00Z", message: "`+zoneError(zone)+`"}]}}`, "status")
	}
	if instance.GetDeletionTimestamp() == nil {
		return nil
	}
	return withoutFinalizer(ctx, instances, instance, providerFinalizer)
}

func zoneError(zone string) string {
	if zone == blindZone {
		return "Error 403: Required permission is missing"
	}
	return fmt.Sprintf("Error 404: The resource 'zones/%s' was not found, notFound", zone)
}

// clusterAPIStandIn takes a deleted Machine through Cluster API's stages. It evicts nothing: its drain
// ends once the node has had no pod for as long as the real one waits between two looks.
func (w machineWorld) clusterAPIStandIn() func(context.Context, *unstructured.Unstructured) error {
	occupied := map[string]time.Time{}
	return func(ctx context.Context, m *unstructured.Unstructured) error {
		if m.GetDeletionTimestamp() == nil {
			return nil
		}
		name, node := m.GetName(), fieldOf(m, "status", "nodeRef", "name")
		at := func(stage string) error {
			status := `{conditions: [{type: Deleting, status: "True", reason: ` + stage + `}]}`
			if w.version == "v1beta1" {
				status = "{v1beta2: " + status + "}"
			}
			return mergePatch(ctx, w.machines(), name, "{status: "+status+"}", "status")
		}
		if _, skips := m.GetAnnotations()["machine.cluster.x-k8s.io/exclude-node-draining"]; node != "" && !skips {
			pods, err := w.Kube().CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
			if err != nil {
				return err
			}
			if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil }) {
				occupied[name] = time.Now()
			}
			if time.Since(occupied[name]) < 20*time.Second {
				return at("DrainingNode")
			}
		}
		if strings.Contains(fmt.Sprint(m.GetAnnotations()), preTerminateHook) {
			return at("WaitingForPreTerminateHook")
		}
		if err := w.objects("labmachines").Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return at("WaitingForInfrastructureDeletion")
		}
		return w.finishMachine(ctx, m, clusterAPIFinalizer)
	}
}
