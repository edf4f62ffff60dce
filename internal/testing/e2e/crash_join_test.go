//go:build lab

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

var joinSteps = slices.Concat([]op.Step{op.PlanJoin}, op.UpToFinish, []op.Step{op.FinishJoin})

// TestCrashMatrixOfAJoin replaces one of three members with its own host, and kills something at one moment of one
// activity of the join.
func TestCrashMatrixOfAJoin(t *testing.T) {
	slow(t)
	t.Parallel()
	for _, victim := range slices.Sorted(maps.Keys(crashes)) {
		for _, moment := range moments {
			t.Run(fmt.Sprint(victim, " ", moment), func(t *testing.T) {
				s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
				s.must(s.Host("cp3").AllowRejoin())
				for _, step := range append(slices.Clone(joinSteps), op.UndoJoin, op.FreeClaim) {
					s.runInRig(string(step), func(r *rig) { r.crashJoinAt(point{step, moment}, victim) })
				}
			})
		}
	}
}

func (r *rig) crashJoinAt(at point, victim string) {
	old := r.id("cp3")
	run, want := r.begin(op.Request{Host: "cp3", New: "cp3"}), string(op.Replaced)
	if at.step == op.UndoJoin || at.step == op.FreeClaim {
		run.reach(op.StartHost, beforeReply)
		run.cancel()
		want = string(codes.WorkLeft) // the old member is gone, and the new one is taken back
	}
	run.reach(at.step, at.moment)
	repair := crashes[victim](run)
	result := run.finish()
	repair()
	r.awaitOthers("cp3")

	// Temporal's part must cost nothing. Any other fault may end the run in a refusal, with its part undone.
	ended := endOf(result)
	if ended != want && (victim == "worker" || victim == "server" || result.Refusal == nil) {
		r.t.Fatalf("the run ended as %s, want %s: %v", ended, want, run.err)
	}
	if r.wantFreeClaim(); result.Refusal != nil {
		if slices.Contains(r.members(), old) {
			r.wantIntact("cp3")
		} else {
			r.wantBlank("cp3")
		}
		r.unseat("replace", "cp3", "--member-id", old.String(), "--yes").is(op.Replaced, old)
		ended += ", then replaced"
	}
	r.must(r.Host("cp3").AwaitJoined())
	if r.wantMembers("cp1", "cp2", "cp3"); r.id("cp3") == old {
		r.t.Fatal("cp3 has its old member")
	}
	r.wantIntact("cp1", "cp2", "cp3")
	r.t.Logf("cell | %s | %s | %s", victim, at, ended)
}
