package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

func TestABatchMayNotTakeBothReplicasOfAVolume(t *testing.T) {
	tenants := cluster.Tenants{Replicas: []cluster.Replica{
		{Volume: "disk", Node: "cp4", HasData: true, Healthy: true},
		{Volume: "disk", Node: "cp5", HasData: true, Healthy: true},
	}}
	earlier := []cluster.Plan{{Node: &cluster.Node{Object: cluster.Object{Name: "cp4"}}}}
	if refusal := machine.Vacated("cp5", machine.After(nil, tenants)); refusal != nil {
		t.Errorf("cp5 alone was refused: %v", refusal)
	}
	if refusal := machine.Vacated("cp5", machine.After(earlier, tenants)); refusal == nil || refusal.Code != cluster.LastReplica {
		t.Errorf("cp5 after cp4: got %v, want LastReplica", refusal)
	}
}

func TestABatchKeepsItsConsentForADeadHostsMachine(t *testing.T) {
	batch := cluster.Request{Hosts: []string{"cp4", "cp5"}, Gone: true, Reset: true}
	if !batch.Part(cluster.Plan{Machine: &cluster.Machine{}}).Reset || batch.Part(cluster.Plan{}).Reset {
		t.Error("want reset for a dead host only if it has a Machine")
	}
}
