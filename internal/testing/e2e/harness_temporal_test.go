//go:build lab

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// server is a Temporal server that can be killed and started again. It is the one in unseat:
// `unseat ui` serves a store on its socket, and starts no worker.
type server struct {
	*process
	t        testing.TB
	stateDir string
}

// emptyStore makes a store with no runs, which no command does. An empty file is an empty SQLite database.
func emptyStore(t testing.TB, dir string) {
	t.Helper()
	lab.Must(t, os.MkdirAll(dir, 0o700))
	lab.Must(t, os.WriteFile(filepath.Join(dir, "temporal.db"), nil, 0o600))
}

func startServer(t testing.TB) *server {
	t.Helper()
	// This folder is in memory, and its path is short enough for a socket.
	scratch, err := sandbox.Dir()
	lab.Must(t, err)
	stateDir, err := os.MkdirTemp(scratch, "state")
	lab.Must(t, err)
	t.Cleanup(func() { lab.Must(t, os.RemoveAll(stateDir)) })
	s := &server{t: t, stateDir: stateDir}
	emptyStore(t, filepath.Join(stateDir, "store"))
	s.start()
	return s
}

func (s *server) start() {
	s.t.Helper()
	cmd := exec.Command("unseat", "ui", "--state-dir", s.stateDir)
	cmd.Env = []string{"HOME=" + s.stateDir}
	s.process = startDaemon(s.t, cmd).says("http://")
}

func (s *server) address() string {
	return "unix:" + filepath.Join(s.stateDir, "store", "temporal.sock")
}

// dialTemporal waits until a server answers for a namespace.
func dialTemporal(t testing.TB, address, namespace string) (c client.Client) {
	t.Helper()
	lab.Must(t, lab.Await("Temporal", func(ctx context.Context) (err error) {
		if c, err = client.DialContext(ctx,
			client.Options{HostPort: address, Namespace: namespace, Logger: logging.Temporal(zap.NewNop())}); err == nil {
			if _, err = c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{}); err != nil {
				c.Close()
			}
		}
		return err
	}))
	t.Cleanup(c.Close)
	return c
}
