//go:build lab && tools

package e2e

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestFleetDrivenByTheTemporalCLI(t *testing.T) {
	f := newFleet(t, lab.Spec{},
		"--search-attribute", "UnseatCluster=Keyword", "--search-attribute", "UnseatHosts=KeywordList",
		"--search-attribute", "UnseatOutcome=Keyword")
	f.write(filepath.Join(f.clusters, "broken.yaml"), "hosts: [")
	f.policy("requireApproval: true, forbid: [reset]")
	workers := []fleetWorker{f.worker(), f.worker(), f.worker("--stop-timeout", "1s")}
	chromium := f.newBrowser()
	const cp3 = `{"cluster":"prod","host":"cp3"}`
	answer := func(digest, reason string) string {
		return fmt.Sprintf(`{"digest":%q,"approver":"on call","reason":%q}`, digest, reason)
	}
	approve := func(f fleet, id string) {
		f.temporal("workflow", "update", "execute", "--workflow-id", id, "--name", "approve",
			"--input", answer(f.awaitStep(id, op.Approve).Result.Plan.Digest, "change 7"))
	}

	f.run("an idle worker is small, and names a bad inventory", func(f fleet) {
		resident := f.metric(workers[0], "process_resident_memory_bytes") / 1e6
		if f.t.Logf("an idle worker holds %.0f MB", resident); resident > 60 {
			f.t.Error("want at most 60 MB")
		}
		f.metric(workers[0], `unseat_bad_inventory\{cluster="broken"\}`)
	})
	f.run("bad requests fail at once, by name", func(f fleet) {
		for input, want := range map[string][]string{
			`{"cluster":"prod","host":"cp3","dryrun":true}`: {"BadRequest", `it is spelt "dryRun"`},
			`{"cluster":"../prod","host":"cp3"}`:            {"UnknownCluster", `no cluster "../prod"`},
			`{"cluster":"broken","host":"cp3"}`:             {"BadInventory", "broken.yaml"},
			`{"cluster":"prod","host":"cp3","reset":true}`:  {"Forbidden", "forbids reset"},
			`{"cluster":"prod","host":"$(k0s stop)';"}`:     {"UnknownHost", "$(k0s stop)';"},
		} {
			output, err := f.tryTemporal("workflow", "execute", "--type", "RemoveController",
				"--task-queue", "unseat", "--input", input)
			if f.wantText(strings.ReplaceAll(output, `\"`, `"`), want...); err == nil {
				f.t.Errorf("%s succeeded", input)
			}
		}
		f.unseat("remove", "cp3", "--yes", "--cluster", "prod", "--address", f.address, "--task-queue", "typo").
			refused(codes.NoWorker, `"typo"`)
		f.wantUntouched("cp1", "cp2", "cp3")
	})
	f.run("the policy makes it wait, and a signal rejects it", func(f fleet) {
		f.startRun("rejected", cp3)
		digest := f.awaitStep("rejected", op.Approve).Result.Plan.Digest
		for input, want := range map[string]string{answer("0123", ""): "read the plan again",
			`{"approve":false}`: "unknown field"} {
			output, _ := f.tryTemporal("workflow", "update", "execute", "--workflow-id", "rejected",
				"--name", "approve", "--input", input)
			f.wantText(output, want)
		}
		f.wantText(f.temporal("workflow", "metadata", "--workflow-id", "rejected"), "Waiting for an approval",
			digest, "point of no return")
		f.temporal("workflow", "signal", "--workflow-id", "rejected", "--name", "reject",
			"--input", answer(digest, "**not** [now](http://127.0.0.1:1/)"))
		f.result("rejected").refused(codes.NotApproved, "on call rejected")
		f.browse(chromium, "rejected", "refused", "NotApproved: on call rejected", "<code>[now](http://127.0.0.1:1/)</code>")
		f.wantUntouched("cp3")
	})
	f.run("an approval is followed by a fresh look at the membership", func(f fleet) {
		f.startRun("overtaken", cp3)
		f.awaitStep("overtaken", op.Approve)
		learner, err := f.AddUnstartedMember(f.Address(99), true)
		f.must(err)
		approve(f, "overtaken")
		f.result("overtaken").refused(codes.MembershipChanged, "was added", "--cluster prod")
		f.must(f.RemoveMember(learner))
		f.wantUntouched("cp3")
	})
	f.run("a cancel during the stop is undone", func(f fleet) {
		stop := f.hold("cp3", "systemctl stop")
		f.startRun("cancelled", cp3)
		approve(f, "cancelled")
		f.must(stop.Await())
		f.temporal("workflow", "cancel", "--workflow-id", "cancelled")
		f.awaitCancelRequest("cancelled")
		f.must(stop.Release())
		f.result("cancelled").refused(codes.Cancelled)
		f.wantIntact("cp3")
		f.wantFreeClaim()
	})
	f.run("when the busy worker is killed, another finishes", func(f fleet) {
		stop := f.hold("cp3", "systemctl stop")
		f.startRun("finished", cp3)
		approve(f, "finished")
		f.must(stop.Await())
		run, err := f.client.DescribeWorkflowExecution(f.t.Context(), "finished", "")
		f.must(err)
		busy := slices.IndexFunc(workers, func(w fleetWorker) bool {
			return strings.HasPrefix(run.GetPendingActivities()[0].GetLastWorkerIdentity(), fmt.Sprint(w.cmd.Process.Pid, "@"))
		})
		workers[busy].kill()
		workers = slices.Delete(workers, busy, busy+1)
		f.must(stop.Release())
		f.result("finished").is(op.Removed, f.id("cp3"))
		f.wantRemoved("cp3")
		f.browse(chromium, "finished", "finished", "Removed: cp3", "change 7")
		f.wantText(workers[0].stderr.String()+workers[1].stderr.String(),
			`"workflow":"finished","cluster":"prod","host":"cp3","step":"EtcdLeave"`)
	})
	f.run("runs can be searched for", func(f fleet) {
		query := fmt.Sprintf("UnseatCluster = 'prod' AND UnseatHosts = '%s' AND UnseatOutcome = 'Removed'", f.id("cp3"))
		f.must(lab.Await("the listing", func(context.Context) error {
			if output := f.temporal("workflow", "list", "--query", query); !strings.Contains(output, "finished") ||
				strings.Contains(output, "rejected") {
				return errors.New(output)
			}
			return nil
		}))
	})
	f.run("a worker stops cleanly", func(f fleet) {
		workers[0].signal(syscall.SIGTERM)
		if <-workers[0].done; !workers[0].cmd.ProcessState.Success() {
			f.t.Errorf("it ended with %s", workers[0].cmd.ProcessState)
		}
	})
}
