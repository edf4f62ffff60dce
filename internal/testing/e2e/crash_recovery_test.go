//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// TestCrashMatrixOfARecovery recovers two of four members. It kills the worker and the Temporal server, which is what
// kill -9 does to the command line, or it reboots a survivor, before or after one step.
func TestCrashMatrixOfARecovery(t *testing.T) {
	slow(t)
	t.Parallel()
	victims := map[string]func(*steppedRun){
		"unseat": func(run *steppedRun) {
			run.worker.kill()
			run.server.kill()
			run.server.start()
			run.addWorker()
		},
		"the first survivor":  func(run *steppedRun) { run.must(run.Host("cp1").Reboot()) },
		"the second survivor": func(run *steppedRun) { run.must(run.Host("cp2").Reboot()) },
	}
	steps := slices.Concat([]op.Step{op.PlanRecovery}, op.UpToReplace, []op.Step{op.StartMembers, op.ResetClaim})
	for name, crash := range victims {
		for _, step := range steps {
			for _, moment := range []moment{beforeEffect, beforeReply} {
				t.Run(fmt.Sprint(name, " ", step, " ", moment), func(t *testing.T) {
					s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
					s.runInRig("cell", func(r *rig) { r.crashRecoveryAt(point{step, moment}, name, crash) })
				})
			}
		}
	}
}

func (r *rig) crashRecoveryAt(at point, victim string, crash func(*steppedRun)) {
	lost := []string{"cp3", "cp4"}
	r.put("cp2", "last")
	r.powerOff(lost...)
	run := r.begin(op.Request{Lost: r.recovery(lost)[2:]})
	run.reach(at.step, at.moment)
	crash(run)
	ended := endOf(run.finish())
	if ended != string(op.Recovered) {
		if victim == "unseat" {
			r.t.Fatalf("the run ended as %s: %v", ended, run.err)
		}
		r.t.Log(run.err)
		r.unseat(r.recovery(lost)...).is(op.Recovered, 0)
		ended += ", then Recovered"
	}
	r.wantRecovered([]string{"cp1", "cp2"}, lost...)
	r.wantKeys("cp1", "last")
	r.wantKeys("cp2", "last")
	r.t.Logf("cell | %s | %s | %s", victim, at, ended)
}
