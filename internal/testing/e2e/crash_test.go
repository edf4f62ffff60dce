//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

var crashSteps = []op.Step{
	op.CollectFacts, op.TakeSnapshot, op.Identify, op.TakeClaim, op.Repoint, op.Backup, op.Drain,
	op.HandOver, op.StopHost, op.EtcdLeave, op.UpdateSANs, op.Cleanup, op.Undo, op.Revive,
}

// crashes strike a run that is held at a point. Each returns what waits for the fault to be over.
var crashes = map[string]func(*steppedRun) (repair func()){
	"worker": func(run *steppedRun) func() {
		run.replaceWorker()
		return func() {}
	},
	"server": func(run *steppedRun) func() {
		run.server.kill()
		run.proceed()
		run.server.start()
		return func() {}
	},
	"ssh": func(run *steppedRun) func() { return run.cutSSH(2 * time.Second) },
	// The helper is the survivor that a step would turn to. It stays off for longer than a probe waits.
	"helper": func(run *steppedRun) func() {
		helper := run.Host("cp1")
		if run.service("cp2") == "active enabled" && run.service("cp1") == "active enabled" {
			leader, err := run.Leader()
			if run.must(err); leader.Name() != "cp3" {
				helper = leader
			}
		}
		run.must(helper.PowerOff())
		return run.repairLater(8*time.Second, helper.PowerOn)
	},
}

// lastingFaults are those that only a person would end.
var lastingFaults = map[string]func(*steppedRun) lab.Repair{
	"disk":          func(run *steppedRun) lab.Repair { return run.strike(run.target, fullDisk) },
	"systemd":       func(run *steppedRun) lab.Repair { return run.strike(run.target, failingSystemctl) },
	"configuration": func(run *steppedRun) lab.Repair { return run.strike(run.target, brokenConfig) },
	"webhook":       func(run *steppedRun) lab.Repair { return run.rejectNodeWrites("") },
}

// rejectNodeWrites has a webhook reject each cordon, uncordon and eviction. With no denial, it has lost its server.
func (run *steppedRun) rejectNodeWrites(denial string) lab.Repair {
	remove, err := run.AddWebhook(lab.Webhook{
		Resources:  []string{"nodes", "pods/eviction"},
		Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
		Denial:     denial,
	})
	run.must(err)
	return remove
}

// crash strikes a run that is held at a step. A lasting fault stays until the run has ended, unless the run is
// putting back what it has changed: nothing starts a service or uncordons a Node in spite of such a fault.
func (run *steppedRun) crash(victim string, at op.Step) (repair func()) {
	strike, lasts := lastingFaults[victim]
	switch {
	case !lasts:
		return crashes[victim](run)
	case at == op.Undo || at == op.Revive:
		return run.repairLater(3*time.Second, strike(run))
	}
	return run.repairLater(time.Hour, strike(run))
}

// crashSample is what `make test` runs.
var crashSample = map[string][]point{
	"worker": {{op.Undo, beforeEffect}, {op.EtcdLeave, beforeReply}},
	"server": {{op.StopHost, beforeReply}},
	"ssh":    {{op.EtcdLeave, beforeEffect}},
	"helper": {{op.EtcdLeave, beforeEffect}},
	"disk":   {{op.Cleanup, beforeEffect}},
}

// TestCrashMatrix removes the leader of three members, and kills or breaks something at one moment of one activity.
func TestCrashMatrix(t *testing.T) {
	victims := []string{"helper", "worker", "server", "ssh", "disk", "systemd", "configuration", "webhook"}
	if !full {
		s := newRigScene(t, 3)
		for _, victim := range victims {
			for _, at := range crashSample[victim] {
				s.runInRig(fmt.Sprint(victim, " ", at), func(r *rig) { r.crashAt(at, victim) })
			}
		}
		return
	}
	t.Parallel()
	for _, victim := range victims {
		for _, moment := range moments {
			t.Run(fmt.Sprint(victim, " ", moment), func(t *testing.T) {
				s := newRigScene(t, 3)
				for _, step := range crashSteps {
					if victim == "webhook" && step == op.Revive {
						continue // a cluster without a quorum takes no webhook
					}
					s.runInRig(string(step), func(r *rig) { r.crashAt(point{step, moment}, victim) })
				}
			})
		}
	}
}

// excusedRefusals lists the refusals that a fault at a point may truly cause. Temporal's part must cost
// nothing, nor may a sick target, and nor may any fault once the member has left, or during an undo.
func excusedRefusals(victim string, at point) []codes.Code {
	hasLeft := at.step == op.UpdateSANs || at.step == op.Cleanup || at.step == op.EtcdLeave && at.moment != beforeEffect
	switch {
	case victim == "worker", victim == "server", hasLeft, at.step == op.Undo:
		return nil
	case victim == "webhook" && slices.Index(crashSteps, at.step) <= slices.Index(crashSteps, op.Drain):
		return []codes.Code{codes.AdmissionDenied}
	case lastingFaults[victim] != nil:
		return nil
	case at.step == op.Revive:
		return []codes.Code{codes.NoQuorum, codes.HostUnreachable, codes.APIUnavailable}
	case victim == "ssh" && at.step == op.CollectFacts:
		return []codes.Code{codes.HostUnreachable, codes.NoQuorum, codes.WouldLoseQuorum}
	}
	return []codes.Code{codes.NoQuorum, codes.WouldLoseQuorum}
}

func (r *rig) crashAt(at point, victim string) {
	r.rejoinAll()
	request := op.Request{Host: "cp3", Reset: true}
	want := string(op.Removed)
	flags, wantEdited := []string{"--reset"}, func() {}
	switch at.step {
	case op.Repoint:
		request.Repoint.On, flags, wantEdited = true, append(flags, "--repoint"), r.dependOn("cp3")
	case op.UpdateSANs:
		request.UpdateInventory, wantEdited = true, r.listInSANs("cp3")
	}
	r.must(r.MoveLeader(r.Host("cp3")))
	run := r.begin(request)
	switch at.step {
	case op.Undo:
		run.reach(op.StopHost, beforeReply)
		run.cancel()
		want = string(codes.Cancelled)
	case op.Revive:
		// A run is lost with its target stopped, and then the quorum is lost too.
		run.reach(op.StopHost, beforeReply)
		run.terminate()
		run.worker.kill()
		r.sh("cp2", "systemctl stop k0scontroller")
		run = r.begin(request)
		want = string(codes.WouldLoseQuorum)
	}
	run.reach(at.step, at.moment)
	repair := run.crash(victim, at.step)
	result := run.finish()
	repair()
	if at.step == op.Revive {
		r.sh("cp2", "systemctl start k0scontroller")
	}
	r.awaitOthers("cp3")

	ended, removed := endOf(result), result.Refusal == nil
	if excused := excusedRefusals(victim, at); ended != want && !slices.Contains(excused, codes.Code(ended)) {
		r.t.Fatalf("the run ended as %s, want %s or one of %v: %v", ended, want, excused, run.err)
	}
	if ended != want && want == string(op.Removed) {
		// The refusal must have been the fault's, so with the fault over the same request succeeds.
		r.wantIntact("cp3")
		r.wantFreeClaim()
		r.remove(append(flags, "cp3")...).is(op.Removed, r.id("cp3"))
		ended, removed = ended+", then removed", true
	}
	if at.step == op.Revive {
		if removed = r.takeWayOut("cp3", true); removed {
			ended += ", then remove"
		} else {
			ended += ", then restore"
		}
	}
	if removed {
		r.wantRemoved("cp3")
		r.wantMembers("cp1", "cp2")
		wantEdited()
	} else {
		r.wantIntact("cp3")
		r.wantFreeClaim()
	}
	if _, err := r.Host("cp3").Run("test -e /var/lib/k0s/etcd"); result.Refusal == nil &&
		result.Outcome == op.Removed && err == nil {
		r.t.Fatal("the data of cp3 is still there")
	}
	r.wantIntact("cp1", "cp2")
	r.t.Logf("cell | %s | %s | %s", victim, at, ended)
}
