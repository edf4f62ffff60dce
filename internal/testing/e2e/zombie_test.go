//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// TestZombies pauses a worker inside a step, lets something else go past it, and then wakes it.
func TestZombies(t *testing.T) {
	s := newRigScene(t, 3)
	for _, c := range []struct {
		name   string
		sample bool
		pause  func(*steppedRun) (wake func())
		pass   func(*steppedRun) (members []string)
	}{
		{"a stop, passed by a cancel", false, pauseInStop, passByUndo},
		{"a stop, passed by the removal of another", false, pauseInStop, passByRivalForAnother},
		{"a stop whose connection is gone, passed by a cancel", true, dieInStop, passByUndo},
		{"a stop, passed by its retry", false, pauseInStop, passByRetry},
		{"a leave not yet sent, passed by the removal of another", true, pauseBefore(op.EtcdLeave), passByRivalForAnother},
		{"a leave, passed by its retry", false, pauseInLeave, passByRetry},
		{"a leave, passed by a cancel", false, pauseInLeave, passByLateCancel},
		{"a leave, passed by a rival and a successor", false, pauseInLeave, passBySuccessor},
		{"a wipe, passed by its retry", false, pauseInWipe, passByRetry},
		{"a wipe, passed by a cancel", false, pauseInWipe, passByLateCancel},
		{"a wipe, passed by a rival and a successor", false, pauseInWipe, passBySuccessor},
		{"a wipe not yet sent, passed by a rival and a successor", true, pauseBefore(op.Cleanup), passBySuccessor},
	} {
		if !c.sample && !full {
			continue
		}
		s.runInRig(c.name, func(r *rig) {
			r.rejoinAll()
			run := r.begin(op.Request{Host: "cp3", Reset: true})
			wake := c.pause(run)
			members := c.pass(run)
			wake()
			r.t.Log("the zombie's run ended as", endOf(run.finish()))
			run.linger()

			r.wantMembers(members...)
			r.wantIntact(members...)
			if r.wantFreeClaim(); !slices.Contains(members, "cp3") {
				r.wantRemoved("cp3")
			}
		})
	}
}

func pauseBefore(step op.Step) func(*steppedRun) func() {
	return func(run *steppedRun) func() {
		run.reach(step, beforeEffect)
		return run.pauseWorker()
	}
}

func pauseInStop(run *steppedRun) (wake func()) { return catchStop(run, run.pauseWorker) }

func dieInStop(run *steppedRun) (wake func()) {
	return catchStop(run, func() func() {
		run.worker.kill()
		return func() {}
	})
}

// catchStop holds the stop's script on the host, before it has the lock. The script's first act is
// to read the machine ID, which for a moment is a pipe.
func catchStop(run *steppedRun, strikeWorker func() (wake func())) (wake func()) {
	run.reach(op.StopHost, beforeEffect)
	shells := func() []string {
		return strings.Fields(run.sh("cp3", `grep -lxE 'sh|dash|bash' /proc/[0-9]*/comm; true`))
	}
	before, path := shells(), run.Host("cp3").Path("/etc/machine-id")
	id, err := os.ReadFile(path)
	run.must(errors.Join(err, os.Rename(path, path+".real"), syscall.Mkfifo(path, 0o644)))
	run.proceed()
	var pipe *os.File
	run.must(lab.Await("the stop to reach cp3", func(context.Context) (err error) {
		pipe, err = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err
	}))
	wakeWorker := strikeWorker()
	run.must(os.Rename(path+".real", path))
	script := slices.DeleteFunc(shells(), func(shell string) bool { return slices.Contains(before, shell) })
	return func() {
		_, err := pipe.Write(id)
		run.must(errors.Join(err, pipe.Close()))
		run.must(lab.Await("the late stop to end", func(context.Context) error {
			if slices.ContainsFunc(shells(), func(shell string) bool { return slices.Contains(script, shell) }) {
				return errors.New("it still runs")
			}
			return nil
		}))
		wakeWorker()
	}
}

// pauseInLeave pauses the worker as soon as the claim records its request.
func pauseInLeave(run *steppedRun) (wake func()) {
	run.reach(op.EtcdLeave, beforeEffect)
	claims := run.Kube().CoreV1().ConfigMaps("kube-system")
	list, err := claims.List(run.t.Context(), metav1.ListOptions{})
	run.must(err)
	changes, err := claims.Watch(run.t.Context(),
		metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(lab.Patience.Seconds()))})
	run.must(err)
	defer changes.Stop()
	run.proceed()
	for change := range changes.ResultChan() {
		if strings.Contains(fmt.Sprint(change.Object), `"sends"`) {
			return run.pauseWorker()
		}
	}
	run.t.Fatal("the claim never recorded a request")
	return nil
}

func pauseInWipe(run *steppedRun) (wake func()) {
	run.reach(op.Cleanup, beforeEffect)
	wipe := run.hold("cp3", "k0s reset")
	run.proceed()
	run.must(wipe.Await())
	wake = run.pauseWorker()
	run.must(wipe.Release())
	return wake
}

func (run *steppedRun) endOnAnotherWorker(want string) {
	run.t.Helper()
	run.addWorker()
	if got := endOf(run.finish()); got != want {
		run.t.Fatalf("the run ended as %s, want %s: %v", got, want, run.err)
	}
}

func passByRetry(run *steppedRun) []string {
	run.endOnAnotherWorker(string(op.Removed))
	return []string{"cp1", "cp2"}
}

func passByUndo(run *steppedRun) []string {
	run.cancel()
	run.endOnAnotherWorker(string(codes.Cancelled))
	return []string{"cp1", "cp2", "cp3"}
}

func passByLateCancel(run *steppedRun) []string {
	run.cancel()
	return passByRetry(run)
}

// passByRivalForAnother leaves two voters, so that a late stop or leave would be an outage.
func passByRivalForAnother(run *steppedRun) []string {
	run.remove("cp2").refused(codes.Busy)
	run.unseat("restore", "cp3").succeeded()
	run.awaitOthers()
	run.remove("cp2").is(op.Removed, run.id("cp2"))
	return []string{"cp1", "cp3"}
}

// passBySuccessor finishes the removal from another machine, and joins a new member under the same name and address.
func passBySuccessor(run *steppedRun) []string {
	run.remove("cp3", "--reset", "--member-id", run.id("cp3").String()).succeeded()
	run.rejoinAll()
	return []string{"cp1", "cp2", "cp3"}
}
