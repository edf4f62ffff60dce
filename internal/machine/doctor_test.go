package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

func TestDiagnose(t *testing.T) {
	drains := []cluster.DrainForecast{{Node: "cp3", Returning: cluster.DrainList[cluster.DrainReturner]{
		Total: 1, Items: []cluster.DrainReturner{{Owner: "Deployment fleet/agent", Through: "a toleration"}},
	}}}
	for name, c := range map[string]struct {
		change func(*world)
		says   []string
	}{
		"a dead Harvester node": {func(w *world) { w.Nodes[2].Ready, w.Nodes[2].Member = false, "cp3-1a2b3c4d" }, []string{
			"Deployment fleet/agent lands on node cp3 again", "still names etcd member cp3-1a2b3c4d", "kubectl delete node cp3 is not safe", "unseat remove cp3 -c INVENTORY --gone",
		}},
		"with a VM on it": {func(w *world) { w.Tenants.VMs = []cluster.VM{{Name: "ns/db", Nodes: cluster.NamesOf("cp3")}} }, []string{"ns/db", "First clear the node"}},
		"a worker":        {func(w *world) { w.target().ControlPlane = false }, []string{"kubectl -n ns annotate machine.cluster.x-k8s.io m-cp3 " + machine.SkipDrain}},
		"a reused name":   {func(w *world) { w.Nodes[2].Machine.Name = "m-new" }, []string{"is now another's"}},
		"an OpenShift master": {func(w *world) {
			m := w.target()
			m.API, m.Stage, m.Hooks, w.Nodes[2].Machine.API = cluster.OpenShiftAPI, cluster.StagePreDrainHook, []cluster.MachineHook{quorumHook}, cluster.OpenShiftAPI
		}, []string{"waits for hook EtcdQuorumOperator", "skips the quorum hook"}},
		"Machines that are elsewhere": {func(w *world) { w.Machines = nil }, []string{"not checked", "--management-kubeconfig"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(cluster.ClusterAPI)
			w.target().Deleting, w.target().Stage = true, cluster.StageDrain
			c.change(w)
			found := machine.Diagnose(cluster.Findings{}, drains, w.MachineSurvey)
			if len(found) != 1 {
				t.Fatalf("got %+v, want one finding", found)
			}
			wantMentions(t, append(found[0].Evidence, found[0].Message, found[0].Repair), c.says...)
		})
	}
}

func TestHealthyMachinesAndThoseOfOtherClustersAreNoFinding(t *testing.T) {
	w := newWorld(cluster.ClusterAPI)
	other, booting := stuck("other"), cluster.Machine{Object: cluster.Object{Namespace: "ns", Name: "booting"}, Cluster: "prod"}
	w.Management, w.Machines = "the management cluster", append(w.Machines, other, booting)
	if found := machine.Diagnose(cluster.Findings{}, nil, w.MachineSurvey); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}
