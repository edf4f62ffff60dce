package worker_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/unseat/unseat/"

// linked returns all that a package of ours links from outside the standard library.
func linked(t *testing.T, name string) []string {
	t.Helper()
	output, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}",
		module+name).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", name, err)
	}
	return strings.Fields(string(output))
}

func TestImportWalls(t *testing.T) {
	const (
		server  = `^go\.temporal\.io/server|^github\.com/temporalio/ui-server|/internal/temporal/embedded$`
		clients = `^golang\.org/x/crypto/ssh|^go\.etcd\.io/|k8s\.io/|` +
			`unseat/internal/(host|store|kube|connect|observe|protocol)\b`
		lab = `/internal/testing/lab\b|^go\.etcd\.io/etcd/server/v3/embed$`
	)
	for name, barred := range map[string]string{
		"worker/unseat-worker": server + "|" + lab,
		"starter/unseat":       lab,
		"workflows":            server + "|" + clients,
		"starter":              server + "|" + clients,
	} {
		for _, path := range linked(t, name) {
			if regexp.MustCompile(barred).MatchString(path) {
				t.Errorf("%s links %s", name, path)
			}
		}
	}
}
