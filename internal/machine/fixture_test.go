package machine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

const zoneError = "unable to verify project/zone exists: lab/zone-x; err: googleapi: Error 404: The resource 'zones/zone-x' was not found, notFound"

var (
	quorumHook = cluster.MachineHook{Stage: cluster.StagePreDrainHook, Name: "EtcdQuorumOperator", Owner: "clusteroperator/etcd"}
	auditHook  = cluster.MachineHook{Stage: cluster.StagePreTerminateHook, Name: "Audit"}
)

// world is three controllers, cp1 to cp3, each with a Machine, and a job that removes cp3.
type world struct {
	cluster.Job
	cluster.MachineSurvey
}

func newWorld(api cluster.MachineAPI) *world {
	w := &world{}
	var members []cluster.Member
	for i, name := range []string{"cp1", "cp2", "cp3"} {
		address := "10.0.0." + name[2:]
		m := cluster.Machine{
			Object: cluster.Object{Kind: "Machine", Namespace: "ns", Name: "m-" + name, UID: "uid-m-" + name}, API: api, Cluster: "prod",
			ControlPlane: true, Node: name, ProviderID: "lab://" + name, Addresses: cluster.NamesOf(address), Traces: []string{"it has node " + name},
		}
		w.Machines = append(w.Machines, m)
		w.Nodes = append(w.Nodes, cluster.MachineNode{Name: name, UID: "uid-" + name, ProviderID: m.ProviderID, Machine: m.Ref(), Ready: true})
		members = append(members, cluster.Member{ID: cluster.ID(i + 1), Name: name, PeerURLs: []string{"https://" + address + ":2380"}})
	}
	node := cluster.Node{Object: cluster.Object{Kind: "Node", Name: "cp3", UID: "uid-cp3"}, InternalIPs: cluster.NamesOf("10.0.0.3"), Machine: "ns/m-cp3"}
	w.Request = cluster.Request{Cluster: "prod", Host: "cp3", Reset: true}
	w.Plan = cluster.Plan{
		Goal: cluster.RemoveMember, Subject: cluster.Subject{Name: "cp3", MemberID: 3, Names: cluster.NamesOf("cp3")},
		Membership: cluster.NewMembership(0xc1, members), Node: &node, Objects: []cluster.Object{node.Object},
	}
	return w
}

func (w *world) target() *cluster.Machine { return &w.Machines[2] }

func (w *world) loseNode() { w.Nodes, w.Plan.Node, w.Plan.Objects = w.Nodes[:2], nil, nil }

// afterLeave is the cluster once cp3's member is gone.
func (w *world) afterLeave() cluster.Snapshot {
	now := cluster.Snapshot{Etcd: cluster.Etcd{Quorum: true, Membership: cluster.NewMembership(0xc1, w.Plan.Membership.Members[:2])}}
	if w.Plan.Node != nil {
		now.Nodes = []cluster.Node{*w.Plan.Node}
	}
	return now
}

// stuck is an OpenShift Machine whose deletion retries a 404.
func stuck(name string) cluster.Machine {
	return cluster.Machine{
		Object: cluster.Object{Kind: "Machine", Namespace: "ns", Name: name, UID: "uid-" + name, Deleting: true, Finalizers: []string{machine.OpenShiftFinalizer}},
		API:    cluster.OpenShiftAPI, Stage: cluster.StageInfrastructure, Errors: []string{zoneError},
	}
}

// wantRefusal checks a refusal's code, which is empty for none, and that it mentions each of mentions.
func wantRefusal(t *testing.T, got *cluster.Refusal, code cluster.Code, mentions ...string) {
	t.Helper()
	if got == nil && code == "" {
		return
	}
	if got == nil || got.Code != code {
		t.Fatalf("got refusal %v, want %q", got, code)
	}
	wantMentions(t, slices.Concat([]string{got.Message, got.Next}, got.Evidence), mentions...)
}

func wantMentions(t *testing.T, lines []string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if text := strings.Join(lines, "\n"); !strings.Contains(text, mention) {
			t.Errorf("%q is not in:\n%s", mention, text)
		}
	}
}
