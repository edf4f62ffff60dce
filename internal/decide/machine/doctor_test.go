package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
)

func TestDiagnose(t *testing.T) {
	drains := []nodedrain.Forecast{{Node: "cp3", Returning: nodedrain.List[nodedrain.Returner]{
		Total: 1, Items: []nodedrain.Returner{{Owner: "Deployment fleet/agent", Through: "a toleration"}},
	}}}
	for name, c := range map[string]struct {
		change func(*world)
		says   []string
	}{
		"a dead Harvester node": {func(w *world) { w.Nodes[2].Ready, w.Nodes[2].Member = false, "cp3-1a2b3c4d" }, []string{
			"Deployment fleet/agent lands on node cp3 again", "still names etcd member cp3-1a2b3c4d",
			"kubectl delete node cp3 is not safe", "unseat remove cp3 -c INVENTORY --gone",
		}},
		"with a VM on it": {func(w *world) {
			w.Tenants.VMs = []k8s.VM{{Name: "ns/db", Nodes: netname.NamesOf("cp3")}}
		}, []string{"ns/db", "First clear the node"}},
		"a worker": {
			func(w *world) { w.target().ControlPlane = false },
			[]string{"kubectl -n ns annotate machine.cluster.x-k8s.io m-cp3 " + k8s.SkipDrain},
		},
		"a reused name": {func(w *world) { w.Nodes[2].Machine.Name = "m-new" }, []string{"is now another's"}},
		"an OpenShift master": {func(w *world) {
			m := w.target()
			m.API, w.Nodes[2].Machine.API = k8s.OpenShiftAPI, k8s.OpenShiftAPI
			m.Stage, m.Hooks = k8s.StagePreDrainHook, []k8s.MachineHook{quorumHook}
		}, []string{"waits for hook EtcdQuorumOperator", "skips the quorum hook"}},
		"Machines that are elsewhere": {
			func(w *world) { w.Machines = nil }, []string{"not checked", "--management-kubeconfig"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(k8s.ClusterAPI)
			w.target().Deleting, w.target().Stage = true, k8s.StageDrain
			c.change(w)
			found := machine.Diagnose(observed.Findings{}, drains, w.MachineSurvey)
			if len(found) != 1 {
				t.Fatalf("got %+v, want one finding", found)
			}
			finding := explain.Writer{}.Finding(found[0])
			wantMentions(t, append(finding.Evidence, finding.Message, finding.Repair), c.says...)
		})
	}
}

func TestHealthyMachinesAndThoseOfOtherClustersAreNoFinding(t *testing.T) {
	w := newWorld(k8s.ClusterAPI)
	other, booting := stuck("other"), k8s.Machine{Object: k8s.Object{Namespace: "ns", Name: "booting"}, Cluster: "prod"}
	w.Management, w.Machines = "the management cluster", append(w.Machines, other, booting)
	if found := machine.Diagnose(observed.Findings{}, nil, w.MachineSurvey); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}
