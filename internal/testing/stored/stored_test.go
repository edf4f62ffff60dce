package stored

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/worker"
	"github.com/unseat/unseat/workflows"
)

func TestEveryRecordedHistoryReplays(t *testing.T) {
	for _, path := range fixtures(t, "*/*.history.json.gz") {
		t.Run(path, func(t *testing.T) {
			history, err := client.HistoryFromJSON(bytes.NewReader(read(t, path)), client.HistoryJSONOptions{})
			check(t, err)
			started := history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes()
			replayer := sdkworker.NewWorkflowReplayer()
			worker.RegisterWorkflows(replayer)
			check(t, replayer.ReplayWorkflowHistoryWithOptions(logging.Temporal(zap.NewNop()), history,
				sdkworker.ReplayWorkflowHistoryOptions{
					OriginalExecution: workflow.Execution{ID: started.GetWorkflowId(), RunID: started.GetOriginalExecutionRunId()},
				}))
		})
	}
}

// The recorded run was killed while it stopped its host. Its cluster is no more, so the remaining
// steps only note what they are given.
func TestAHalfDoneRunGoesOnFromItsStoreClaimAndFence(t *testing.T) {
	for _, folder := range fixtures(t, "*") {
		t.Run(folder, func(t *testing.T) {
			steps, job := resume(t, read(t, filepath.Join(folder, "temporal.db.gz")))
			if want := []op.Step{op.StopHost, op.EtcdLeave, op.Cleanup}; !slices.Equal(steps, want) {
				t.Fatalf("the run went on with %v, want %v", steps, want)
			}

			held, err := kube.DecodeClaim(string(read(t, filepath.Join(folder, "claim.json"))))
			check(t, err)
			if refusal := claim.Check(held, job); refusal != nil || !held.Hold.Subject.Is(job.Plan.Subject) ||
				held.Hold.Host.Stamp != job.Plan.Host.Stamp {
				t.Errorf("the claim is not the run's: %v, %+v", refusal, held.Hold)
			}

			identity := raft.Identity{ClusterID: job.Plan.Membership.ClusterID, MemberID: job.Plan.Subject.MemberID}
			want := hostinfo.Fence{Identity: identity, Epoch: held.Epoch, State: hostinfo.FenceStopped}
			if got := fence.Parse(string(read(t, filepath.Join(folder, "fence")))); got == nil || *got != want {
				t.Errorf("the fence is %+v, want %+v", got, want)
			}
		})
	}
}

func TestTheClaimOfAJoinHasWhatItsUndoNeeds(t *testing.T) {
	for _, path := range fixtures(t, "*/join-claim.json") {
		held, err := kube.DecodeClaim(string(read(t, path)))
		check(t, err)
		if join := held.Hold.Join; join.Stage != joining.Admitted || join.MemberID == 0 || len(join.Before.Members) == 0 ||
			join.Newcomer.Host.Hostname != "cp9" || held.Hold.Then.Name != "cp2" {
			t.Errorf("%s holds %+v", path, join)
		}
	}
}

// The recorded run was held as it stopped its survivor.
func TestTheScriptReadsTheRecordOfARecovery(t *testing.T) {
	for _, path := range fixtures(t, "*/recovery") {
		home := t.TempDir()
		check(t, os.WriteFile(filepath.Join(home, "recovery"), read(t, path), 0o600))
		command := fence.RecoveryCommand{Action: fence.ReadRecord}
		command.Host.Distribution = "k0s"
		script, err := command.Script()
		check(t, err)
		// Only the folder and the machine differ from a controller's.
		script = strings.NewReplacer("state_dirs='/var/lib/unseat", "state_dirs='"+home,
			`is_machine "$machine" "$hostname" ||`, "true ||").Replace(script)
		output, err := exec.Command("sh", "-c", script).Output()
		check(t, err)
		report, refusal := command.Read(string(output))
		if record := report.Record; refusal != nil || record.Epoch != 1 || record.State != recovering.Held ||
			len(record.Peers) != 1 {
			t.Errorf("%s gives %+v, %v", path, record, refusal)
		}
		if bar := read(t, path+"-fence"); !fence.HeldByRecovery(string(bar)) {
			t.Errorf("the fence %q bars no removal", bar)
		}
	}
}

// resume opens a store and drives its one run to the end.
func resume(t *testing.T, database []byte) (steps []op.Step, last op.Job) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dir := filepath.Join(t.TempDir(), "store")
	check(t, os.Mkdir(dir, 0o700))
	check(t, os.WriteFile(filepath.Join(dir, embedded.DatabaseFile), database, 0o600))
	store, err := embedded.Open(ctx, dir, zap.NewNop())
	check(t, err)
	defer store.Close()
	temporal, err := client.DialContext(ctx, store.ClientOptions())
	check(t, err)
	defer temporal.Close()

	runs, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{})
	if check(t, err); len(runs.GetExecutions()) != 1 {
		t.Fatalf("the store lists %d runs, want 1", len(runs.GetExecutions()))
	}
	jobs, names := make(chan op.Job, 100), make(chan op.Step, 100)
	w := sdkworker.New(temporal, workflows.TaskQueue, sdkworker.Options{DeadlockDetectionTimeout: time.Minute})
	worker.RegisterWorkflows(w)
	for _, step := range []op.Step{op.StopHost, op.EtcdLeave, op.Cleanup} {
		w.RegisterActivityWithOptions(func(_ context.Context, job op.Job) (op.Report, error) {
			jobs <- job
			names <- step
			return op.Report{}, nil
		}, activity.RegisterOptions{Name: string(step)})
	}
	check(t, w.Start())
	defer w.Stop()

	var result workflows.Result
	run := runs.GetExecutions()[0].GetExecution()
	check(t, temporal.GetWorkflow(ctx, run.GetWorkflowId(), run.GetRunId()).Get(ctx, &result))
	if result.Outcome != workflows.Removed || result.Backup == nil {
		t.Errorf("want a removal that remembers its backup, got %+v", result)
	}
	for len(names) > 0 {
		steps, last = append(steps, <-names), <-jobs
	}
	return slices.Compact(steps), last
}

func fixtures(t *testing.T, pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	if len(paths) == 0 {
		t.Fatalf("no fixture matches %s", pattern)
	}
	return paths
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if check(t, err); filepath.Ext(path) != ".gz" {
		return content
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(content))
	check(t, err)
	content, err = io.ReadAll(unpacker)
	check(t, err)
	return content
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
