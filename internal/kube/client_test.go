package kube

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABadKubeconfigIsNamedAndNeverQuoted(t *testing.T) {
	const config = `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster":
			{"server": "https://api.invalid", "proxy-url": "ops:hunter2@proxy.invalid:3128"}}]}`
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ path, context, want string }{
		{path, "", "is not valid"},
		{path, "b", `no context "b"`},
		{path + "-missing", "", "no such file"},
	} {
		_, err := LoadConfig(test.path, test.context)
		if err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), test.path) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want the path and %q, and no password", err, test.want)
		}
	}
}
