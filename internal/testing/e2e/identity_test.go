//go:build lab

package e2e

import (
	"os"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestI1I2I3AHostIsFoundUnderAnyOfItsNames(t *testing.T) {
	hosts := lab.Hosts(5)
	hosts[2].Hostname = "CP3"
	hosts[3].Hostname, hosts[3].NodeName = "vm-77", "ctl-d"
	hosts[4].Hostname, hosts[4].NodeName = "zebra", lab.OwnAddress
	s := newScene(t, lab.Spec{Hosts: hosts})

	s.unseat("members", "zebra").succeeded().says(s.id("cp5").String(), "--hostname-override")
	s.remove("cp33").refused(codes.UnknownHost, "cp3")
	for host, name := range map[string]string{"cp3": "cp3", "cp4": "ctl-d", "cp5": "zebra"} {
		s.remove(name).is(op.Removed, s.id(host))
		s.wantRemoved(host)
	}
	s.wantIntact("cp1", "cp2")
}

func TestI7AReaddressedHostIsProvedByItsData(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(5)})
	s.run("with its data", func(s scene) {
		s.must(s.Host("cp3").ChangeAddress(99))
		s.remove("cp3", "--reset").is(op.Removed, s.id("cp3")).says("write-ahead log")
		s.wantRemoved("cp3")
	})
	s.run("without", func(s scene) {
		cp4, was := s.Host("cp4"), s.Host("cp4").Address().String()
		s.must(cp4.Reimage())
		s.must(cp4.ChangeAddress(98))
		s.follow(s.remove("cp4").refused(codes.AddressChanged, was, cp4.Address().String())).is(op.Removed, s.id("cp4"))
		s.wantNoObjects("cp4")
	})
	s.wantMembers("cp1", "cp2", "cp5")
}

func TestI8ANewcomerAtTheOldAddressIsNeverTouched(t *testing.T) {
	s := newScene(t, lab.Spec{})
	stale := s.inventoryOf("cp1", "cp2", "cp3")
	old := s.Host("cp3")
	s.must(old.PowerOff())
	s.must(s.RemoveMember(old.MemberID()))
	_, err := s.Join(lab.HostSpec{Name: "cp4", Octet: old.Address().As4()[3]})
	s.must(err)

	s.remove(old.Address().String(), "-c", stale).refused(codes.Ambiguous, "cp4")
	refusal := s.remove("cp3", "--reset", "-c", stale).refused(codes.Ambiguous, "cp4")
	s.follow(refusal).is(op.AlreadyRemoved, s.id("cp3"))
	s.wantNoObjects("cp3")
	s.wantIntact("cp4")
	s.wantUntouched("cp4")
}

func TestI9I16AHostThatLostItsDataGoesOnlyByID(t *testing.T) {
	hosts := lab.Hosts(5)
	hosts[1].APIServer = true
	s := newScene(t, lab.Spec{Hosts: hosts})

	s.run("I9 re-imaged", func(s scene) {
		s.must(s.Host("cp3").Reimage())
		s.follow(s.remove("cp3", "--reset").refused(codes.NoIdentity, "--member-id "+s.id("cp3").String())).
			is(op.Removed, s.id("cp3"))
		s.wantNoObjects("cp3")
	})
	s.run("I16 reinstalled as a cluster of its own", func(s scene) {
		old := s.id("cp1")
		s.must(s.Host("cp1").ReinstallAlone())
		s.awaitServing("cp2")
		s.follow(s.remove("cp1", "--reset").refused(codes.ForeignCluster, "--member-id "+old.String())).is(op.Removed, old)
		s.wantService("cp1", "active enabled")
	})
	s.wantUntouched("cp1", "cp3")
	s.wantMembers("cp2", "cp4", "cp5")
}

func TestI10APausedRunLeavesTheReplacementAlone(t *testing.T) {
	s := newScene(t, lab.Spec{})
	old := s.id("cp3")
	paused := s.start("remove", "cp3", "--yes", "--reset", "--replan", "--require-approval",
		"--state-dir", s.Home()+"/paused")
	paused.awaitText("unseat approve")

	s.remove("cp3", "--reset").is(op.Removed, old)
	_, err := s.Join(s.Host("cp3").Spec())
	s.must(err)
	before, err := s.Host("cp3").Commands()
	s.must(err)

	s.unseat("approve", "--yes", "--state-dir", s.Home()+"/paused")
	paused.wait().is(op.AlreadyRemoved, old)
	s.wantMembers("cp1", "cp2", "cp3")
	s.wantIntact("cp3")
	after, err := s.Host("cp3").Commands()
	s.must(err)
	s.wantOnlyReads("cp3", after[len(before):])
}

func TestI11I12MembersThatNeverVoted(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.run("I11 a failed join goes by its address or its ID", func(s scene) {
		for _, byID := range []bool{false, true} {
			id, err := s.AddUnstartedMember(s.Address(50), byID)
			s.must(err)
			args := []string{s.Address(50).String()}
			if byID {
				args = []string{"--member-id", raft.ID(id).String()}
			}
			s.remove(args...).is(op.Removed, raft.ID(id))
			s.wantMembers("cp1", "cp2", "cp3")
		}
	})
	s.run("I12 a learner is shown, and stays", func(s scene) {
		_, err := s.JoinAsLearner(lab.HostSpec{Name: "cp4"})
		s.must(err)
		s.remove("cp3").is(op.Removed, s.id("cp3")).says("learner")
		s.wantMembers("cp1", "cp2", "cp4")
	})
}

func TestI14AHostListedByAFloatingAddressIsStoppedAtItsOwn(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.Host("cp3").AddAddress(s.Address(30)))
	floating := s.Host("cp3").Entry()
	floating.SSH.Address, floating.PrivateAddress = s.Address(30).String(), ""
	inventory, err := s.WriteInventory(s.Host("cp1").Entry(), s.Host("cp2").Entry(), floating)
	s.must(err)

	removed := s.remove("cp3", "-c", inventory).is(op.Removed, s.id("cp3"))
	if got := removed.Plan.Host.Listing.Address; got != s.Host("cp3").Address().String() {
		t.Errorf("cp3 was stopped through %s", got)
	}
	s.wantRemoved("cp3")
}

func TestI18AnUnreachableHostGoesOnlyIfItIsSaidAndSeenToBeDead(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.remove("cp3", "--gone").refused(codes.HostAlive, "answers over SSH")

	s.must(s.Host("cp3").CutSSH())
	s.remove("cp3").refused(codes.HostUnreachable, s.id("cp3").String())
	s.remove("cp3", "--gone").refused(codes.HostAlive)
	s.remove("--member-id", s.id("cp3").String(), "--gone").refused(codes.HostAlive)
	s.wantIntact("cp3")

	s.must(s.Host("cp3").PowerOff())
	s.remove("cp3").refused(codes.HostUnreachable, "--gone")
	s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
	s.wantMembers("cp1", "cp2")
	s.wantNoObjects("cp3")
	s.remove("cp3", "--gone").is(op.AlreadyRemoved, s.id("cp3"))
}

func TestI20I21AnInventoryThatLacksTheDeadHostAndASurvivor(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.Host("cp3").PowerOff())
	inventory := s.inventoryOf("cp1")
	refusal := s.remove("cp3", "-c", inventory).refused(codes.HostUnreachable, "--gone --member-id "+s.id("cp3").String())

	s.run("I21 the survivor's key is unknown", func(s scene) {
		known, err := os.ReadFile(s.KnownHosts())
		s.must(err)
		s.must(s.Host("cp2").ReplaceHostKey())
		s.follow(refusal).refused(codes.NotInInventory, s.Host("cp2").Address().String())
		if after, _ := os.ReadFile(s.KnownHosts()); string(after) != string(known) {
			s.t.Error("known_hosts was changed")
		}
		s.must(s.Host("cp2").TrustHostKey())
	})
	s.follow(refusal).is(op.Removed, s.id("cp3"))
	s.wantMembers("cp1", "cp2")
	s.wantNoObjects("cp3")
}

func TestAServiceThatStopsOrStartsDuringALookIsReadAgain(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.run("it stops after its etcd was seen", func(s scene) {
		question := s.hold("cp3", "systemctl show")
		plan := s.start("plan", "cp3")
		s.must(question.Await())
		s.sh("cp3", "systemctl stop k0scontroller")
		s.must(question.Release())
		plan.wait().is(op.Planned, s.id("cp3")).says(`"health": "dead"`)
	})
	s.run("it starts before its etcd is asked", func(s scene) {
		question, slowest := s.hold("cp3", "systemctl show"), s.hold("cp2", "systemctl show")
		plan := s.start("plan", "cp3")
		s.must(question.Await())
		s.must(question.Release())
		s.sh("cp3", "while grep -qsx systemctl /proc/[0-9]*/comm; do sleep 0.01; done")
		s.sh("cp3", "systemctl start k0scontroller")
		s.awaitServing("cp3")
		s.must(slowest.Release())
		plan.wait().is(op.Planned, s.id("cp3")).says(`"health": "healthy"`)
	})
}
