//go:build lab

package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

// wantChanges checks that exactly one change begins with each of these texts.
func (s scene) wantChanges(result op.Result, beginnings ...string) {
	s.t.Helper()
	for _, beginning := range beginnings {
		if n := strings.Count("\n"+strings.Join(result.Changes, "\n"), "\n"+beginning); n != 1 {
			s.t.Errorf("%d changes begin with %q, want 1:\n%s", n, beginning, strings.Join(result.Changes, "\n"))
		}
	}
}

func deletionsOf(plan *op.Plan) (changes []string) {
	for _, object := range plan.Objects {
		changes = append(changes, "deleted "+object.String())
	}
	return changes
}

func TestTheAuditRecordIsWholeAfterAKillInTheCleanup(t *testing.T) {
	s := newScene(t, lab.Spec{})
	wipe := s.hold("cp3", "k0s reset")
	s.start("remove", "cp3", "--yes", "--reset").until("the deletions", func() bool {
		objects, err := s.Host("cp3").Objects()
		return wipe.Reached() && err == nil && len(objects) == 0
	}).kill()
	s.must(wipe.Release())
	s.remove("cp3", "--reset").is(op.Removed, s.id("cp3"))

	record := cliDocument[op.Status](s.start("status", "cp3").exits(0))
	s.wantChanges(record.Result, deletionsOf(record.Result.Plan)...)
	s.wantChanges(record.Result, "deleted Node cp3", "removed member", "wiped ")
	if last := record.Steps[len(record.Steps)-1]; last.Step != op.Cleanup || last.Attempt < 2 {
		t.Errorf("the last step is %+v, want a later attempt at the cleanup", last.Progress)
	}
}

// killAtEach kills the worker once each step has had its effect, and before it can say so.
func (run *steppedRun) killAtEach(steps ...op.Step) {
	run.t.Helper()
	for _, step := range steps {
		run.reach(step, beforeReply)
		run.replaceWorker()
	}
}

func (run *steppedRun) wantRetried(steps ...op.Step) {
	run.t.Helper()
	answer, err := run.temporal.QueryWorkflow(run.t.Context(), run.name, "", workflows.StatusQuery)
	run.must(err)
	var status op.Status
	run.must(answer.Get(&status))
	for _, step := range status.Steps {
		if slices.Contains(steps, step.Step) && step.Attempt < 2 {
			run.t.Errorf("%s shows attempt %d", step.Step, step.Attempt)
		}
	}
}

func TestTheRecordIsWholeAfterAKillAtEachStep(t *testing.T) {
	slow(t)
	s := newRigScene(t, 3)
	s.runInRig("of an undo", func(r *rig) {
		run := r.begin(op.Request{Host: "cp3"})
		run.killAtEach(op.Backup)
		run.reach(op.StopHost, beforeReply)
		run.cancel()
		run.killAtEach(op.Undo)
		result := run.finish()
		r.wantChanges(result, "stopped k0s", "enabled k0s", "started k0s", "uncordoned node cp3", "deleted this run's")
		// The killed attempt's backup is the one that is left.
		r.wantChanges(result, "saved a snapshot of etcd as "+r.sh("cp1", "ls /var/backups/unseat/*"))
		if run.wantRetried(op.Backup, op.Undo); result.Backup != nil {
			r.t.Errorf("the result names the deleted backup %s", result.Backup.Path)
		}
	})
	s.runInRig("of a removal", func(r *rig) {
		r.awaitOthers()
		r.must(r.MoveLeader(r.Host("cp3")))
		r.placePod("web", "cp3", func(*corev1.Pod) {})
		steps := []op.Step{
			op.TakeClaim, op.Drain, op.HandOver, op.StopHost, op.EtcdLeave, op.Cleanup,
		}
		run := r.begin(op.Request{Host: "cp3", Reset: true})
		run.killAtEach(steps...)
		result := run.finish()
		r.wantChanges(result, append(deletionsOf(result.Plan), "cordoned and drained node cp3: 1 pod evicted",
			"moved the leadership", "disabled k0s", "stopped k0s", "removed member", "wiped ")...)
		run.wantRetried(steps...)
	})
}
