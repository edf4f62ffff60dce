package worker_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/unseat/unseat/"

// linked returns all that a package of ours links from outside the standard library.
func linked(t *testing.T, name string) []string {
	t.Helper()
	output, err := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", module+name).Output()
	if err != nil {
		t.Fatalf("go list %s: %v", name, err)
	}
	return strings.Fields(string(output))
}

func TestImportWalls(t *testing.T) {
	const (
		server  = `^go\.temporal\.io/server|^github\.com/temporalio/ui-server|/internal/embedded$`
		clients = `^golang\.org/x/crypto/ssh|^go\.etcd\.io/|k8s\.io/|/internal/(remote|access|etcd|dqlite|kube)$`
		lab     = `/internal/lab\b|^go\.etcd\.io/etcd/server/v3/embed$`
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

func TestThePackagesThatDecideNeedOnlyEachOther(t *testing.T) {
	deciding := []string{"cluster", "identify", "quorum", "claim", "dependants"}
	for _, name := range deciding {
		for _, path := range linked(t, "internal/"+name) {
			if !slices.Contains(deciding, strings.TrimPrefix(path, module+"internal/")) {
				t.Errorf("%s links %s", name, path)
			}
		}
	}
}
