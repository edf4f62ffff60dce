package embedded

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
)

func TestNewStoreServesTheWholeClientAPI(t *testing.T) {
	// Too long for a socket address, and full of what URIs treat specially.
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30), "a b?c#d%41é")
	if Exists(dir) {
		t.Fatal("a store exists before Open")
	}
	if _, err := os.Stat(filepath.Dir(dir)); err == nil {
		t.Fatal("Exists created a directory")
	}
	ctx, release := testContext(t), make(chan struct{})
	c := working(t, open(t, dir), func(ctx context.Context) error { return beatUntil(ctx, release) })
	if !Exists(dir) {
		t.Fatal("no store exists after Open")
	}

	options := client.StartWorkflowOptions{
		ID: "run", TaskQueue: queue, WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}
	update := client.UpdateWorkflowOptions{
		WorkflowID: "run", UpdateName: "done", WaitForStage: client.WorkflowUpdateStageCompleted,
	}
	handle, err := c.UpdateWithStartWorkflow(ctx, client.UpdateWithStartWorkflowOptions{
		StartWorkflowOperation: c.NewWithStartWorkflowOperation(options, steps, 2),
		UpdateOptions:          update,
	})
	check(t, err)
	check(t, handle.Get(ctx, nil))
	handle, err = c.UpdateWorkflow(ctx, update)
	check(t, err)
	check(t, handle.Get(ctx, nil))
	close(release)
	finish(t, c.GetWorkflow(ctx, "run", ""), 2)

	answer, err := c.QueryWorkflow(ctx, "run", "", "done")
	check(t, err)
	var done int
	if check(t, answer.Get(&done)); done != 2 {
		t.Errorf("the query answered %d, want 2", done)
	}
	described, err := c.DescribeWorkflowExecution(ctx, "run", "")
	check(t, err)
	if got := described.WorkflowExecutionInfo.Status; got != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED {
		t.Errorf("the run is described as %s", got)
	}
	namespace, err := c.WorkflowService().DescribeNamespace(ctx,
		&workflowservice.DescribeNamespaceRequest{Namespace: Namespace})
	check(t, err)
	if got := namespace.Config.WorkflowExecutionRetentionTtl.AsDuration(); got != retention {
		t.Errorf("runs are kept for %s, want %s", got, retention)
	}
}

func TestTasksComeBackEagerly(t *testing.T) {
	var workflows, activities atomic.Int32
	count := func(
		ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
		options ...grpc.CallOption,
	) error {
		err := invoke(ctx, method, req, reply, conn, options...)
		switch reply := reply.(type) {
		case *workflowservice.StartWorkflowExecutionResponse:
			if reply.EagerWorkflowTask != nil {
				workflows.Add(1)
			}
		case *workflowservice.RespondWorkflowTaskCompletedResponse:
			activities.Add(int32(len(reply.ActivityTasks)))
		}
		return err
	}
	c := working(t, open(t, t.TempDir()), succeed, grpc.WithChainUnaryInterceptor(count))
	finish(t, start(t, c, "run", 3), 3)
	if workflows.Load() != 1 || activities.Load() != 3 {
		t.Errorf("%d workflow tasks and %d activities were eager, want 1 and 3", workflows.Load(), activities.Load())
	}
}

func TestAttachedProcessTakesOver(t *testing.T) {
	for name, leave := range map[string]func(*process, *testing.T){
		"owner exits":     func(p *process, t *testing.T) { p.quit(t) },
		"owner is killed": func(p *process, _ *testing.T) { p.kill() },
		"owner gets SIGTERM, which the server leaves alone": func(p *process, t *testing.T) {
			check(t, p.Process.Signal(syscall.SIGTERM))
			if err := p.Wait(); err == nil || err.Error() != "signal: terminated" {
				t.Fatalf("the owner ended with %v", err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			owner := spawn(t, "hold", dir).expect(t, "opening", "open")
			store := open(t, dir)
			if store.lock.Locked() {
				t.Fatal("two processes serve one store")
			}
			running, release := make(chan struct{}), make(chan struct{})
			signal := sync.OnceFunc(func() { close(running) })
			run := start(t, working(t, store, func(ctx context.Context) error {
				signal()
				return beatUntil(ctx, release)
			}), "run", 3)
			<-running
			leave(owner, t)
			close(release)
			finish(t, run, 3)
		})
	}
}

func TestKilledRunWaitsForAWorkerAndResumes(t *testing.T) {
	dir, ctx := t.TempDir(), testContext(t)
	killed := spawn(t, "hang", dir).expect(t, "opening", "open", "hanging")
	killed.kill()

	store := open(t, dir)
	c, err := client.Dial(store.ClientOptions())
	check(t, err)
	defer c.Close()
	expectListed(t, c, killed.workflowID("hang"), enums.WORKFLOW_EXECUTION_STATUS_RUNNING)
	finish(t, working(t, store, succeed).GetWorkflow(ctx, killed.workflowID("hang"), ""), 1)
}

func expectListed(t *testing.T, c client.Client, id string, want enums.WorkflowExecutionStatus) {
	t.Helper()
	list, err := c.ListWorkflow(testContext(t),
		&workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowId = '" + id + "'"})
	check(t, err)
	if len(list.Executions) != 1 || list.Executions[0].Status != want {
		t.Errorf("listed %v, want %s as %s", list.Executions, id, want)
	}
}

func TestRacingFirstOpensShareOneStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	racers := []*process{spawn(t, "run", dir), spawn(t, "run", dir), spawn(t, "run", dir)}
	for _, p := range racers {
		p.expect(t, "opening", "open", "done")
	}
	for _, p := range racers {
		p.quit(t)
	}

	// A closed store is its database file, wherever that is put.
	data, err := os.ReadFile(filepath.Join(dir, DatabaseFile))
	check(t, err)
	copied := t.TempDir()
	check(t, os.WriteFile(filepath.Join(copied, DatabaseFile), data, 0o644))
	c := working(t, open(t, copied), succeed)
	for _, p := range racers {
		expectListed(t, c, p.workflowID("run"), enums.WORKFLOW_EXECUTION_STATUS_COMPLETED)
	}
	t.Logf("a store of %d runs takes %d KiB", len(racers), len(data)>>10)
}

func TestKillDuringCreationLeavesAStoreThatOpens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, within := range []time.Duration{5, 15, 40, 100, 300} {
		dir := t.TempDir()
		for range 2 {
			p := spawn(t, "run", dir).expect(t, "opening")
			time.Sleep(time.Duration(random.Int64N(int64(within * time.Millisecond))))
			p.kill()
		}
		spawn(t, "run", dir).expect(t, "opening", "open", "done").quit(t)
	}
}

func TestOpenGivesUpOnASuspendedOwner(t *testing.T) {
	dir := t.TempDir()
	owner := spawn(t, "hold", dir).expect(t, "opening", "open")
	check(t, owner.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(owner.Process.Pid, nil, syscall.WUNTRACED, nil)
	check(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, dir, zap.NewNop()); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Open returned %v", err)
	}
}

func TestClosedStoreStaysClosedAndItsPathIsReusable(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	for range 2 {
		store := open(t, dir)
		c, stop, err := work(store, succeed)
		check(t, err)
		if _, err := c.DescribeWorkflowExecution(testContext(t), "run", ""); err == nil {
			t.Fatal("a new store holds a run of the deleted one")
		}
		finish(t, start(t, c, "run", 1), 1)
		stop()
		check(t, store.Close())
		if _, err := store.connect(testContext(t)); !errors.Is(err, errClosed) {
			t.Fatalf("a late client got %v", err)
		}
		check(t, os.RemoveAll(dir))
	}
}
