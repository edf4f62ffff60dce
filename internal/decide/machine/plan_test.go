package machine_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

func TestPlan(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*world)
		machine string
		code    codes.Code
		says    string
	}{
		"with consent": {change: func(*world) {}, machine: "m-cp3"},
		"without consent": {
			change: func(w *world) { w.Request.Reset = false }, code: codes.ConsentNeeded, says: "--member-id 3 --reset",
		},
		"already being deleted": {machine: "m-cp3", says: "is at DrainingNode", change: func(w *world) {
			w.Request.Reset, w.target().Deleting, w.target().Stage = false, true, k8s.StageDrain
		}},
		"an owner replaces it": {machine: "m-cp3", says: "KubeadmControlPlane ns/plane has replicas: 3",
			change: func(w *world) {
				w.target().Owner = &k8s.MachineOwner{
					Object: k8s.Object{Kind: "KubeadmControlPlane", Namespace: "ns", Name: "plane"}, Replicas: 3,
				}
			}},
		"a worker is being promoted": {
			change: func(w *world) { w.Nodes[0].Promoting = true }, machine: "m-cp3", says: "--replan",
		},
		"paused": {change: func(w *world) { w.target().Paused = true }, code: codes.ManagedElsewhere, says: "paused"},
		"a worker": {
			change: func(w *world) { w.Plan.Goal = op.RemoveWorker }, code: codes.ManagedElsewhere,
			says: "kubectl -n ns delete machine.cluster.x-k8s.io m-cp3",
		},
		"in another cluster": {
			change: func(w *world) { w.Machines = nil }, code: codes.ManagedElsewhere, says: "--management-kubeconfig",
		},
		"gone, beside its siblings": {change: func(w *world) { w.Machines = w.Machines[:2] }},
		"a namesake of another management cluster": {code: codes.ManagedElsewhere, says: "does not name it back",
			change: func(w *world) {
				w.target().ProviderID = "lab://other"
			}},
		"absent from a management cluster of namesakes": {code: codes.ManagedElsewhere, change: func(w *world) {
			w.Machines = w.Machines[:1]
			w.Machines[0].ProviderID = "lab://other"
		}},
		"an annotation is text, not a command": {code: codes.ManagedElsewhere, says: `'x; reboot'`, change: func(w *world) {
			w.Machines, w.Nodes[2].Machine.Name = nil, "x; reboot"
		}},
		"the Node was made anew": {change: func(w *world) { w.Nodes[2].UID = "new" }, code: codes.PlanChanged},

		"the Node is gone": {change: (*world).loseNode, machine: "m-cp3"},
		"and so is all else": {change: func(w *world) {
			w.loseNode()
			w.Plan.Goal, w.Plan.Idle = op.CleanUp, true
		}, machine: "m-cp3"},
		"no Node, another cluster": {change: func(w *world) { w.loseNode(); w.target().Cluster = "staging" }},
		"no Node, a worker":        {change: func(w *world) { w.loseNode(); w.target().ControlPlane = false }},
		"no Node, a live member's": {change: func(w *world) {
			w.loseNode()
			w.target().Addresses = netname.NamesOf("10.0.0.2")
		}},
		"no Node yet, same address": {change: func(w *world) { w.loseNode(); w.target().Node = "" }},
		"no Node, two Machines": {code: codes.ManagedElsewhere, says: "m-old", change: func(w *world) {
			w.loseNode()
			old := *w.target()
			old.Name = "m-old"
			w.Machines = append(w.Machines, old)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(k8s.ClusterAPI)
			c.change(w)
			w.Plan.Seal()
			plan, refusal := machine.Plan(w.Job, w.MachineSurvey)
			if wantRefusal(t, refusal, c.code, c.says); refusal != nil {
				return
			}
			wantMentions(t, explain.Writer{}.Plan(plan).Warnings, c.says)
			if (plan.Machine == nil) != (c.machine == "") ||
				plan.Machine != nil && (plan.Machine.Name != c.machine || plan.Idle || plan.Digest == w.Plan.Digest) {
				t.Errorf("got Machine %v, idle %t and digest %s; want %q under a new digest",
					plan.Machine, plan.Idle, plan.Digest, c.machine)
			}
		})
	}
}

func TestVacated(t *testing.T) {
	healthy := func(volume, node string) k8s.Replica {
		return k8s.Replica{Volume: volume, Node: node, HasData: true, Healthy: true}
	}
	failed := func(volume, node string) k8s.Replica {
		return k8s.Replica{Volume: volume, Node: node, HasData: true}
	}
	for name, c := range map[string]struct {
		tenants k8s.Tenants
		code    codes.Code
	}{
		"a copy elsewhere": {k8s.Tenants{Replicas: []k8s.Replica{healthy("a", "cp3"), healthy("a", "cp1")}}, ""},
		"both copies here": {
			k8s.Tenants{Replicas: []k8s.Replica{healthy("a", "cp3"), healthy("a", "cp3")}}, codes.LastReplica,
		},
		"the other has failed": {
			k8s.Tenants{Replicas: []k8s.Replica{healthy("a", "cp3"), failed("a", "cp1")}}, codes.LastReplica,
		},
		"it failed with its node": {
			k8s.Tenants{Replicas: []k8s.Replica{failed("a", "cp3"), healthy("b", "cp1")}}, codes.LastReplica,
		},
		"it never had the data": {k8s.Tenants{Replicas: []k8s.Replica{{Volume: "a", Node: "cp3"}}}, ""},
		"another node's last":   {k8s.Tenants{Replicas: []k8s.Replica{healthy("a", "cp1")}}, ""},
		"a VM that migrates here": {
			k8s.Tenants{VMs: []k8s.VM{{Name: "ns/db", Nodes: netname.NamesOf("cp1", "cp3")}}}, codes.VMRunning,
		},
		"a VM on a node like cp30": {k8s.Tenants{VMs: []k8s.VM{{Name: "ns/db", Nodes: netname.NamesOf("cp30")}}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(k8s.ClusterAPI)
			w.Tenants = c.tenants
			_, refusal := machine.Plan(w.Job, w.MachineSurvey)
			wantRefusal(t, refusal, c.code, "cp3")
			w.Plan.Machine = w.target()
			wantRefusal(t, machine.Recheck(w.Job, w.target(), c.tenants), c.code, "cp3")
		})
	}
}

func TestRecheckRefusesAnotherOrAPausedMachine(t *testing.T) {
	w := newWorld(k8s.ClusterAPI)
	w.Plan.Machine = w.target()
	replaced, paused := *w.target(), *w.target()
	replaced.UID, paused.Paused = "new", true
	wantRefusal(t, machine.Recheck(w.Job, &replaced, w.Tenants), codes.PlanChanged)
	wantRefusal(t, machine.Recheck(w.Job, &paused, w.Tenants), codes.ManagedElsewhere)
	wantRefusal(t, machine.Recheck(w.Job, nil, w.Tenants), "")
}

func TestGoneAndResetGoTogetherOnlyWithMachines(t *testing.T) {
	findings := observed.Findings{Request: op.Request{Host: "cp3", Gone: true, Reset: true}}
	wantRefusal(t, machine.Admit(findings), codes.BadRequest, "contradict")
	findings.Snapshot.Nodes = []k8s.Node{{Machine: "ns/m-cp1"}}
	wantRefusal(t, machine.Admit(findings), "")
}
