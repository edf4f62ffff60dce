//go:build lab

package e2e

import (
	"os"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestAMachineWithNoNodeHasNothingToDrainAndItsWaitCanBeCancelled(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(1)})
	w := machineWorld{scene: s, manager: s, group: openShiftGroup, version: "v1beta1", namespace: openShiftNamespace}
	s.createNamespace(w.namespace)
	s.defineKinds(w.group, w.version, "Machine", "MachineSet")
	// The test writes the status as a release does that has no Drained condition.
	release := func(name, phase string) *process {
		w.createOpenShiftMachine(name, badZone, nil, "", "")
		w.deleteMachine(name)
		w.patchObject(w.machines(), name, `{status: {phase: `+phase+`, conditions: [{type: InstanceExists, `+
			`status: Unknown, reason: ErrorCheckingProvider, message: "`+zoneError(badZone)+`"}]}}`, "status")
		return w.byKubeconfig("remove", "--yes", "--machine", w.namespace+"/"+name, "--release", "--drain-timeout", "30s")
	}

	release("unseen", "Provisioning").says(string(k8s.StageNotBegun)).signal(os.Interrupt).wait().refused(codes.Cancelled)
	w.awaitMachine("unseen", openShiftFinalizer)
	release("old", "Deleting").wait().is(op.Removed, 0)
	w.wantNoMachine("old")
}

func TestTheWaitForTheMachineOfARemovedMemberCanBeCancelled(t *testing.T) {
	w := withOpenShift(newScene(t, lab.Spec{Flavour: lab.OpenShift}))
	w.patchObject(w.machines(), "m-cp3", `{metadata: {finalizers: [`+openShiftFinalizer+`, example.com/audit]}}`)
	w.start("remove", "cp3", "--reset", "--yes", "--drain-timeout", "30s").
		until("the Machine to wait for it", func() bool {
			return len(w.machine("m-cp3").GetFinalizers()) == 1
		}).signal(os.Interrupt).wait().refused(codes.WorkLeft, "the wait for its Machine was cancelled")
	w.wantMembers("cp1", "cp2")
	w.wantFreeClaim()
}
