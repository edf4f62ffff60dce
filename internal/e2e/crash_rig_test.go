//go:build lab && tools

package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/lab"
	"github.com/unseat/unseat/internal/logging"
	"github.com/unseat/unseat/workflows"
)

// rig is a lab with a Temporal server of its own, in which a removal can be stopped at any moment.
type rig struct {
	scene
	*rigServer
}

// rigServer is `temporal server start-dev` on a file, so that it survives a kill.
type rigServer struct {
	port     string
	kill     func()
	log      lockedBuffer
	temporal client.Client
}

// lastRigPort counts up from below the ephemeral ports, on the sandbox's own loopback.
var lastRigPort atomic.Int32

// startRig starts a lab whose first two hosts have API servers.
func startRig(t *testing.T, members int) rig {
	t.Helper()
	hosts := lab.Hosts(members)
	hosts[0].APIServer, hosts[1].APIServer = true, true
	r := rig{scene{lab.New(t, lab.Spec{Hosts: hosts}), t}, &rigServer{port: strconv.Itoa(21000 + int(lastRigPort.Add(1)))}}
	r.must(os.Mkdir(r.clusters(), 0o700))
	r.must(os.Symlink(r.Inventory(), filepath.Join(r.clusters(), "lab.yaml")))
	r.startServer()
	t.Cleanup(func() {
		r.temporal.Close()
		r.killServer()
	})
	return r
}

// run runs a subtest in the same rig.
func (r rig) run(name string, test func(rig)) {
	r.t.Helper()
	r.scene.run(name, func(s scene) { test(rig{s, r.rigServer}) })
}

func (r rig) clusters() string { return filepath.Join(r.Home(), "clusters") }

func (r rig) address() string { return "127.0.0.1:" + r.port }

func (r rig) startServer() {
	r.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	gone := make(chan struct{})
	r.kill = func() {
		cancel()
		<-gone
	}
	go func() {
		defer close(gone)
		// On a busy machine the server can give up on its own start.
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			server := exec.CommandContext(ctx, "temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", r.port,
				"--db-filename", filepath.Join(r.Home(), "temporal.db"), "--log-level", "error")
			server.Env, server.Stdout, server.Stderr, server.SysProcAttr = r.Env(), &r.log, &r.log, &syscall.SysProcAttr{Setsid: true}
			fmt.Fprintln(&r.log, server.Run())
		}
	}()
	r.must(lab.Await("the Temporal server", func(ctx context.Context) (err error) {
		if r.temporal == nil {
			r.temporal, err = client.DialContext(ctx, client.Options{HostPort: r.address(), Logger: logging.Temporal(zap.NewNop())})
		}
		if err == nil {
			_, err = r.temporal.CheckHealth(ctx, nil)
		}
		if err == nil {
			_, err = r.temporal.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: client.DefaultNamespace})
		}
		if err != nil {
			return fmt.Errorf("%w\n%s", err, &r.log)
		}
		return nil
	}))
}

func (r rig) killServer() { r.kill() }

// point is a moment of a step.
type point struct {
	step   cluster.Step
	moment moment
}

func (p point) String() string { return fmt.Sprint(p.step, " ", p.moment) }

// steppedRun is a removal whose workers move only while the test waits for them.
type steppedRun struct {
	rig
	name    string
	worker  *steppedWorker // the latest
	arrived chan arrival
	// held is the worker that waits at the point which was last reached.
	held *steppedWorker
	log  lockedBuffer

	ended  chan struct{}
	result cluster.Result
	err    error
}

type steppedWorker struct {
	process *exec.Cmd
	goAhead io.Writer
}

type arrival struct {
	point
	by *steppedWorker
}

func (r rig) begin(request cluster.Request) *steppedRun {
	r.t.Helper()
	run := &steppedRun{rig: r, name: rand.Text(), arrived: make(chan arrival, 64), ended: make(chan struct{})}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			r.t.Log(run.log.String())
		}
	})
	run.addWorker()
	request.Cluster = "lab"
	options := client.StartWorkflowOptions{ID: run.name, TaskQueue: run.name, WorkflowTaskTimeout: 2 * time.Second}
	var started client.WorkflowRun
	r.must(lab.Await("the run to start", func(context.Context) (err error) {
		started, err = r.temporal.ExecuteWorkflow(r.t.Context(), options, workflows.RemoveControllerType, request)
		return err
	}))
	go func(ctx context.Context) {
		defer close(run.ended)
		// Any other error is from a server that was killed.
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			run.err = started.Get(ctx, &run.result)
			if _, failed := errors.AsType[*temporal.WorkflowExecutionError](run.err); failed || run.err == nil {
				return
			}
		}
	}(r.t.Context())
	return run
}

func (run *steppedRun) addWorker() {
	run.t.Helper()
	self, err := os.Executable()
	run.must(err)
	w := &steppedWorker{process: run.Command(self, steppedWorkerArgument, run.address(), run.name, run.clusters())}
	// The kernel may hang up on a stopped process that shares the test's process group.
	w.process.Stderr, w.process.SysProcAttr = &run.log, &syscall.SysProcAttr{Setsid: true}
	w.goAhead, err = w.process.StdinPipe()
	run.must(err)
	points, err := w.process.StdoutPipe()
	run.must(errors.Join(err, w.process.Start()))
	run.t.Cleanup(w.kill)
	go func() {
		for lines := bufio.NewScanner(points); lines.Scan(); {
			a := arrival{by: w}
			_, _ = fmt.Sscan(lines.Text(), &a.step, &a.moment) // a blank point matches none
			run.arrived <- a
		}
	}()
	run.worker = w
}

func (w *steppedWorker) kill() {
	_ = w.process.Process.Kill() // it may have ended
	_ = w.process.Wait()
}

// proceed lets the held worker go on.
func (run *steppedRun) proceed() {
	if run.held != nil {
		_, _ = fmt.Fprintln(run.held.goAhead) // it may have been killed
	}
	run.held = nil
}

// advance lets the workers run until one is at want, and reports false if over comes first.
func (run *steppedRun) advance(want point, over <-chan struct{}) bool {
	run.t.Helper()
	for giveUp := time.After(4 * lab.Patience); ; {
		run.proceed()
		select {
		case a := <-run.arrived:
			if run.held = a.by; a.point == want {
				return true
			}
		case <-over:
			return false
		case <-giveUp:
			run.t.Fatal("the removal hangs")
		}
	}
}

// reach holds a worker at a point that the run must pass.
func (run *steppedRun) reach(step cluster.Step, at moment) {
	run.t.Helper()
	over := run.ended
	if at == afterReply && (step == cluster.Cleanup || step == cluster.Undo) {
		run.reach(step, beforeReply)
		over = nil // this reply ends the run
	}
	if !run.advance(point{step, at}, over) {
		run.t.Fatalf("the run ended before %s %s: %v", step, at, run.err)
	}
}

// finish lets the run end. A run that was terminated has no result.
func (run *steppedRun) finish() cluster.Result {
	run.t.Helper()
	run.advance(point{}, run.ended)
	if result, refused := workflows.ResultOf(run.err); refused {
		return result
	}
	return run.result
}

func (run *steppedRun) cancel() {
	run.t.Helper()
	run.must(run.temporal.CancelWorkflow(run.t.Context(), run.name, ""))
}

func (run *steppedRun) terminate() {
	run.t.Helper()
	run.must(run.temporal.TerminateWorkflow(run.t.Context(), run.name, "", "test"))
}

func (run *steppedRun) replaceWorker() {
	run.t.Helper()
	run.worker.kill()
	run.addWorker()
}

// pauseWorker makes a zombie of the latest worker.
func (run *steppedRun) pauseWorker() (wake func()) {
	run.t.Helper()
	process := run.worker.process.Process
	run.must(process.Signal(syscall.SIGSTOP))
	return func() { run.must(process.Signal(syscall.SIGCONT)) }
}

// mendLater undoes a fault after a while, unless the result is called sooner. That waits for it.
func (r rig) mendLater(after time.Duration, undo func() error) (mend func()) {
	now, done := make(chan struct{}), make(chan error, 1)
	go func() {
		select {
		case <-now:
		case <-time.After(after):
		}
		done <- undo()
	}()
	return func() {
		r.t.Helper()
		close(now)
		r.must(<-done)
	}
}

// cutSSH drops every SSH connection, and refuses new ones for a while.
func (r rig) cutSSH(outage time.Duration) (mend func()) {
	r.t.Helper()
	hosts := r.Hosts()
	for _, host := range hosts {
		r.must(host.CutSSH())
	}
	return r.mendLater(outage, func() (err error) {
		for _, host := range hosts {
			err = errors.Join(err, host.RestoreSSH())
		}
		return err
	})
}

// endOf names how a run ended.
func endOf(result cluster.Result) string {
	switch {
	case result.Refusal != nil:
		return string(result.Refusal.Code)
	case result.Outcome == "":
		return "terminated"
	}
	return string(result.Outcome)
}

// needsWayOut reports whether a result tells the operator that there is something left to do.
func needsWayOut(result cluster.Result) bool {
	return slices.Contains([]string{"terminated", string(cluster.UndoFailed), string(cluster.LeaveUnknown), string(cluster.WorkLeft)}, endOf(result))
}

// takeWayOut does what the docs say, from a machine that knows nothing of the run.
func (r rig) takeWayOut(host string, restore bool) (removed bool) {
	r.t.Helper()
	if hold := r.claim().Hold; restore && slices.Contains(r.members(), r.id(host)) && (hold == nil || hold.Phase() != cluster.Leaving) {
		r.unseat("restore", host).succeeded()
		return false
	}
	finish := func() ending { return r.remove(host, "--member-id", r.id(host).String()) }
	ended := finish()
	// On a starved machine a step can miss every heartbeat. The result then says to run it again.
	if ended.Refusal != nil && ended.Refusal.Code == cluster.Failed {
		ended = finish()
	}
	ended.succeeded()
	return true
}

// awaitOthers waits until every member but one serves.
func (r rig) awaitOthers(but ...string) {
	r.t.Helper()
	for _, host := range r.Hosts() {
		if !slices.Contains(but, host.Name()) {
			r.must(host.AwaitReady())
		}
	}
}

func (r rig) rejoin(host string) {
	r.t.Helper()
	_, err := r.Join(r.Host(host).Spec())
	r.must(err)
}

// linger lets the workers of a run that has ended do their worst, until they have been silent for a second.
func (run *steppedRun) linger() {
	for {
		run.proceed()
		select {
		case a := <-run.arrived:
			run.held = a.by
		case <-time.After(time.Second):
			return
		}
	}
}
