package embedded

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.temporal.io/server/schema"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

const (
	queue    = "test"
	deadline = 2 * time.Minute
)

// TestMain lets the test binary play another process on a store.
func TestMain(m *testing.M) {
	worker.SetBinaryChecksum("test") // or the first worker hashes the whole binary
	if role := os.Getenv("EMBEDDED_TEST_ROLE"); role != "" {
		must(play(role, os.Args[1]))
		return
	}
	os.Exit(m.Run())
}

func must(err error) {
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func play(role, dir string) error {
	ctx := context.Background()
	if role == "die-upgrading" {
		return migrate(ctx, dir, killOnOpen{"v0.11/current_chasm_executions.sql"})
	}
	fmt.Println("opening")
	store, err := Open(ctx, dir, zap.NewNop())
	must(err)
	fmt.Println("open")
	if role != "hold" {
		c, stop, err := work(store, func(ctx context.Context) error {
			if role == "hang" {
				fmt.Println("hanging")
				return beatUntil(ctx, nil)
			}
			return nil
		})
		must(err)
		run, err := c.ExecuteWorkflow(ctx, startOptions(fmt.Sprint(role, "-", os.Getpid())), steps, 1)
		must(err)
		must(run.Get(ctx, nil))
		fmt.Println("done")
		stop()
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	return store.Close()
}

// killOnOpen is the server's schema files, one of which is fatal to read.
type killOnOpen struct{ suffix string }

func (k killOnOpen) Open(name string) (fs.File, error) {
	if strings.HasSuffix(name, k.suffix) {
		must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
		time.Sleep(deadline)
	}
	return schema.Assets().Open(name)
}

type process struct {
	*exec.Cmd
	stdin  io.Closer
	output *bufio.Scanner // stdout and stderr
}

func spawn(t testing.TB, role, dir string, env ...string) *process {
	t.Helper()
	cmd := exec.CommandContext(testContext(t), os.Args[0], dir)
	cmd.Env = append(append(os.Environ(), "EMBEDDED_TEST_ROLE="+role), env...)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	cmd.Stderr = cmd.Stdout
	check(t, cmd.Start())
	p := &process{cmd, stdin, bufio.NewScanner(stdout)}
	t.Cleanup(p.kill)
	return p
}

// expect fails on any other output, which also holds the server to silence.
func (p *process) expect(t testing.TB, lines ...string) *process {
	t.Helper()
	for _, want := range lines {
		if p.output.Scan(); p.output.Text() != want {
			t.Fatalf("the process printed %q, want %q", p.output.Text(), want)
		}
	}
	return p
}

func (p *process) quit(t testing.TB) {
	t.Helper()
	check(t, p.stdin.Close())
	p.expect(t, "")
	check(t, p.Wait())
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// steps runs n activities in a row, and answers a query and an update with the number finished.
func steps(ctx workflow.Context, n int) (int, error) {
	done := 0
	if err := workflow.SetQueryHandler(ctx, "done", func() (int, error) { return done, nil }); err != nil {
		return 0, err
	}
	err := workflow.SetUpdateHandler(ctx, "done", func(workflow.Context) (int, error) { return done, nil })
	if err != nil {
		return 0, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: deadline,
		HeartbeatTimeout:    time.Second,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 50 * time.Millisecond},
	})
	for ; done < n; done++ {
		if err := workflow.ExecuteActivity(ctx, "step").Get(ctx, nil); err != nil {
			return done, err
		}
	}
	return done, nil
}

func startOptions(id string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID: id, TaskQueue: queue, EnableEagerStart: true, WorkflowTaskTimeout: 2 * time.Second,
	}
}

func succeed(context.Context) error { return nil }

func beatUntil(ctx context.Context, release <-chan struct{}) error {
	for {
		activity.RecordHeartbeat(ctx)
		select {
		case <-release:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// work dials store and starts a worker whose activity is step.
func work(
	store *Store, step func(context.Context) error, dial ...grpc.DialOption,
) (c client.Client, stop func(), err error) {
	options := store.ClientOptions()
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, dial...)
	if c, err = client.Dial(options); err != nil {
		return nil, nil, err
	}
	w := worker.New(c, queue, worker.Options{
		StickyScheduleToStartTimeout: 500 * time.Millisecond,
		MaxHeartbeatThrottleInterval: 250 * time.Millisecond,
	})
	w.RegisterWorkflow(steps)
	w.RegisterActivityWithOptions(step, activity.RegisterOptions{Name: "step"})
	return c, func() { w.Stop(); c.Close() }, w.Start()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testContext(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	t.Cleanup(cancel)
	return ctx
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	store, err := Open(testContext(t), dir, zap.NewNop())
	check(t, err)
	t.Cleanup(func() { check(t, store.Close()) })
	return store
}

func working(t testing.TB, store *Store, step func(context.Context) error, dial ...grpc.DialOption) client.Client {
	t.Helper()
	c, stop, err := work(store, step, dial...)
	check(t, err)
	t.Cleanup(stop)
	return c
}

func start(t testing.TB, c client.Client, id string, n int) client.WorkflowRun {
	t.Helper()
	run, err := c.ExecuteWorkflow(testContext(t), startOptions(id), steps, n)
	check(t, err)
	return run
}

func finish(t testing.TB, run client.WorkflowRun, want int) {
	t.Helper()
	var got int
	check(t, run.Get(testContext(t), &got))
	if got != want {
		t.Fatalf("%s finished %d steps, want %d", run.GetID(), got, want)
	}
}

func (p *process) workflowID(role string) string { return fmt.Sprint(role, "-", p.Process.Pid) }
