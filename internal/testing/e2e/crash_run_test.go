//go:build lab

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
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

// point is a moment of a step.
type point struct {
	step   op.Step
	moment moment
}

func (p point) String() string { return fmt.Sprint(p.step, " ", p.moment) }

// steppedRun is a removal whose workers move only while the test waits for them.
type steppedRun struct {
	*rig
	name   string
	target string
	worker *steppedWorker // the latest
	// running counts the activities that its living workers have begun, and that have not returned.
	running atomic.Int64
	arrived chan arrival
	// held is the worker that waits at the point which was last reached.
	held *steppedWorker
	log  lab.Output

	ended  chan struct{}
	result op.Result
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

func (r *rig) begin(request op.Request) *steppedRun {
	r.t.Helper()
	run := &steppedRun{
		rig: r, name: rand.Text(), target: request.Host, arrived: make(chan arrival, 64), ended: make(chan struct{}),
	}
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
		started, err = r.temporal.ExecuteWorkflow(r.t.Context(), options, workflows.TypeFor(request), request)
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
	w := &steppedWorker{process: run.Command(self, steppedWorkerArgument, run.server.address(), run.name, run.clusters)}
	// The kernel may hang up on a stopped process that shares the test's process group.
	w.process.Stderr, w.process.SysProcAttr = &run.log, &syscall.SysProcAttr{Setsid: true}
	w.goAhead, err = w.process.StdinPipe()
	run.must(err)
	points, err := w.process.StdoutPipe()
	run.must(errors.Join(err, w.process.Start()))
	run.t.Cleanup(w.kill)
	go run.listen(w, points)
	run.worker = w
}

// listen follows what a worker prints, until it dies.
func (run *steppedRun) listen(w *steppedWorker, output io.Reader) {
	var own int64
	for lines := bufio.NewScanner(output); lines.Scan(); {
		switch lines.Text() {
		case activityBegan:
			own++
			run.running.Add(1)
		case activityReturned:
			own--
			run.running.Add(-1)
		default:
			a := arrival{by: w}
			_, _ = fmt.Sscan(lines.Text(), &a.step, &a.moment) // a blank point matches none
			run.arrived <- a
		}
	}
	run.running.Add(-own)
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
func (run *steppedRun) reach(step op.Step, at moment) {
	run.t.Helper()
	over := run.ended
	last := slices.Contains([]op.Step{op.Cleanup, op.Undo, op.FinishJoin, op.FreeClaim}, step)
	if at == afterReply && last {
		run.reach(step, beforeReply)
		over = nil // this reply ends the run
	}
	if !run.advance(point{step, at}, over) {
		run.t.Fatalf("the run ended before %s %s: %v", step, at, run.err)
	}
}

// finish lets the run end. A run that was terminated has no result.
func (run *steppedRun) finish() op.Result {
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

// linger lets the workers of a run that has ended do their worst, until each of their activities has returned.
func (run *steppedRun) linger() {
	run.t.Helper()
	run.must(lab.Await("the zombie's activities to return", func(context.Context) error {
		for run.proceed(); len(run.arrived) > 0; run.proceed() {
			run.held = (<-run.arrived).by
		}
		if running := run.running.Load(); running > 0 {
			return fmt.Errorf("%d still run", running)
		}
		return nil
	}))
}
