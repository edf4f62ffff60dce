//go:build lab && tools

package e2e

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestDqliteConformance(t *testing.T) {
	candidate{flavour: lab.MicroK8s, flags: []string{"--allow-single"}, wipe: "snap remove", extra: func(s scene) {
		// Of two members, dqlite leaves only one its vote.
		s.remove("cp3").refused(codes.SingleVoterLeft, "--allow-single")
	}}.conform(t)
}

func TestDqliteMovesVotesWhileItsMembersGo(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8s, Hosts: lab.Hosts(5)})
	s.run("a stand-by", func(s scene) {
		s.remove("cp5").is(op.Removed, s.id("cp5")).says(`"learner": true`)
		s.wantRemoved("cp5")
	})
	s.run("a voter, whose vote goes to a stand-by", func(s scene) {
		plan := s.remove("cp3").is(op.Removed, s.id("cp3")).Plan
		members, err := s.Members()
		s.must(err)
		for _, member := range members {
			if member.IsLearner || plan.After.Voters != 3 {
				s.t.Fatalf("the members are %v, and the plan foresaw %+v; want three voters", members, plan.After)
			}
		}
	})
	s.run("no quorum", func(s scene) {
		s.must(s.Host("cp2").PowerOff())
		s.must(s.Host("cp4").PauseEtcd())
		s.remove("cp2", "--gone", "--allow-single", "-c", s.inventoryOf("cp1", "cp4")).refused(codes.NoQuorum)
	})
}

func TestDqliteBatchForeseesTheVotesThatMove(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8s, Hosts: lab.Hosts(5)})
	if done := s.remove("cp2", "cp3").is(op.Removed, 0); done.Plan.After.Voters != 3 {
		t.Errorf("the plan foresaw %+v, want three voters", done.Plan.After)
	}
	s.wantMembers("cp1", "cp4", "cp5")
}

func TestDqliteSpareGoesAndItsOnlyVoterStays(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8s, Hosts: lab.Hosts(2)})
	s.remove("cp1").refused(codes.LastVoter)
	backup := s.remove("cp2").is(op.Removed, s.id("cp2")).Backup
	s.wantRemoved("cp2")
	if !strings.HasSuffix(backup.Path, ".tar.gz") || s.sh("cp1", "tar -tzf "+backup.Path) == "" {
		t.Errorf("the backup %s is not MicroK8s's archive", backup.Path)
	}
}

func TestDqliteUndoLeavesOffADaemonThatWasOff(t *testing.T) {
	const kicker = "snap.microk8s.daemon-apiserver-kicker"
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8s})
	s.sh("cp3", "systemctl disable --now "+kicker)
	hold := s.hold("cp3", "systemctl stop")
	run := s.start("remove", "cp3", "--yes", "--allow-single")
	s.must(hold.Await())
	run.kill()
	s.must(hold.Release())

	s.unseat("restore", "cp3").succeeded()
	s.wantIntact("cp3")
	state := s.sh("cp3", "echo $(systemctl is-active "+kicker+") $(systemctl is-enabled "+kicker+")")
	if state != "inactive disabled" {
		t.Errorf("the undo left %s %s", kicker, state)
	}
}
