package worker_test

import (
	"errors"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/worker"
	"github.com/unseat/unseat/workflows"
)

const inventory = "hosts:\n- localhost: {enabled: true}\n"

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, files map[string]string) (string, *worker.Directory) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	dir := filepath.Join(t.TempDir(), "clusters")
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	clusters, err := worker.OpenDirectory(dir, worker.DirectoryOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(clusters.Close)
	return dir, clusters
}

func wantRefusal(t *testing.T, err error, code workflows.Code, mention string) {
	t.Helper()
	refusal, ok := errors.AsType[*workflows.Refusal](err)
	if !ok || refusal.Code != code || !strings.Contains(refusal.Message, mention) {
		t.Errorf("got %v, want %s with %q", err, code, mention)
	}
}

func TestAClusterNameIsNeverAPath(t *testing.T) {
	dir, clusters := open(t, map[string]string{
		"prod.yaml": inventory, "test.yml": inventory, "../outside.yaml": inventory, "below/deep.yaml": inventory,
		".hidden.yaml": inventory, "prod.yaml~": inventory,
	})
	if names, err := clusters.Names(); !slices.Equal(names, []string{"prod", "test"}) {
		t.Errorf("the clusters are %q, %v", names, err)
	}
	for _, name := range []string{
		"../outside", "below/deep", "./prod", filepath.Join(dir, "prod"), "prod.yaml", "PROD", "pro*", ".hidden", "-",
		"",
	} {
		_, err := clusters.Find(name)
		wantRefusal(t, err, workflows.UnknownCluster, name)
	}
}

func TestABadFileSpoilsOnlyItsClusterUntilItIsMended(t *testing.T) {
	dir, clusters := open(t, map[string]string{
		"prod.yaml": inventory, "bad.yaml": "hosts: [", "twice.yaml": inventory, "twice.yml": inventory,
	})
	_, err := clusters.Find("bad")
	wantRefusal(t, err, workflows.BadInventory, "bad.yaml")
	_, err = clusters.Find("twice")
	wantRefusal(t, err, workflows.BadInventory, "twice.yml")

	write(t, filepath.Join(dir, "bad.yaml"), inventory)
	for _, name := range []string{"prod", "bad"} {
		if _, err := clusters.Find(name); err != nil {
			t.Error(err)
		}
	}
}

func TestANewPolicyHoldsAtOnce(t *testing.T) {
	dir, clusters := open(t, map[string]string{"prod.yaml": inventory})
	permit := func(request workflows.Request) error {
		prod, err := clusters.Find("prod")
		if err != nil {
			t.Fatal(err)
		}
		if why := prod.Policy().Permit(request); why != nil {
			return explain.Writer{Cluster: "prod"}.Refusal(why)
		}
		return nil
	}
	if err := permit(workflows.Request{Reset: true}); err != nil {
		t.Error(err)
	}
	write(t, filepath.Join(dir, "prod.yaml"), inventory+"unseat: {forbid: [reset]}\n")
	wantRefusal(t, permit(workflows.Request{Reset: true}), workflows.Forbidden, "the policy of cluster prod forbids reset")
	if err := permit(workflows.Request{Gone: true}); err != nil {
		t.Error(err)
	}
}

func TestAnsibleInventoriesAreClustersToo(t *testing.T) {
	const ini = "[server]\ncp1 ansible_host=192.0.2.1\n"
	_, clusters := open(t, map[string]string{
		"flat.ini": ini, "tree.yml": "server: {hosts: cp1}", "group_vars/server.yml": "ansible_port: 2201",
		"listed.json":  `{"_meta": {"hostvars": {}}, "server": {"hosts": ["cp1"]}}`,
		"v1.2/hosts":   ini,
		"v1.2/our.yml": "unseat: {forbid: [reset]}", "v1.2/host_vars/cp1": "ansible_port: 2202",
		"own.yaml": inventory, "own.json": "{", "own/hosts": ini, "keys/id": "",
	})
	want := map[string]string{
		"flat": "192.0.2.1:2201", "tree": "cp1:2201", "listed": "cp1:22", "v1.2": "192.0.2.1:2202", "own": "localhost",
	}
	if names, err := clusters.Names(); !slices.Equal(names, slices.Sorted(maps.Keys(want))) {
		t.Fatalf("the clusters are %q, %v", names, err)
	}
	for name, key := range want {
		cluster, err := clusters.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		if entries := slices.Collect(iter.Seq[plan.Entry](cluster.Inventory())); len(entries) != 1 ||
			entries[0].Host.Key != key {
			t.Errorf("%s has the hosts %+v", name, entries)
		}
		if forbids := len(cluster.Policy().Forbid) > 0; forbids != (name == "v1.2") {
			t.Errorf("%s has the policy %+v", name, cluster.Policy())
		}
	}
}
