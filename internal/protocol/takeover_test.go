package protocol_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

var removeCP3 = op.Request{Cluster: "model", Host: "cp3"}

// finish steps the world until one run has ended, whatever else is paused.
func (w *world) finish(r *run) {
	for w.collect(); r.ended == ""; w.collect() {
		w.step()
	}
}

// pauseAt pauses the process of a run's step before its call with these words arrives.
func (w *world) pauseAt(t *testing.T, r *run, words string) *process {
	t.Helper()
	for range 1000 {
		w.collect()
		for _, m := range w.messages {
			if m.from != nil && m.from.run == r && !m.arrived && strings.Contains(m.name, words) {
				m.from.paused = true
				return m.from
			}
		}
		w.step()
	}
	t.Fatalf("the run never came to %q:\n%s", words, w.story())
	return nil
}

func TestASupersededRunWithNoAPIStartsNoHost(t *testing.T) {
	for name, problem := range map[string]error{
		"its credentials are refused": reason.Of(reason.APIDenied{Error: "they have expired"}),
		"no API server answers it":    errLost,
	} {
		t.Run(name, func(t *testing.T) {
			stage(t, 3, func(t *testing.T, w *world) {
				first := w.start(removeCP3)
				late := w.pauseAt(t, first, "Drain")
				second := w.start(removeCP3)
				leave := w.pauseAt(t, second, "EtcdLeave")
				first.lockedOut, first.cancelled, late.paused = problem, true, false
				if w.finish(first); w.machine("cp3").Active {
					t.Error("cp3 runs again")
				}
				leave.paused = false
				w.wantEnding(t, second, string(op.Removed))
			})
		})
	}
}

func TestALateUncordonLeavesTheNextRunsCordon(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		first := w.start(removeCP3)
		w.until(t, "StopHost")
		first.cancelled = true
		late := w.pauseAt(t, first, "set cordoned=false")
		second := w.start(removeCP3)
		stop := w.pauseAt(t, second, "StopHost")
		late.paused = false
		if w.finish(first); !w.machine("cp3").node.Cordoned || first.ended != string(op.TakenOver) {
			t.Errorf("the first run ended as %s, and left %+v", first.ended, w.machine("cp3").node)
		}
		stop.paused = false
		w.wantEnding(t, second, string(op.Removed))
	})
}

func TestALateCleanupLeavesAllToTheRunThatTookOver(t *testing.T) {
	stage(t, 3, func(t *testing.T, w *world) {
		first := w.start(op.Request{Cluster: "model", Host: "cp3", Reset: true})
		late := w.pauseAt(t, first, "Cleanup")
		second := w.start(removeCP3)
		cleanup := w.pauseAt(t, second, "Cleanup")
		late.paused = false
		if w.finish(first); w.machine("cp3").Data == 0 || w.machine("cp3").node == nil {
			t.Errorf("the first run has left %+v", w.machine("cp3"))
		}
		cleanup.paused = false
		w.wantEnding(t, second, string(op.Removed))
	})
}

func TestAPodThatStartsAfterTheDrainIsNotStartedTwice(t *testing.T) {
	for step, want := range map[string]string{"StopHost": string(op.Undone), "Cleanup": string(codes.WorkLeft)} {
		t.Run(step, func(t *testing.T) {
			stage(t, 3, func(t *testing.T, w *world) {
				r := w.start(removeCP3)
				w.until(t, step)
				w.machine("cp3").stateful = true
				if w.wantEnding(t, r, want); r.cause == nil || !strings.Contains(r.cause.Message, "db-0") {
					t.Errorf("the cause is %v", r.cause)
				}
			})
		})
	}
}
