//go:build lab && tools

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

// fleet is a lab, as cluster "prod", beside the Temporal CLI's own server.
type fleet struct {
	scene
	address, ui string
	clusters    string // the workers' folder
	client      client.Client
}

// ports hands out ports below the ephemeral range. The sandbox's loopback is ours alone.
var ports atomic.Int32

func nextPort() string { return strconv.Itoa(20000 + int(ports.Add(1))) }

func newFleet(t *testing.T, spec lab.Spec, serverArgs ...string) fleet {
	t.Helper()
	return newScene(t, spec).startFleet(serverArgs...)
}

func (s scene) startFleet(serverArgs ...string) fleet {
	s.t.Helper()
	port, uiPort := nextPort(), nextPort()
	f := fleet{scene: s, address: "127.0.0.1:" + port, ui: "http://127.0.0.1:" + uiPort, clusters: s.t.TempDir()}
	f.daemon(nil, "temporal", slices.Concat([]string{"server", "start-dev", "--ip", "127.0.0.1",
		"--port", port, "--ui-port", uiPort,
		"--http-port", nextPort(), "--metrics-port", nextPort(),
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false"}, serverArgs)...)
	f.client = dialTemporal(f.t, f.address, client.DefaultNamespace)
	f.policy("")
	return f
}

func (f fleet) run(name string, test func(fleet)) {
	f.t.Helper()
	f.scene.run(name, func(s scene) { f.scene = s; test(f) })
}

// policy gives the workers the lab's present inventory, with these settings.
func (f fleet) policy(settings string) {
	f.t.Helper()
	text, err := os.ReadFile(f.Inventory())
	f.must(err)
	draft := filepath.Join(f.clusters, "prod.draft") // a run must not read half a file
	f.write(draft, string(text)+"unseat: {"+settings+"}\n")
	f.must(os.Rename(draft, filepath.Join(f.clusters, "prod.yaml")))
}

func (f fleet) write(path, text string) {
	f.t.Helper()
	f.must(os.WriteFile(path, []byte(text), 0o700))
}

// daemon runs a program as the operator, with the fleet's address.
func (f fleet) daemon(env []string, program string, args ...string) *process {
	f.t.Helper()
	cmd := f.Command(program, args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"TEMPORAL_ADDRESS=" + f.address}, env)
	return startDaemon(f.t, cmd)
}

// fleetWorker is a running unseat-worker.
type fleetWorker struct {
	*process
	address string
}

func (f fleet) worker(args ...string) fleetWorker {
	f.t.Helper()
	address := "127.0.0.1:" + nextPort()
	w := fleetWorker{
		f.daemon(nil, "unseat-worker", append([]string{"--clusters", f.clusters, "--listen", address}, args...)...), address,
	}
	f.awaitPage("http://"+address+"/readyz", "^ok")
	return w
}

func get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// awaitPage waits until a page matches a pattern, and returns the match.
func (f fleet) awaitPage(url, pattern string) (match []string) {
	f.t.Helper()
	f.must(lab.Await(url+" to match "+pattern, func(ctx context.Context) error {
		page, err := get(ctx, url)
		if match = regexp.MustCompile(pattern).FindStringSubmatch(page); match == nil {
			return errors.Join(err, errors.New(page[max(len(page)-2000, 0):]))
		}
		return nil
	}))
	return match
}

func (f fleet) metric(w fleetWorker, name string) float64 {
	f.t.Helper()
	value, err := strconv.ParseFloat(f.awaitPage("http://"+w.address+"/metrics", `\n`+name+` (\S+)`)[1], 64)
	f.must(err)
	return value
}

// tryTemporal runs the Temporal CLI.
func (f fleet) tryTemporal(args ...string) (string, error) {
	output, err := f.Command("temporal",
		append(args, "--address", f.address, "--command-timeout", lab.Patience.String())...).CombinedOutput()
	return string(output), err
}

func (f fleet) temporal(args ...string) string {
	f.t.Helper()
	output, err := f.tryTemporal(args...)
	if err != nil {
		f.t.Fatalf("temporal %v: %v\n%s", args, err, output)
	}
	return output
}

// startRun starts a removal with the Temporal CLI.
func (f fleet) startRun(id, input string) {
	f.t.Helper()
	f.temporal("workflow", "start", "--type", "RemoveController", "--task-queue", "unseat",
		"--workflow-id", id, "--input", input)
}

// awaitStep queries a run with the Temporal CLI until it is at a step.
func (f fleet) awaitStep(id string, step op.Step) (status op.Status) {
	f.t.Helper()
	f.must(lab.Await(id+" to reach "+string(step), func(context.Context) error {
		var answer struct{ QueryResult []op.Status }
		output, err := f.tryTemporal("workflow", "query", "--workflow-id", id, "--type", "status", "-o", "json")
		if err = errors.Join(err, json.Unmarshal([]byte(output), &answer)); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		if status = answer.QueryResult[0]; status.Step != step && status.Done {
			f.t.Fatalf("%s has ended: %s", id, output)
		} else if status.Step != step {
			return errors.New(output)
		}
		return nil
	}))
	return status
}

// result waits for the end of a run.
func (f fleet) result(id string) ending {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), lab.Patience)
	defer cancel()
	var result op.Result
	err := f.client.GetWorkflow(ctx, id, "").Get(ctx, &result)
	if _, tokenRejected := errors.AsType[*serviceerror.InvalidArgument](err); tokenRejected {
		err = f.client.GetWorkflow(ctx, id, "").Get(ctx, &result)
	}
	if refused, ok := workflows.ResultOf(err); ok {
		result, err = refused, nil
	}
	f.must(err)
	return f.ending(result)
}

// ending lets a workflow's result be checked as the command's is.
func (f fleet) ending(result op.Result) ending {
	text, err := json.Marshal(result)
	f.must(err)
	e := ending{Result: result, t: f.t, stdout: string(text), transcript: string(text)}
	if result.Refusal != nil {
		e.status = explain.ExitStatus(result.Refusal.Code)
	}
	return e
}

// awaitCancelRequest waits until a run has heard that it is cancelled, and has told its step.
func (f fleet) awaitCancelRequest(id string) {
	f.t.Helper()
	f.must(lab.Await(id+" to be cancelled", func(ctx context.Context) error {
		run, err := f.client.DescribeWorkflowExecution(ctx, id, "")
		if err == nil && (!run.GetWorkflowExtendedInfo().GetCancelRequested() || run.GetPendingWorkflowTask() != nil) {
			err = errors.New("it is not")
		}
		return err
	}))
}
