//go:build lab && tools

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

// The callers return the result that came with an error, to show that it did.

func asChild(
	ctx workflow.Context, request workflows.Request, options workflows.ChildOptions,
) (workflows.Result, error) {
	return unlessRefused(workflows.RemoveAsChild(ctx, request, options))
}

func throughNexus(ctx workflow.Context, request workflows.Request) (workflows.Result, error) {
	return unlessRefused(workflows.RemoveThroughNexus(ctx, "removals", request))
}

func unlessRefused(result workflows.Result, err error) (workflows.Result, error) {
	if err != nil && result.Refusal != nil {
		return result, nil
	}
	return result, err
}

// caller is a view of the fleet from a namespace with a worker for the callers.
func (f fleet) caller(namespace string) fleet {
	f.client = dialTemporal(f.t, f.address, namespace)
	w := sdkworker.New(f.client, "callers", sdkworker.Options{DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflow(asChild)
	w.RegisterWorkflow(throughNexus)
	f.must(w.Start())
	f.t.Cleanup(w.Stop)
	return f
}

func (f fleet) call(id, workflowType string, args ...any) {
	f.t.Helper()
	_, err := f.client.ExecuteWorkflow(f.t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: "callers"},
		workflowType, args...)
	f.must(err)
}

// This namespace lacks the search attributes.
func TestFleetCalledByOtherWorkflows(t *testing.T) {
	f := newFleet(t, lab.Spec{}, "--namespace", "tenant").caller(client.DefaultNamespace)
	f.worker()
	cp3 := workflows.Request{Cluster: "prod", Host: "cp3"}

	f.run("a child's refusal can be read, and a queue with no worker is one", func(f fleet) {
		f.call("unknown", "asChild", workflows.Request{Cluster: "prod", Host: "cp9"}, workflows.ChildOptions{})
		f.result("unknown").refused(workflows.UnknownHost, "cp9")
		for _, queue := range []string{"typo", "callers"} {
			f.call(queue, "asChild", cp3, workflows.ChildOptions{TaskQueue: queue, PickupTimeout: time.Second})
			f.result(queue).refused(workflows.NoWorker, queue)
		}
	})
	f.run("a parent that is cancelled waits for the undo", func(f fleet) {
		stop := f.hold("cp3", "systemctl stop")
		f.call("parent", "asChild", cp3, workflows.ChildOptions{WorkflowID: "child"})
		f.must(stop.Await())
		f.must(f.client.CancelWorkflow(f.t.Context(), "parent", ""))
		f.awaitCancelRequest("child")
		f.must(stop.Release())
		f.result("parent").says("has undone its changes").refused(workflows.Cancelled)
		f.wantFreeClaim()
		f.wantIntact("cp3")
	})
	f.run("another module's workflow replaces a controller", testTheExample)
	f.run("another namespace calls through Nexus", func(f fleet) {
		f.temporal("operator", "nexus", "endpoint", "create", "--name", "removals", "--target-namespace", "default",
			"--target-task-queue", "unseat")
		tenant := f.caller("tenant")
		tenant.call("refused", "throughNexus", workflows.Request{Cluster: "prod", Hosts: []string{"cp2", "cp4"}})
		tenant.result("refused").refused(workflows.SingleVoterLeft,
			fmt.Sprintf("--cluster prod --member-id %s --member-id %s --allow-single", f.id("cp2"), f.id("cp4")))
		tenant.call("removed", "throughNexus", workflows.Request{Cluster: "prod", Host: "cp2"})
		tenant.result("removed").is(workflows.Removed, f.id("cp2"))
		f.wantMembers("cp1", "cp4")
	})
}

func testTheExample(f fleet) {
	dir := f.t.TempDir()
	provision, asked := filepath.Join(dir, "provision"), filepath.Join(dir, "asked")
	f.write(provision, fmt.Sprintf("#!/bin/sh\necho \"$@\" >%q\nwhile [ -e %[1]q ]; do sleep 0.1; done\n", asked))
	f.daemon(nil, f.buildElsewhere("docs/examples/provision"), "-clusters", f.clusters, "-provision", provision)
	f.addBlank("cp4")
	replace := func(id string) {
		f.temporal("workflow", "start", "--type", "ProvisionAndReplace", "--task-queue", "provision",
			"--workflow-id", id, "--input", `{"cluster":"prod","old":"cp3","new":"cp4"}`)
		f.must(lab.Await("the provisioning", func(context.Context) error { _, err := os.Stat(asked); return err }))
		f.policy("")
		f.must(os.Remove(asked))
	}

	f.temporal("workflow", "start", "--type", "JoinController", "--task-queue", "unseat", "--workflow-id", "unlisted",
		"--input", fmt.Sprintf(`{"cluster":"prod","new":%q}`, f.Host("cp4").Address()))
	f.result("unlisted").refused(codes.NotInInventory, "only to hosts that its own inventory lists")
	f.wantBlank("cp4")

	stop := f.hold("cp3", "systemctl stop")
	replace("terminated")
	f.must(stop.Await())
	parent, err := f.client.DescribeWorkflowExecution(f.t.Context(), "terminated", "")
	f.must(err)
	child := parent.GetPendingChildren()[0].GetWorkflowId()
	f.temporal("workflow", "terminate", "--workflow-id", "terminated")
	f.awaitCancelRequest(child)
	f.must(stop.Release())
	undone := f.result(child)
	if undone.refused(codes.Cancelled); !slices.ContainsFunc(undone.Changes,
		func(change string) bool { return strings.Contains(change, "started") }) {
		f.t.Fatalf("the host was not stopped and started again: %q", undone.Changes)
	}
	f.wantIntact("cp3")
	f.wantFreeClaim()
	f.wantText(undone.State, "cp4 has joined, and stays")
	f.must(f.Host("cp4").AwaitJoined())

	replace("replaced")
	f.result("replaced").is(op.Replaced, f.id("cp3"))
	f.unseat("join", "cp4", "--yes", "--cluster", "prod", "--address", f.address).is(op.AlreadyJoined, f.id("cp4"))
	f.wantMembers("cp1", "cp2", "cp4")
}

// buildElsewhere builds a program in a module of its own, which can import only what we export. It
// has our versions, so it needs nothing that the module cache lacks.
func (f fleet) buildElsewhere(program string) string {
	const ours = "github.com/unseat/unseat"
	root, err := filepath.Abs("../../..")
	f.must(err)
	dir := f.t.TempDir()
	f.must(os.CopyFS(dir, os.DirFS(filepath.Join(root, program))))
	for _, name := range []string{"go.mod", "go.sum"} {
		text, err := os.ReadFile(filepath.Join(root, name))
		f.must(err)
		f.write(filepath.Join(dir, name), string(text))
	}
	for _, args := range [][]string{
		{"mod", "edit", "-module", "example.org/platform", "-require", ours + "@v0.0.0", "-replace", ours + "=" + root},
		{"build", "-buildvcs=false", "-ldflags=-s", "-o", "program"},
	} {
		build := exec.Command("go", args...)
		build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		if output, err := build.CombinedOutput(); err != nil {
			f.t.Fatalf("go %v: %v\n%s", args, err, output)
		}
	}
	return filepath.Join(dir, "program")
}
