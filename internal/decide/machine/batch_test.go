package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

func TestABatchMayNotTakeBothReplicasOfAVolume(t *testing.T) {
	tenants := k8s.Tenants{Replicas: []k8s.Replica{
		{Volume: "disk", Node: "cp4", HasData: true, Healthy: true},
		{Volume: "disk", Node: "cp5", HasData: true, Healthy: true},
	}}
	earlier := []op.Plan{{
		NodeWork: op.NodeWork{Node: &k8s.Node{Object: k8s.Object{Name: "cp4"}}},
	}}
	if refusal := machine.Vacated("cp5", machine.After(nil, tenants)); refusal != nil {
		t.Errorf("cp5 alone was refused: %v", refusal)
	}
	refusal := machine.Vacated("cp5", machine.After(earlier, tenants))
	if refusal == nil || refusal.Code != codes.LastReplica {
		t.Errorf("cp5 after cp4: got %v, want LastReplica", refusal)
	}
}

func TestABatchKeepsItsConsentForADeadHostsMachine(t *testing.T) {
	batch := op.Request{Hosts: []string{"cp4", "cp5"}, Gone: true, Reset: true}
	if !batch.Part(op.Plan{MachineWork: op.MachineWork{Machine: &k8s.Machine{}}}).Reset || batch.Part(op.Plan{}).Reset {
		t.Error("want reset for a dead host only if it has a Machine")
	}
}
