//go:build lab

package e2e

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestABatchGoesDeadFirstAndLeaderLastAndSurvivesAKill(t *testing.T) {
	slow(t)
	hosts := lab.Hosts(6)
	hosts[1].APIServer = true
	s := newScene(t, lab.Spec{Hosts: hosts})
	s.must(s.Host("cp6").PowerOff())

	s.remove("cp1", "cp3", "cp4", "cp5", "cp6", "--gone").refused(codes.SingleVoterLeft,
		"as after the removal of cp6, cp3, cp4, cp5", "--gone --allow-single")
	s.unseat("remove", "cp4", "cp5", "--allow-degraded").refused(codes.ConsentNeeded,
		"--member-id "+s.id("cp4").String(), "--member-id "+s.id("cp5").String())
	s.remove("cp4", "cp5", "--member-id", s.id("cp4").String(), "--member-id", s.id("cp3").String()).
		refused(codes.Ambiguous, "cp5 is member")
	s.wantUntouched("cp1", "cp3", "cp4", "cp5")

	batch := []string{"remove", "--yes", "cp1", "cp5", "cp6", "--gone", "--reset"}
	stop := s.hold("cp5", "systemctl stop")
	killed := s.start(batch...)
	s.must(stop.Await())
	killed.kill()
	s.wantMembers("cp1", "cp2", "cp3", "cp4", "cp5")
	s.wantUntouched("cp1")
	s.remove("cp5", "--reset").refused(codes.Busy, "To resume it:\nunseat remove cp1 cp5 cp6")
	s.must(stop.Release())

	done := s.unseat(batch...).is(op.Removed, 0)
	if len(done.Removals) != 3 {
		t.Fatal(done.transcript)
	}
	for i, host := range []string{"cp6", "cp5", "cp1"} {
		if removal := done.Removals[i]; removal.Outcome != op.Removed || removal.MemberID != s.id(host) {
			t.Fatalf("removal %d is not that of %s\n%s", i+1, host, done.transcript)
		}
	}
	if progress := done.transcript; !strings.Contains(progress, "Next: remove cp1 (member") ||
		strings.Contains(progress, "Plan:") {
		t.Errorf("want a line for the part that began, and no plan again:\n%s", progress)
	}
	s.wantMembers("cp2", "cp3", "cp4")
	s.wantRemoved("cp1")
	s.wantRemoved("cp5")
	s.wantUntouched("cp2", "cp3", "cp4")
	s.unseat("status", "cp6").says(`"removals"`)
}
