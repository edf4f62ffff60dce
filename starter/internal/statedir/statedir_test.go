package statedir

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachClusterHasItsOwnStore(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml")
	must(t, os.WriteFile(a, nil, 0o600))
	must(t, os.WriteFile(b, nil, 0o600))
	must(t, os.Symlink(dir, filepath.Join(dir, "link")))
	store := func(name, address string, files ...string) Store {
		return For("/state", &inventory.Inventory{
			Name: name, Files: files, Hosts: []inventory.Host{{Endpoint: remote.Endpoint{Address: address}}},
		})
	}
	for name, c := range map[string]struct {
		one, other Store
		same       bool
	}{
		"one name in two files":       {store("k0s", "x", a), store("k0s", "x", b), false},
		"two names in one file":       {store("a/b", "x", a), store("a_b", "x", a), false},
		"a host dropped from a file":  {store("k0s", "x", a), store("k0s", "y", a), true},
		"files in another order":      {store("k0s", "x", a, b), store("k0s", "x", b, a), true},
		"a link to the folder":        {store("k0s", "x", a), store("k0s", "x", filepath.Join(dir, "link", "a.yaml")), true},
		"two clusters through stdin":  {store("k0s", "x"), store("k0s", "y"), false},
		"two clusters through a pipe": {store("k0s", "x", "/dev/fd/63"), store("k0s", "y", "/dev/fd/63"), false},
		"one cluster, piped two ways": {store("k0s", "x"), store("k0s", "x", "/dev/stdin"), true},
	} {
		if (c.one == c.other) != c.same {
			t.Errorf("%s: got %s and %s", name, c.one, c.other)
		}
	}
	if odd := store("../../etc", "x"); filepath.Dir(string(odd)) != "/state" {
		t.Errorf("a name led out of the state dir, to %s", odd)
	}
}

func TestAttendedUntilTheLastWorkerLeaves(t *testing.T) {
	store := Store(t.TempDir())
	want := func(attended bool) {
		t.Helper()
		if got, err := store.Attended(); got != attended || err != nil {
			t.Fatalf("attended: %t, %v; want %t", got, err, attended)
		}
	}
	want(false)
	first, err := store.Attend()
	must(t, err)
	second, err := store.Attend()
	must(t, err)
	must(t, first())
	want(true)
	must(t, second())
	want(false)
}
