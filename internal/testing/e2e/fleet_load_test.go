//go:build lab && tools

package e2e

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

func TestFleetTakesManyPlansAtOnce(t *testing.T) {
	plans := 12
	if full {
		plans = 200
	}
	f := newFleet(t, lab.Spec{})
	type load struct{ goroutines, files float64 }
	measure := func(w fleetWorker) load { return load{f.metric(w, "go_goroutines"), f.metric(w, "process_open_fds")} }
	base := map[fleetWorker]load{}
	for range 3 {
		w := f.worker("--idle-timeout", "2s")
		w.awaitText("Started Worker")
		// A scrape can count a file that another collector has open.
		base[w] = load{f.metric(w, "go_goroutines"), min(measure(w).files, measure(w).files, measure(w).files)}
	}

	began := time.Now()
	for i := range plans {
		_, err := f.client.ExecuteWorkflow(t.Context(),
			client.StartWorkflowOptions{ID: fmt.Sprint("plan-", i), TaskQueue: workflows.TaskQueue},
			workflows.RemoveControllerType, workflows.Request{Cluster: "prod", Host: "cp3", DryRun: true})
		f.must(err)
	}
	for i := range plans {
		f.result(fmt.Sprint("plan-", i)).is(op.Planned, f.id("cp3"))
	}
	t.Logf("%d plans took %s", plans, time.Since(began).Round(time.Second/10))

	for w, before := range base {
		var after load
		f.must(lab.Await("the worker to come to rest", func(context.Context) error {
			// The SDK's pollers come and go, and its cache keeps up to 16 runs of 4 goroutines each.
			if after = measure(w); after.files > before.files || after.goroutines > before.goroutines+10+16*4 {
				return fmt.Errorf("it has %+v, and had %+v", after, before)
			}
			return nil
		}))
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
		f.must(err)
		kibibytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
		f.must(err)
		peak := kibibytes * 1024 / 1e6
		if t.Logf("peak %d MB; before %+v, after %+v", peak, before, after); peak > 300 {
			t.Error("want at most 300 MB")
		}
	}
}
