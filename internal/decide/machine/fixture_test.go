package machine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

const zoneError = "unable to verify project/zone exists: lab/zone-x; err: googleapi: Error 404: " +
	"The resource 'zones/zone-x' was not found, notFound"

var (
	quorumHook = k8s.MachineHook{Stage: k8s.StagePreDrainHook, Name: "EtcdQuorumOperator", Owner: "clusteroperator/etcd"}
	auditHook  = k8s.MachineHook{Stage: k8s.StagePreTerminateHook, Name: "Audit"}
)

// world is three controllers, cp1 to cp3, each with a Machine, and a job that removes cp3.
type world struct {
	op.Job
	k8s.MachineSurvey
}

func newWorld(api k8s.MachineAPI) *world {
	w := &world{}
	var members []raft.Member
	for i, name := range []string{"cp1", "cp2", "cp3"} {
		address := "10.0.0." + name[2:]
		m := k8s.Machine{
			Object: k8s.Object{Kind: "Machine", Namespace: "ns", Name: "m-" + name, UID: "uid-m-" + name},
			API:    api, Cluster: "prod",
			ControlPlane: true, Node: name, ProviderID: "lab://" + name, Addresses: netname.NamesOf(address),
			Traces: []string{"it has node " + name},
		}
		w.Machines = append(w.Machines, m)
		w.Nodes = append(w.Nodes, k8s.MachineNode{
			Name: name, UID: "uid-" + name, ProviderID: m.ProviderID, Machine: m.Ref(), Ready: true,
		})
		members = append(members, raft.Member{
			ID: raft.ID(i + 1), Name: name, PeerURLs: []string{"https://" + address + ":2380"},
		})
	}
	node := k8s.Node{
		Object: k8s.Object{Kind: "Node", Name: "cp3", UID: "uid-cp3"}, InternalIPs: netname.NamesOf("10.0.0.3"),
		Machine: "ns/m-cp3",
	}
	w.Request = op.Request{Cluster: "prod", Host: "cp3", Reset: true}
	w.Plan = op.Plan{
		Goal:     op.RemoveMember,
		Subject:  claims.Subject{Name: "cp3", MemberID: 3, Names: netname.NamesOf("cp3")},
		Voting:   op.Voting{Membership: raft.NewMembership(0xc1, members)},
		NodeWork: op.NodeWork{Node: &node, Objects: []k8s.Object{node.Object}},
	}
	return w
}

func (w *world) target() *k8s.Machine { return &w.Machines[2] }

func (w *world) loseNode() { w.Nodes, w.Plan.Node, w.Plan.Objects = w.Nodes[:2], nil, nil }

// afterLeave is the cluster once cp3's member is gone.
func (w *world) afterLeave() observed.Snapshot {
	now := observed.Snapshot{
		Etcd: observed.Etcd{Quorum: true, Membership: raft.NewMembership(0xc1, w.Plan.Membership.Members[:2])},
	}
	if w.Plan.Node != nil {
		now.Nodes = []k8s.Node{*w.Plan.Node}
	}
	return now
}

// stuck is an OpenShift Machine whose deletion retries a 404.
func stuck(name string) k8s.Machine {
	return k8s.Machine{
		Object: k8s.Object{
			Kind: "Machine", Namespace: "ns", Name: name, UID: "uid-" + name, Deleting: true,
			Finalizers: []string{k8s.OpenShiftFinalizer},
		},
		API: k8s.OpenShiftAPI, Stage: k8s.StageInfrastructure, Errors: []string{zoneError},
	}
}

// wantRefusal checks a refusal's code, which is empty for none, and that it mentions each of mentions.
func wantRefusal(t *testing.T, why *reason.Reason, code codes.Code, mentions ...string) {
	t.Helper()
	got := explain.Writer{}.Refusal(why)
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
