//go:build lab

package e2e

import (
	"os/exec"
	"testing"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/starter"
)

func TestCLIRefusesWhenAnotherWorkflowHasTheClustersID(t *testing.T) {
	t.Parallel()
	dir, address := t.TempDir(), startServer(t).address()
	worker := exec.Command("unseat-worker", "--clusters", dir)
	worker.Env = []string{"HOME=" + dir, "TEMPORAL_ADDRESS=" + address}
	startDaemon(t, worker).awaitText("Started Worker")
	_, err := dialTemporal(t, address, client.DefaultNamespace).
		ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
			ID: starter.WorkflowID("prod"), TaskQueue: "elsewhere",
		}, "RemoveNode")
	lab.Must(t, err)

	removal := cliAlone(t, nil)("remove", "cp3", "--yes", "--cluster", "prod", "--address", address, "-o", "json")
	cliWantRefusal(removal.says("unseat-remove-prod is running and is no removal"), codes.Busy)
}
