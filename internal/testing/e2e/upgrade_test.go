//go:build lab

package e2e

import (
	"os"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// The stored fixtures cover this without a second binary, for one moment of a run.
func TestARunThatAReleaseBeganIsFinished(t *testing.T) {
	release := os.Getenv("UNSEAT_TEST_RELEASE")
	if release == "" {
		t.Skip("set UNSEAT_TEST_RELEASE to the path of a released unseat")
	}
	for _, command := range []string{"systemctl stop", "k0s reset"} {
		t.Run("killed in "+command, func(t *testing.T) {
			s := newScene(t, lab.Spec{})
			hold := s.hold("cp3", command)
			run := startPiped(t, s.Command(release, "remove", "cp3", "--yes", "--reset", "-c", s.Inventory()))
			s.must(hold.Await())
			began := s.claim().Hold.Holder
			run.kill()
			s.must(hold.Release())

			s.remove("cp3", "--reset").is(op.Removed, s.id("cp3"))
			s.wantRemoved("cp3")
			s.wantData("cp3", false)
			if retired := s.claim().Retired; len(retired) != 1 || !retired[0].Holder.Is(began) {
				t.Errorf("the claim was held by %v, want only %v", retired, began)
			}
		})
	}
}
