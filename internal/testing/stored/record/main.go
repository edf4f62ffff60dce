//go:build linux

// Command record plays removals in a lab, and saves what they store as fixtures in a new folder.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: record NEW-FOLDER")
		os.Exit(2)
	}
	os.Exit(sandbox.Run(func() int {
		if err := os.Mkdir(os.Args[1], 0o755); err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		hosts := append(lab.Hosts(8), lab.HostSpec{Name: "w1", Role: lab.Worker})
		recorder{Lab: must(lab.Start(lab.Spec{Hosts: hosts})), folder: os.Args[1]}.play()
		recorder{Lab: must(lab.Start(lab.Spec{})), folder: os.Args[1]}.playRecoveries()
		return 0
	}))
}

type recorder struct {
	*lab.Lab
	folder string
}

// play takes the workflow down each of its paths. Each story has a store of its own.
func (r recorder) play() {
	r.finish("refused", 2, r.start("refused", "remove", "nobody"))

	run, stop := r.startUntilStop("cancelled", "cp3")
	check(run.Process.Signal(os.Interrupt))
	r.awaitStatus("cancelled", "ancel")
	check(stop.Release())
	r.finish("cancelled", 3, run)

	run, stop = r.startUntilStop("replanned", "cp7", "--replan")
	learner := must(r.AddUnstartedMember(r.Address(50), true))
	check(stop.Release())
	r.finish("replanned", 0, run)
	check(r.RemoveMember(learner)) // it would bar a join

	check(r.MoveLeader(r.Host("cp6")))
	run = r.start("approved", "remove", "cp6", "--reset", "--require-approval")
	r.awaitStatus("approved", `"Approve"`)
	check(r.start("approved", "approve").Wait())
	r.finish("approved", 0, run)

	r.finish("batch", 0, r.start("batch", "remove", "cp4", "cp5"))
	r.finish("worker", 0, r.start("worker", "remove", "w1"))
	r.playMachines()
	r.playJoins()

	run, stop = r.startUntilStop("half-done", "cp3")
	check(run.Process.Kill())
	check(stop.Release())
	r.finish("half-done", -1, run)
	r.save("temporal.db.gz", must(os.ReadFile(filepath.Join(r.store("half-done"), embedded.DatabaseFile))))
	r.save("fence", []byte(must(r.Host("cp3").Run("cat /var/lib/unseat/fence"))+"\n"))
	r.saveClaim("claim.json")
}

func (r recorder) saveClaim(name string) {
	claim := must(r.Kube().CoreV1().ConfigMaps("kube-system").Get(context.Background(), "unseat-claim",
		metav1.GetOptions{}))
	r.save(name, []byte(claim.Data["claim"]+"\n"))
}

func (r recorder) start(story string, args ...string) *exec.Cmd {
	command := r.Command("unseat", append(args, "--yes", "-c", "k0sctl.yaml", "--state-dir", story)...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	check(command.Start())
	return command
}

func (r recorder) startUntilStop(story, host string, flags ...string) (*exec.Cmd, *lab.Hold) {
	stop := must(r.Host(host).Hold("systemctl stop"))
	run := r.start(story, append([]string{"remove", host}, flags...)...)
	check(stop.Await())
	return run, stop
}

func (r recorder) awaitStatus(story, text string) {
	check(lab.Await(story+" to show "+text, func(context.Context) error {
		if status, _ := r.Command("unseat", "status", "-o", "json", "--state-dir", story).
			Output(); !bytes.Contains(status, []byte(text)) {
			return errors.New(string(status))
		}
		return nil
	}))
}

func (r recorder) store(story string) string {
	return filepath.Dir(must(filepath.Glob(filepath.Join(r.Home(), story, "*", embedded.DatabaseFile)))[0])
}

// finish waits for a story's end, and saves the history of each of its runs.
func (r recorder) finish(story string, status int, run *exec.Cmd) {
	if _ = run.Wait(); run.ProcessState.ExitCode() != status {
		check(fmt.Errorf("%s ended with status %d, not %d", story, run.ProcessState.ExitCode(), status))
	}
	ctx := context.Background()
	store := must(embedded.Open(ctx, r.store(story), zap.NewNop()))
	defer store.Close()
	temporal := must(client.Dial(store.ClientOptions()))
	defer temporal.Close()
	for i, info := range must(temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})).
		GetExecutions() {
		var recorded history.History
		events := temporal.GetWorkflowHistory(ctx, info.GetExecution().GetWorkflowId(),
			info.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			recorded.Events = append(recorded.Events, must(events.Next()))
		}
		r.save(fmt.Sprintf("%s-%d.history.json.gz", story, i+1),
			must(temporalproto.CustomJSONMarshalOptions{}.Marshal(&recorded)))
	}
}

func (r recorder) save(name string, content []byte) {
	if filepath.Ext(name) == ".gz" {
		var packed bytes.Buffer
		packer := gzip.NewWriter(&packed)
		must(packer.Write(content))
		check(packer.Close())
		content = packed.Bytes()
	}
	check(os.WriteFile(filepath.Join(r.folder, name), content, 0o644))
}

// check ends the recording: half a set of fixtures is of no use.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
