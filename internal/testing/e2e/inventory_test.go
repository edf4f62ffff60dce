//go:build lab

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// listInSANs gives the other controllers a configuration from k0sctl that lists a host. What it returns checks that
// they have lost just that line.
func (s scene) listInSANs(host string) (wantDropped func()) {
	s.t.Helper()
	configs := map[string]string{}
	for _, name := range []string{"cp1", "cp2", "cp3"} {
		if name != host {
			configs[name] = s.sh(name, `cd /etc/k0s && { [ -e first ] || cp k0s.yaml first; } &&
				{ echo '# generated-by-k0sctl' && cat first; } | tee k0s.yaml`)
		}
	}
	return func() {
		s.t.Helper()
		for name, before := range configs {
			want := strings.Replace(before, "    - "+s.at(host)+"\n", "", 1)
			if got := s.sh(name, "cat /etc/k0s/k0s.yaml"); got != want || got == before {
				s.t.Errorf("the configuration on %s is\n%s\nwant\n%s", name, got, want)
			}
		}
	}
}

func (s scene) fileText(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

func TestTheInventoryIsPatchedOnlyWhenAsked(t *testing.T) {
	s := newScene(t, lab.Spec{})
	wantDropped := s.listInSANs("cp3")
	commented := func(hosts ...string) (path, text string) {
		path = s.inventoryOf(hosts...)
		text = "# Ours.\r\n" + strings.ReplaceAll(s.fileText(path)+"    config: {kind: ClusterConfig}\n", "\n", "\r\n")
		s.must(os.WriteFile(path, []byte(text), 0o600))
		return path, text
	}
	path, listed := commented("cp1", "cp2", "cp3")
	without, want := commented("cp1", "cp2")

	piped := s.Command("unseat", "remove", "cp3", "--yes", "--update-inventory", "-c", "-", "-o", "json")
	piped.Stdin = strings.NewReader(listed)
	startPiped(t, piped).wait().refused(codes.BadInventory, "cannot be updated")
	s.unseat("plan", "cp3", "--update-inventory", "-c", path).is(op.Planned, s.id("cp3"))
	s.wantUntouched("cp3")

	removed := s.remove("cp3", "--reset", "-c", path).is(op.Removed, s.id("cp3")).says("--update-inventory")
	s.wantText(removed.InventoryPatch, "--- "+path, "-      address: "+s.at("cp3")+"\r\n")
	if s.fileText(path) != listed {
		t.Fatal("the inventory was written unasked")
	}
	s.unseat("doctor", "-c", without).finding("cp1 ("+s.at("cp1")+")", "InventoryDrift", s.at("cp3")+" is in the list")
	s.unseat("doctor", "-c", path).succeeded().says("InventoryDrift", "is blank", "--update-inventory")

	s.remove(s.at("cp3"), "--member-id", s.id("cp3").String(), "--update-inventory", "-c", path).
		is(op.AlreadyRemoved, s.id("cp3"))
	if got := s.fileText(path); got != want {
		t.Errorf("the inventory is\n%s\nwant\n%s", got, want)
	}
	wantDropped()
	s.unseat("doctor", "-c", path).succeeded().says(`"findings": []`)
}
