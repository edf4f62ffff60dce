package machineapi

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/k8s"
)

func parse(t *testing.T, body string) *unstructured.Unstructured {
	t.Helper()
	item := &unstructured.Unstructured{}
	err := yaml.Unmarshal([]byte(`{apiVersion: v1, kind: Machine,
 metadata: {name: m, deletionTimestamp: "2026-01-01T00:00:00Z",
 finalizers: [machine.cluster.x-k8s.io, machine.machine.openshift.io]}, `+body+`}`), item)
	if err != nil {
		t.Fatal(err)
	}
	return item
}

func read(t *testing.T, api k8s.MachineAPI, body string) k8s.Machine {
	t.Helper()
	return Client{}.complete(t.Context(), api, parse(t, body))
}

func TestTheStageInEachVersion(t *testing.T) {
	for api, stages := range map[k8s.MachineAPI]map[string]k8s.DeletionStage{
		k8s.ClusterAPI: {
			`status: {}`: k8s.StageNotBegun,
			`status: {conditions: [{type: Deleting, status: "True", reason: DrainingNode}]}`: k8s.StageDrain,
			`status: {v1beta2: {conditions: [{type: Deleting, status: "True", ` +
				`reason: WaitingForVolumeDetach}]}}`: k8s.StageVolumeDetach,
			`status: {conditions: [{type: DrainingSucceeded, status: "False"}]}`: k8s.StageDrain,
			`status: {conditions: [{type: DrainingSucceeded, status: "False"}, ` +
				`{type: PreTerminateDeleteHookSucceeded, status: "True"}]}`: k8s.StageInfrastructure,
		},
		k8s.OpenShiftAPI: {
			`status: {phase: Provisioning}`:                  k8s.StageNotBegun,
			`status: {phase: Deleting}`:                      k8s.StageInfrastructure,
			`status: {phase: Deleting, nodeRef: {name: w1}}`: k8s.StageDrain,
			`status: {phase: Deleting, nodeRef: {name: w1}}, ` +
				`spec: {lifecycleHooks: {preDrain: [{name: EtcdQuorumOperator}]}}`: k8s.StagePreDrainHook,
			`status: {phase: Deleting, nodeRef: {name: w1}, ` +
				`conditions: [{type: Drained, status: "True"}]}`: k8s.StageInfrastructure,
		},
	} {
		for body, want := range stages {
			if got := read(t, api, body).Stage; got != want {
				t.Errorf("%s: got %s, want %s", body, got, want)
			}
		}
	}
}

func TestAnyTraceOfAnInstanceCounts(t *testing.T) {
	const failure = `errorMessage: "Error 404", `
	for body, want := range map[string]k8s.Instance{
		`status: {` + failure + `}`:                                                     k8s.InstanceNever,
		`status: {` + failure + `}, spec: {providerID: x}`:                              k8s.InstanceExists,
		`status: {` + failure + `nodeRef: {name: w1}}`:                                  k8s.InstanceExists,
		`status: {` + failure + `addresses: [{type: ExternalDNS, address: w1}]}`:        k8s.InstanceExists,
		`status: {` + failure + `conditions: [{type: InstanceExists, status: "True"}]}`: k8s.InstanceExists,
		`status: {` + failure + `conditions: [{type: InstanceExists, status: "False", ` +
			`reason: InstanceMissing}]}`: k8s.InstanceExists,
		`status: {` + failure + `providerStatus: {instanceId: i-1}}`: k8s.InstanceExists,
		`status: {` + failure + `providerStatus: {vmId: v}}`:         k8s.InstanceExists,
		`status: {` + failure + `providerStatus: {taskRef: task-1}}`: k8s.InstanceExists,
		`status: {` + failure + `providerStatus: ` +
			`{conditions: [{type: MachineCreated, status: "True"}]}}`: k8s.InstanceExists,
		`status: {` + failure + `providerStatus: {instanceId: 7}}`: k8s.InstanceUnknown,
	} {
		if got, _ := machine.InstanceOf(read(t, k8s.OpenShiftAPI, body)); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestTheInfrastructureObjectKnowsFirst(t *testing.T) {
	for body, want := range map[string]k8s.Instance{
		`status: {failureMessage: "zone not found"}`:                                            k8s.InstanceNever,
		`status: {failureMessage: "zone not found"}, spec: {providerID: x}`:                     k8s.InstanceExists,
		`status: {failureMessage: "zone not found"}, spec: {instanceID: i-1}`:                   k8s.InstanceExists,
		`status: {failureMessage: "zone not found", taskRef: task-1}`:                           k8s.InstanceExists,
		`status: {failureMessage: "zone not found", initialization: {provisioned: true}}`:       k8s.InstanceExists,
		`status: {conditions: [{type: Ready, status: "False", message: "waiting for a boot"}]}`: k8s.InstanceUnknown,
	} {
		m := read(t, k8s.ClusterAPI, "status: {}")
		err := absorbInfrastructure(&m, "infrastructure.cluster.x-k8s.io", parse(t, body))
		if got, _ := machine.InstanceOf(m); got != want || err != nil {
			t.Errorf("%s: it %s (%v), want it %s", body, got, err, want)
		}
	}
}

func TestAMachineUnderAnotherAuthorityIsPaused(t *testing.T) {
	for authority, want := range map[string]bool{"MachineAPI": false, "ClusterAPI": true, "Migrating": true} {
		if got := read(t, k8s.OpenShiftAPI, "status: {authoritativeAPI: "+authority+"}").Paused; got != want {
			t.Errorf("%s: paused is %t", authority, got)
		}
	}
}
