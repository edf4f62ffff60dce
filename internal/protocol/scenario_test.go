package protocol_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// stage plays a story that chance would rarely tell, in a world with no faults but the story's.
func stage(t *testing.T, members int, story func(*testing.T, *world)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(rand.New(rand.NewPCG(1, 0)), faultMix{lateness: 1}, members)
		defer w.end()
		if story(t, w); t.Failed() || len(w.broken) > 0 {
			t.Error(w.story())
		}
	})
}

// until steps the world until a process is about to make the call that has these words.
func (w *world) until(t *testing.T, words string) *process {
	t.Helper()
	for range 1000 {
		w.collect()
		if i := slices.IndexFunc(w.messages, func(m *message) bool { return strings.Contains(m.name, words) }); i >= 0 {
			return w.messages[i].from
		}
		w.step()
	}
	t.Fatalf("nothing came to %q:\n%s", words, w.story())
	return nil
}

func (w *world) wantEnding(t *testing.T, r *run, want string) {
	t.Helper()
	if w.settle(); r.ended != want {
		t.Errorf("the run ended as %s (%v), want %s", r.ended, r.cause, want)
	}
}

func TestCleanupSparesAMemberThatABackupHasBroughtBack(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		members, r := w.members, w.start(op.Request{Cluster: "model", Host: "cp3", Reset: true})
		w.until(t, "Cleanup")
		w.members, w.machine("cp3").Active = members, true
		for w.collect(); r.ended == ""; w.collect() {
			w.step()
		}
		if m := w.machine("cp3"); !m.Active || m.node == nil || r.ended != string(codes.WorkLeft) {
			t.Errorf("the run ended as %s, and left %+v", r.ended, m)
		}
		w.broken = slices.DeleteFunc(w.broken, func(text string) bool { return strings.Contains(text, "is still there") })
	})
}

func TestUnlockSparesTheClaimOfAMemberThatJoinedWhileItLooked(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		ended := w.unlock(false)
		unlock := w.until(t, "find an API server")
		unlock.paused = true
		w.addMachine()
		w.noteDisturbance()
		r := w.start(op.Request{Cluster: "model", Host: "cp4"})
		leave := w.until(t, "EtcdLeave")
		for leave.paused, unlock.paused = true, false; len(ended) == 0; {
			w.step()
		}
		leave.paused = false
		w.wantEnding(t, r, string(op.Removed))
	})
}

func TestAnUndoThatCannotFinishKnowsThatNothingWasRemoved(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		r := w.start(op.Request{Cluster: "model", Host: "cp3"})
		w.until(t, "EtcdLeave")
		w.machine("cp3").off = true
		w.addMachine()
		w.noteDisturbance()
		w.wantEnding(t, r, string(codes.UndoFailed))
	})
}

func TestASilentVoterDoesNotMakeEveryProofStale(t *testing.T) {
	stage(t, 5, func(t *testing.T, w *world) {
		w.machine("cp1").hung = true
		w.noteDisturbance()
		w.wantEnding(t, w.start(op.Request{Cluster: "model", Host: "cp5", AllowDegraded: true}), string(op.Removed))
	})
}

func TestALeaderThatMissesAHealthyPeerBlocksNoRemoval(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		w.leader, w.machine("cp1").missesPeer = w.machine("cp1").Data, true
		w.wantEnding(t, w.start(op.Request{Cluster: "model", Host: "cp3"}), string(op.Removed))
	})
}

func TestALeaderThatMissesAHealthyPeerBlocksNoJoin(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		w.leader, w.machine("cp1").missesPeer = w.machine("cp1").Data, true
		blank := w.expectJoins()
		w.addsItself = false
		w.startJoin(op.Request{Cluster: "model", New: blank.name})
		w.wantEnding(t, w.runs[0], string(op.Joined))
	})
}
