package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*world)
		machine string
		code    cluster.Code
		says    string
	}{
		"with consent":    {change: func(*world) {}, machine: "m-cp3"},
		"without consent": {change: func(w *world) { w.Request.Reset = false }, code: cluster.ConsentNeeded, says: "--member-id 3 --reset"},
		"already being deleted": {machine: "m-cp3", says: "is at DrainingNode", change: func(w *world) {
			w.Request.Reset, w.target().Deleting, w.target().Stage = false, true, cluster.StageDrain
		}},
		"an owner replaces it": {machine: "m-cp3", says: "KubeadmControlPlane ns/plane has replicas: 3", change: func(w *world) {
			w.target().Owner = &cluster.MachineOwner{Object: cluster.Object{Kind: "KubeadmControlPlane", Namespace: "ns", Name: "plane"}, Replicas: 3}
		}},
		"a worker is being promoted": {change: func(w *world) { w.Nodes[0].Promoting = true }, machine: "m-cp3", says: "--replan"},
		"paused":                     {change: func(w *world) { w.target().Paused = true }, code: cluster.ManagedElsewhere, says: "paused"},
		"a worker":                   {change: func(w *world) { w.Plan.Goal = cluster.RemoveWorker }, code: cluster.ManagedElsewhere, says: "kubectl -n ns delete machine.cluster.x-k8s.io m-cp3"},
		"in another cluster":         {change: func(w *world) { w.Machines = nil }, code: cluster.ManagedElsewhere, says: "--management-kubeconfig"},
		"gone, beside its siblings":  {change: func(w *world) { w.Machines = w.Machines[:2] }},
		"a namesake of another management cluster": {code: cluster.ManagedElsewhere, says: "does not name it back", change: func(w *world) {
			w.target().ProviderID = "lab://other"
		}},
		"absent from a management cluster of namesakes": {code: cluster.ManagedElsewhere, change: func(w *world) {
			w.Machines = w.Machines[:1]
			w.Machines[0].ProviderID = "lab://other"
		}},
		"an annotation is text, not a command": {code: cluster.ManagedElsewhere, says: `'x; reboot'`, change: func(w *world) {
			w.Machines, w.Nodes[2].Machine.Name = nil, "x; reboot"
		}},
		"the Node was made anew": {change: func(w *world) { w.Nodes[2].UID = "new" }, code: cluster.PlanChanged},

		"the Node is gone":          {change: (*world).loseNode, machine: "m-cp3"},
		"and so is all else":        {change: func(w *world) { w.loseNode(); w.Plan.Goal, w.Plan.Idle = cluster.CleanUp, true }, machine: "m-cp3"},
		"no Node, another cluster":  {change: func(w *world) { w.loseNode(); w.target().Cluster = "staging" }},
		"no Node, a worker":         {change: func(w *world) { w.loseNode(); w.target().ControlPlane = false }},
		"no Node, a live member's":  {change: func(w *world) { w.loseNode(); w.target().Addresses = cluster.NamesOf("10.0.0.2") }},
		"no Node yet, same address": {change: func(w *world) { w.loseNode(); w.target().Node = "" }},
		"no Node, two Machines": {code: cluster.ManagedElsewhere, says: "m-old", change: func(w *world) {
			w.loseNode()
			old := *w.target()
			old.Name = "m-old"
			w.Machines = append(w.Machines, old)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(cluster.ClusterAPI)
			c.change(w)
			w.Plan.Seal()
			plan, refusal := machine.Plan(w.Job, w.MachineSurvey)
			if wantRefusal(t, refusal, c.code, c.says); refusal != nil {
				return
			}
			wantMentions(t, plan.Warnings, c.says)
			if (plan.Machine == nil) != (c.machine == "") || plan.Machine != nil && (plan.Machine.Name != c.machine || plan.Idle || plan.Digest == w.Plan.Digest) {
				t.Errorf("got Machine %v, idle %t and digest %s; want %q under a new digest", plan.Machine, plan.Idle, plan.Digest, c.machine)
			}
		})
	}
}

func TestVacated(t *testing.T) {
	healthy := func(volume, node string) cluster.Replica {
		return cluster.Replica{Volume: volume, Node: node, HasData: true, Healthy: true}
	}
	failed := func(volume, node string) cluster.Replica {
		return cluster.Replica{Volume: volume, Node: node, HasData: true}
	}
	for name, c := range map[string]struct {
		tenants cluster.Tenants
		code    cluster.Code
	}{
		"a copy elsewhere":         {cluster.Tenants{Replicas: []cluster.Replica{healthy("a", "cp3"), healthy("a", "cp1")}}, ""},
		"both copies here":         {cluster.Tenants{Replicas: []cluster.Replica{healthy("a", "cp3"), healthy("a", "cp3")}}, cluster.LastReplica},
		"the other has failed":     {cluster.Tenants{Replicas: []cluster.Replica{healthy("a", "cp3"), failed("a", "cp1")}}, cluster.LastReplica},
		"it failed with its node":  {cluster.Tenants{Replicas: []cluster.Replica{failed("a", "cp3"), healthy("b", "cp1")}}, cluster.LastReplica},
		"it never had the data":    {cluster.Tenants{Replicas: []cluster.Replica{{Volume: "a", Node: "cp3"}}}, ""},
		"another node's last":      {cluster.Tenants{Replicas: []cluster.Replica{healthy("a", "cp1")}}, ""},
		"a VM that migrates here":  {cluster.Tenants{VMs: []cluster.VM{{Name: "ns/db", Nodes: cluster.NamesOf("cp1", "cp3")}}}, cluster.VMRunning},
		"a VM on a node like cp30": {cluster.Tenants{VMs: []cluster.VM{{Name: "ns/db", Nodes: cluster.NamesOf("cp30")}}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(cluster.ClusterAPI)
			w.Tenants = c.tenants
			_, refusal := machine.Plan(w.Job, w.MachineSurvey)
			wantRefusal(t, refusal, c.code, "cp3")
			w.Plan.Machine = w.target()
			wantRefusal(t, machine.Recheck(w.Job, w.target(), c.tenants), c.code, "cp3")
		})
	}
}

func TestRecheckRefusesAnotherOrAPausedMachine(t *testing.T) {
	w := newWorld(cluster.ClusterAPI)
	w.Plan.Machine = w.target()
	replaced, paused := *w.target(), *w.target()
	replaced.UID, paused.Paused = "new", true
	wantRefusal(t, machine.Recheck(w.Job, &replaced, w.Tenants), cluster.PlanChanged)
	wantRefusal(t, machine.Recheck(w.Job, &paused, w.Tenants), cluster.ManagedElsewhere)
	wantRefusal(t, machine.Recheck(w.Job, nil, w.Tenants), "")
}

func TestGoneAndResetGoTogetherOnlyWithMachines(t *testing.T) {
	findings := cluster.Findings{Request: cluster.Request{Host: "cp3", Gone: true, Reset: true}}
	wantRefusal(t, machine.Admit(findings), cluster.BadRequest, "contradict")
	findings.Snapshot.Nodes = []cluster.Node{{Machine: "ns/m-cp1"}}
	wantRefusal(t, machine.Admit(findings), "")
}
