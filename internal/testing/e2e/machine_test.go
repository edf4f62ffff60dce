//go:build lab

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// byKubeconfig starts unseat with no inventory.
func (s scene) byKubeconfig(args ...string) *process {
	s.t.Helper()
	return s.launch(append(args, "--kubeconfig", s.Kubeconfig())...)
}

// finding returns the doctor's one finding on a subject, and checks that it mentions each of mentions.
func (e ending) finding(subject string, mentions ...string) op.Finding {
	e.t.Helper()
	var diagnosis struct{ Findings []op.Finding }
	lab.Must(e.t, json.Unmarshal([]byte(e.succeeded().stdout), &diagnosis))
	found := slices.DeleteFunc(diagnosis.Findings, func(finding op.Finding) bool { return finding.Subject != subject })
	if len(found) != 1 {
		e.t.Fatalf("want one finding on %s\n%s", subject, e.transcript)
	}
	for _, mention := range mentions {
		if !strings.Contains(fmt.Sprint(found[0]), mention) {
			e.t.Fatalf("the finding on %s does not mention %q\n%s", subject, mention, e.transcript)
		}
	}
	return found[0]
}

// pinAgent runs a Deployment that tolerates a cordon and a dead node, as Rancher makes fleet-agent do.
func (s scene) pinAgent(node string) {
	s.t.Helper()
	s.createNamespace("cattle-fleet-local-system")
	s.createObject(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: cattle-fleet-local-system,
		name: fleet-agent},
		spec: {selector: {matchLabels: {app: fleet-agent}}, template: {metadata: {labels: {app: fleet-agent}}, spec: {
			containers: [{name: agent, image: agent}], nodeSelector: {kubernetes.io/hostname: %s},
			tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists},
			{key: node.kubernetes.io/unreachable, operator: Exists}]}}}}`, node)
	s.awaitAgents(node, 1)
}

// awaitAgents waits until so many of the agent's pods have landed on a node.
func (s scene) awaitAgents(node string, count int) {
	s.t.Helper()
	s.must(lab.Await("fleet-agent to land on "+node, func(ctx context.Context) error {
		pods, err := s.Kube().CoreV1().Pods("cattle-fleet-local-system").
			List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
		if err == nil && len(pods.Items) < count {
			err = fmt.Errorf("it has %d pods there", len(pods.Items))
		}
		return err
	}))
}

func TestHarvesterNodeWhoseMachineDrainsForEver(t *testing.T) {
	w := withHarvester(newScene(t, lab.Spec{Flavour: lab.RKE2, Controllers: true}))
	const machine = "Machine fleet-local/m-cp3"
	w.pinAgent("cp3")
	w.powerOffForGood("cp3")
	w.patchObject(w.nodeObjects(), "cp3", "{spec: {unschedulable: true}}")
	w.deleteMachine("m-cp3")
	if full {
		w.awaitAgents("cp3", 3) // two passes of the real drain, each answered by a new pod
	}
	w.awaitMachine("m-cp3", "DrainingNode")
	w.wantMembers("cp1", "cp2", "cp3")

	w.run("the doctor explains it with a kubeconfig alone", func(s scene) {
		s.byKubeconfig("doctor").wait().finding(machine, "DrainingNode", "fleet-agent lands on node cp3 again",
			"likely a voter", "kubectl delete node cp3 is not safe", "unseat remove cp3 -c INVENTORY", "--gone")
	})
	w.run("and knows from the hosts that it is a dead voter", func(s scene) {
		s.unseat("doctor").finding(machine, "is still a voter in etcd, and is dead", "--member-id "+s.id("cp3").String())
	})
	w.run("a volume's last replica is refused", func(s scene) {
		s.defineKinds("longhorn.io", "v1beta2", "Replica")
		replica := `{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {namespace: default, name: r-%s}, ` +
			`spec: {volumeName: pvc-1, nodeID: %[1]s, healthyAt: %q, failedAt: %q}}`
		s.createObject(replica, "cp3", "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z")
		s.createObject(replica, "cp2", "", "") // still rebuilding
		s.remove("cp3", "--gone").refused(codes.LastReplica, "pvc-1", "cp3")
		s.createObject(replica, "cp1", "2026-01-01T00:00:00Z", "")
	})
	w.run("so is a virtual machine", func(s scene) {
		s.defineKinds("kubevirt.io", "v1", "VirtualMachineInstance")
		s.createObject(`{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {namespace: default, name: db}}`)
		instances := s.Dynamic().Resource(schema.GroupVersionResource{
			Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances",
		}).Namespace("default")
		s.patchObject(instances, "db", "{status: {phase: Running, nodeName: cp3}}", "status")
		s.remove("cp3", "--gone").refused(codes.VMRunning, "default/db")
		s.patchObject(instances, "db", "{status: {nodeName: cp1}}", "status")
	})
	w.wantMembers("cp1", "cp2", "cp3")
	w.wantMachineAsItWas("m-cp3", true)

	// A second hook keeps the run waiting, so that it can be killed and a worker promoted meanwhile.
	w.patchObject(w.machines(), "m-cp3", "{metadata: {annotations: {"+preTerminateHook+"audit: auditor}}}")
	first := w.start("remove", "cp3", "--gone", "--yes")
	w.awaitMachine("m-cp3", "exclude-node-draining", "exclude-wait-for-node-volume-detach", "WaitingForPreTerminateHook")
	w.wantMembers("cp1", "cp2")
	first.kill()
	_, err := w.Join(lab.HostSpec{Name: "promoted"})
	w.must(err)
	second := w.start("remove", "cp3", "--gone", "--yes")
	second.awaitText("Resuming")
	w.awaitMachine("m-cp3", "audit")
	w.patchObject(w.machines(), "m-cp3", "{metadata: {annotations: {"+preTerminateHook+"audit: null}}}")
	second.wait().is(op.Removed, w.id("cp3")).says(machine+" is gone", "Harvester promotes a worker")

	w.wantMembers("cp1", "cp2", "promoted")
	w.wantNoMachine("m-cp3")
	w.wantNoObjects("cp3")
	w.wantFreeClaim()
	w.wantMachineAsItWas("m-cp2", false)
	w.remove("cp3", "--gone").is(op.AlreadyRemoved, w.id("cp3"))
}

func TestClusterAPIMachineInAManagementCluster(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: append(lab.Hosts(3), lab.HostSpec{Name: "w1", Role: lab.Worker})})
	manager := scene{lab.New(t, lab.Spec{Hosts: []lab.HostSpec{{Name: "manager"}}}), t}
	w := withClusterAPI(s, manager, "v1beta2", "tenants")
	manager.defineKinds("controlplane.cluster.x-k8s.io", "v1beta2", "KubeadmControlPlane")
	plane := manager.createObject(`{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, ` +
		`kind: KubeadmControlPlane, metadata: {namespace: tenants, name: plane}, spec: {replicas: 3}}`)
	for _, host := range []string{"cp1", "cp2", "cp3"} {
		w.ownByClusterAPI(host, ownedBy(plane))
	}
	w.ownByClusterAPI("w1", "")
	managed := func(args ...string) []string { return append(args, "--management-kubeconfig", manager.Kubeconfig()) }

	w.remove("cp3", "--reset").refused(codes.ManagedElsewhere,
		"--management-kubeconfig", "kubectl -n tenants delete machine.cluster.x-k8s.io m-cp3")
	w.remove(managed("w1", "--reset")...).refused(codes.ManagedElsewhere,
		"kubectl -n tenants delete machine.cluster.x-k8s.io m-w1")
	consent := w.remove(managed("cp3")...).refused(codes.ConsentNeeded, "destroys its instance",
		"--reset", "KubeadmControlPlane tenants/plane has replicas: 3")
	w.wantUntouched("cp3", "w1")

	// A member that joins before the leave undoes the run, and the Machine must not have been touched.
	hold := w.hold("cp3", "systemctl stop")
	undone := w.start(managed("remove", "cp3", "--reset", "--yes")...)
	w.must(hold.Await())
	learner, err := w.AddUnstartedMember(w.Address(99), true)
	w.must(errors.Join(err, hold.Release()))
	undone.wait().refused(codes.MembershipChanged)
	w.wantIntact("cp3")
	w.wantMachineAsItWas("m-cp3", false)
	w.must(w.RemoveMember(learner))

	// A hook that nobody lifts leaves the Machine and its Node, and the next run finishes both.
	w.patchObject(w.machines(), "m-cp3", "{metadata: {annotations: {"+preTerminateHook+"audit: auditor}}}")
	w.remove(managed("cp3", "--reset", "--drain-timeout", "3s")...).refused(codes.WorkLeft,
		"Machine tenants/m-cp3 is still there")
	w.awaitMachine("m-cp3", "audit", "deletionTimestamp", "exclude-node-draining")
	if !w.cordoned("cp3") {
		t.Fatal("the Node must stay, cordoned, for as long as its Machine does")
	}
	w.wantFreeClaim()
	again := w.start(managed("remove", "cp3", "--member-id", w.id("cp3").String(), "--yes")...)
	again.awaitText("DeleteMachine")
	w.patchObject(w.machines(), "m-cp3", "{metadata: {annotations: {"+preTerminateHook+"audit: null}}}")
	again.wait().is(op.AlreadyRemoved, w.id("cp3")).says("replaces the node and does not shrink")
	w.wantRemoved("cp3")
	w.wantNoMachine("m-cp3")
	w.follow(consent).is(op.AlreadyRemoved, w.id("cp3"))

	// Under Cluster API, the finalizer that waits for an instance is the provider's.
	w.createClusterAPIMachine("typo", badZone, "labels: {cluster.x-k8s.io/cluster-name: local}")
	w.awaitMachine("typo", clusterAPIFinalizer)
	w.deleteMachine("typo")
	w.awaitMachine("typo", "WaitingForInfrastructureDeletion")
	manager.byKubeconfig("remove", "--machine", "tenants/typo", "--release", "--yes").wait().is(op.Removed, 0).
		says("removed finalizer " + providerFinalizer + " from LabMachine tenants/typo")
	w.wantNoMachine("typo")
}

func TestOpenShiftMachinesInAZoneThatDoesNotExist(t *testing.T) {
	w := withMachineAPI(newScene(t, lab.Spec{Hosts: lab.Hosts(1), RBAC: true}))
	role, err := filepath.Abs("../../../deploy/rbac-machines.yaml")
	w.must(err)
	if output, err := w.Command("kubectl", "--kubeconfig", w.Kubeconfig(), "create", "--validate=false", "-f", role).
		CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	limited := w.kubeconfigWith(func(config *clientcmdapi.Config) {
		for _, user := range config.AuthInfos {
			user.Impersonate, user.ImpersonateGroups = "operator", []string{"unseat"}
		}
	})
	remove := func(args ...string) ending {
		t.Helper()
		return w.launch(slices.Concat([]string{"remove", "--yes", "--kubeconfig", limited}, args)...).wait()
	}
	const in = openShiftNamespace + "/"
	w.createOpenShiftMachine("typo", badZone, nil, "", "")
	w.createOpenShiftMachine("fresh", badZone, nil, "", "")
	w.createOpenShiftMachine("hooked", badZone, nil, "", "lifecycleHooks: {preTerminate: [{name: Audit, owner: auditor}]}")
	w.createOpenShiftMachine("blind", blindZone, nil, "", "")
	w.createOpenShiftMachine("edited", goodZone, nil, "", "")
	w.awaitMachine("edited", "lab://")
	w.patchObject(w.machines(), "edited", "{spec: {providerSpec: {value: {zone: "+badZone+"}}}}")
	w.patchObject(w.machines(), "typo",
		`{metadata: {finalizers: [`+openShiftFinalizer+`, example.com/audit], annotations: {`+openShiftSkipDrain+`: ""}}}`)
	w.awaitMachine("fresh", "ErrorCheckingProvider")
	for _, name := range []string{"typo", "hooked", "blind", "edited"} {
		w.awaitMachine(name, "ErrorCheckingProvider")
		w.deleteMachine(name)
		w.awaitMachine(name, `"Drained"`)
	}
	workers := w.createMachineSet("workers", badZone, 20)
	for _, name := range workers {
		w.awaitMachine(name, "ErrorCheckingProvider")
	}

	doctor := w.byKubeconfig("doctor").wait()
	doctor.finding("Machine "+in+"typo", "never had an instance", zoneError(badZone), "does not help",
		"--machine "+in+"typo --release")
	doctor.finding("Machine "+in+"edited", "has an instance", "lab://edited", "Put back the settings")
	doctor.finding("Machine "+in+"blind", "may or may not have an instance", "Error 403")
	doctor.finding("Machine "+in+workers[0], "19 more of MachineSet workers", "has replicas: 20",
		"--replicas=0", "--machine-set "+in+"workers")

	remove("--machine", in+"typo").refused(codes.ConsentNeeded, "a VM could leak", "--release")
	remove("--machine", in+"fresh", "--release").refused(codes.ConsentNeeded, "--reset")
	remove("--machine", in+"typo", "--machine", in+"edited", "--release").refused(codes.HasInstance,
		"kubectl -n openshift-machine-api edit")
	remove("--machine", in+"blind", "--release").refused(codes.InstanceUnknown, "Error 403")
	remove("--machine", in+"hooked", "--release").refused(codes.ManagedElsewhere, "hook Audit of auditor")
	remove("--machine", in+"tpyo", "--release").refused(codes.UnknownMachine, in+"blind")
	w.wantMachineAsItWas("fresh", false)
	w.awaitMachine("typo", openShiftFinalizer)

	// The other finalizer is not ours to drop, so the run waits, and can be killed.
	first := w.byKubeconfig("remove", "--yes", "--machine", in+"typo", "--release")
	w.awaitMachine("typo", `"finalizers":["example.com/audit"]`)
	w.awaitReleaseEvent("typo")
	first.awaitText("typo: " + string(k8s.StageOtherFinalizer))
	first.kill()
	second := w.byKubeconfig("remove", "--yes", "--machine", in+"typo", "--release")
	second.awaitText("Resuming")
	w.patchObject(w.machines(), "typo", "{metadata: {finalizers: null}}")
	second.wait().is(op.Removed, 0).says("removed finalizer " + openShiftFinalizer)
	remove("--machine", in+"typo", "--release").is(op.AlreadyRemoved, 0)

	released := remove("--machine-set", in+"workers", "--release", "--reset").is(op.Removed, 0).
		says("replaces each Machine that is deleted")
	for _, name := range workers {
		w.wantNoMachine(name)
		released.says("removed finalizer " + openShiftFinalizer + " from Machine " + in + name + `"`)
	}
	if full {
		w.awaitMachines("set=workers", 20) // as the plan said
	}

	// The repair for a Machine that has an instance leaks nothing.
	if !w.hasInstance("edited") {
		t.Fatal("the instance went before the repair")
	}
	w.patchObject(w.machines(), "edited",
		"{metadata: {labels: {repaired: x}}, spec: {providerSpec: {value: {zone: "+goodZone+"}}}}")
	if w.awaitMachines("repaired", 0); w.hasInstance("edited") {
		t.Fatal("the instance has leaked")
	}
}

func (w machineWorld) awaitReleaseEvent(name string) {
	w.t.Helper()
	w.must(lab.Await("an Event of the release of "+name, func(ctx context.Context) error {
		events, err := w.Kube().CoreV1().Events(w.namespace).
			List(ctx, metav1.ListOptions{FieldSelector: "reason=FinalizerReleased,involvedObject.name=" + name})
		if err == nil && !slices.ContainsFunc(events.Items,
			func(event corev1.Event) bool { return strings.Contains(event.Message, openShiftFinalizer) }) {
			err = errors.New("none names the finalizer")
		}
		return err
	}))
}

func TestOpenShiftMasterThatTheEtcdOperatorAddsBack(t *testing.T) {
	w := withOpenShift(newScene(t, lab.Spec{Flavour: lab.OpenShift}))
	w.remove("cp3").refused(codes.ConsentNeeded,
		"--reset", "ControlPlaneMachineSet openshift-machine-api/cluster has replicas: 3")

	// The host's next command after the stop comes between the leave and the Machine's deletion.
	stop := w.hold("cp3", "systemctl stop")
	first := w.start("remove", "cp3", "--reset", "--yes")
	w.must(stop.Await())
	stopped := w.hold("cp3", "systemctl show")
	w.wantMachineAsItWas("m-cp3", false)
	w.must(errors.Join(stop.Release(), stopped.Await()))
	retire := w.hold("cp3", "systemctl show")
	w.must(errors.Join(stopped.Release(), retire.Await()))
	w.wantMembers("cp1", "cp2")
	w.wantMachineAsItWas("m-cp3", false)
	first.kill()
	_, err := w.AddUnstartedMember(w.Host("cp3").Address(), true)
	w.must(errors.Join(err, retire.Release()))

	w.remove("cp3", "--reset").is(op.Removed, w.id("cp3")).says("marked Machine openshift-machine-api/m-cp3 deleted")
	w.wantMembers("cp1", "cp2")
	w.wantRemoved("cp3")
	w.wantNoMachine("m-cp3")
	if w.hasInstance("m-cp3") || !w.hasInstance("m-cp2") {
		t.Fatal("want the instance of cp3 destroyed, and no other")
	}
}

func TestOpenShiftDeadMasterWhoseNodeWasDeletedByHand(t *testing.T) {
	w := withOpenShift(newScene(t, lab.Spec{Flavour: lab.OpenShift}))
	w.powerOffForGood("cp3")
	w.must(w.nodeObjects().Delete(t.Context(), "cp3", metav1.DeleteOptions{}))
	w.remove("cp3", "--gone").refused(codes.ConsentNeeded, "Machine openshift-machine-api/m-cp3", "--reset")
	w.remove("cp3", "--gone", "--reset").is(op.Removed, w.id("cp3"))
	w.wantMembers("cp1", "cp2")
	w.wantNoMachine("m-cp3")
	w.wantNoObjects("cp3")

	// The operator's own way waits for ever for a replacement.
	w.deleteMachine("m-cp2")
	w.awaitMachine("m-cp2", `"phase":"Deleting"`)
	w.byKubeconfig("doctor").wait().finding("Machine openshift-machine-api/m-cp2",
		"waits for hook EtcdQuorumOperator", "etcd-endpoints still lists member "+w.id("cp2").String(),
		"skips the quorum hook")
	w.remove("cp2", "--allow-single").is(op.Removed, w.id("cp2"))
	w.wantRemoved("cp2")
	w.wantNoMachine("m-cp2")
}
