package machine_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestClusterAPIIsLetPastItsStagesAndThenDeleted(t *testing.T) {
	for dead, skips := range map[bool][]string{false: {k8s.SkipDrain}, true: {k8s.SkipDrain, k8s.SkipVolumeWait}} {
		w := newWorld(k8s.ClusterAPI)
		w.Plan.KubeletDead = dead
		m := w.target()
		want := func(move machine.Move) {
			t.Helper()
			if got, refusal := machine.Next(w.Plan, *m, w.afterLeave()); refusal != nil || !reflect.DeepEqual(got, move) {
				t.Fatalf("got %+v, %v; want %+v", got, refusal, move)
			}
		}
		want(machine.Move{Annotate: skips})
		m.Skips = skips
		want(machine.Move{Delete: true})
		m.Deleting, m.Stage = true, k8s.StagePreTerminateHook
		want(machine.Move{Waiting: k8s.MachineWait{Stage: "WaitingForPreTerminateHook"}})
	}
}

// Every combination of what the Machine and etcd can show.
func TestNoMoveCanCostAVoterOrSkipAHook(t *testing.T) {
	annotated := 0
	for state := range 1 << 7 {
		is := func(bit int) bool { return state>>bit&1 == 1 }
		openShift, deleting, hooked, quorum, stayed, returned, learner := is(0), is(1), is(2), is(3), is(4), is(5), is(6)
		w := newWorld(k8s.ClusterAPI)
		m, now := w.target(), w.afterLeave()
		m.Deleting, now.Etcd.Quorum = deleting, quorum
		if openShift {
			m.API = k8s.OpenShiftAPI
		}
		if hooked {
			m.Hooks = []k8s.MachineHook{quorumHook}
		}
		if stayed {
			now.Etcd.Members = append(now.Etcd.Members, w.Plan.Membership.Members[2])
		}
		if returned {
			now.Etcd.Members = append(now.Etcd.Members, raft.Member{
				ID: 9, PeerURLs: []string{"https://10.0.0.3:2380"}, Learner: learner,
			})
		}

		move, _ := machine.Next(w.Plan, *m, now)
		gone := quorum && !stayed && !returned
		guardedLearner := quorum && !stayed && returned && learner && openShift && hooked
		if len(move.Annotate) > 0 && (!gone || openShift && hooked) || move.Delete && !gone && !guardedLearner {
			t.Errorf("state %07b: %+v", state, move)
		}
		if !deleting && (gone || guardedLearner) && !move.Changes() {
			t.Errorf("state %07b: it waits for nothing", state)
		}
		if slices.Contains(move.Annotate, k8s.SkipOpenShiftDrain) {
			annotated++
		}
	}
	if annotated == 0 {
		t.Error("OpenShift's drain is never skipped")
	}
}

func TestAPromotedWorkerStopsNothing(t *testing.T) {
	w := newWorld(k8s.ClusterAPI)
	now := w.afterLeave()
	now.Etcd.Members = append(now.Etcd.Members, raft.Member{
		ID: 9, Name: "w1", PeerURLs: []string{"https://10.0.0.9:2380"},
	})
	if move, refusal := machine.Next(w.Plan, *w.target(), now); !move.Changes() {
		t.Errorf("got %+v, %v", move, refusal)
	}
}

func TestASuccessorsNodeIsNotHandedToTheMachinesController(t *testing.T) {
	for name, succeed := range map[string]func(*k8s.Node){
		"a new Node":                   func(node *k8s.Node) { node.UID = "new" },
		"another host in the old Node": func(node *k8s.Node) { node.MachineID = "new" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(k8s.ClusterAPI)
			now := w.afterLeave()
			succeed(&now.Nodes[0])
			_, refusal := machine.Next(w.Plan, *w.target(), now)
			wantRefusal(t, refusal, codes.WorkLeft, "another host's")
		})
	}
}
