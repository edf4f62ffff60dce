//go:build lab

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestRemovingAFollowerTwiceAndThenWipingIt(t *testing.T) {
	s := newScene(t, lab.Spec{})
	c3 := s.id("cp3")

	s.unseat("plan", "cp3").is(op.Planned, c3)
	s.wantUntouched("cp3")

	removed := s.remove("cp3").is(op.Removed, c3).says("still holds the cluster's keys and data", "from the inventory")
	s.wantRemoved("cp3")
	s.wantMembers("cp1", "cp2")
	s.wantUntouched("cp1", "cp2")
	s.sh("cp3", "test -d /var/lib/k0s/etcd/member")
	if got, want := s.sh("cp1", "stat -c '%a %U' "+removed.Backup.Path+"; sha256sum <"+removed.Backup.Path),
		"600 root\n"+removed.Backup.SHA256+"  -"; got != want {
		t.Errorf("the backup is %q, want %q", got, want)
	}

	if again := s.remove("cp3").is(op.AlreadyRemoved, c3); len(again.Changes) > 0 {
		t.Errorf("a second run changed something: %q", again.Changes)
	}

	s.run("A2 it stays out after a reboot", func(s scene) {
		s.must(s.Host("cp3").Reboot())
		s.wantService("cp3", "inactive disabled")
	})

	s.remove("cp3", "--reset").is(op.AlreadyRemoved, c3).says("wiped /var/lib/k0s")
	s.sh("cp3", "test ! -e /var/lib/k0s && test ! -e /var/lib/unseat")
	s.remove("cp3", "--reset").is(op.AlreadyRemoved, c3)
	s.wantIntact("cp1", "cp2")
}

func TestQ6TheLeaderHandsOverBeforeItIsStopped(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.MoveLeader(s.Host("cp3")))
	stop := s.hold("cp3", "systemctl stop")

	removal := s.start("remove", "cp3", "--yes", "--reset")
	s.must(stop.Await())
	leader, err := s.Leader()
	if s.must(err); leader.Name() == "cp3" {
		t.Error("cp3 is being stopped, and still leads")
	}
	s.must(stop.Release())

	removal.wait().is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
	s.sh("cp3", "test ! -e /var/lib/k0s")
}

func TestTheSameCommandResumesAfterKill9(t *testing.T) {
	s := newScene(t, lab.Spec{})
	stop := s.hold("cp3", "systemctl stop")
	first := s.start("remove", "cp3", "--yes")
	s.must(stop.Await())
	first.kill()
	run := s.claim().Hold.Holder
	s.must(stop.Release())

	s.remove("cp3").is(op.Removed, s.id("cp3")).says("stopped k0scontroller")
	s.wantRemoved("cp3")
	if retired := s.claim().Retired; len(retired) != 1 || !retired[0].Holder.Is(run) {
		t.Errorf("want one run from start to end, %s; the claim was held by %v", run, retired)
	}
}

func TestAWorkerGetsTheSameRemovalWithNoMembershipSteps(t *testing.T) {
	s := newScene(t, lab.Spec{
		Hosts: append(lab.Hosts(3), lab.HostSpec{Name: "w1", Role: lab.Worker}, lab.HostSpec{Name: "w2", Role: lab.Worker}),
	})
	var entries []lab.Entry
	for _, host := range s.Hosts() {
		entry := host.Entry()
		entry.Hostname = "" // so that a worker is found through its Node
		entries = append(entries, entry)
	}
	inventory, err := s.WriteInventory(entries...)
	s.must(err)

	removed := s.remove("w1", "--reset", "-c", inventory).is(op.Removed, 0)
	if slices.ContainsFunc(removed.Changes, func(change string) bool { return strings.Contains(change, "etcd") }) {
		t.Errorf("removing a worker touched etcd: %q", removed.Changes)
	}
	s.wantRemoved("w1")
	s.sh("w1", "test ! -e /var/lib/k0s")
	s.remove("w1", "-c", inventory).is(op.AlreadyRemoved, 0)

	s.must(s.Host("w2").PowerOff())
	s.remove("w2", "--gone", "-c", inventory).refused(codes.HostAlive, "Node w2 is still Ready")
	// This lab has no controller manager to notice.
	_, err = s.Kube().CoreV1().Nodes().PatchStatus(t.Context(), "w2",
		[]byte(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`))
	s.must(err)
	s.follow(s.remove(s.Host("w2").Address().String(), "-c", inventory).refused(codes.HostUnreachable, "--gone")).
		is(op.Removed, 0)
	s.wantNoObjects("w2")
	s.wantIntact("cp1", "cp2", "cp3")
}

func TestAnObjectThatCameAfterThePlanIsNamedAndLeft(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: []lab.HostSpec{{Name: "cp1"}, {Name: "cp2"}, {Name: "cp3", Role: lab.Controller}}})
	stop := s.hold("cp3", "systemctl stop")
	run := s.start("remove", "cp3", "--yes")
	s.must(stop.Await())
	s.createObject(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: kube-node-lease, name: cp3}}`)
	s.must(stop.Release())
	run.wait().is(op.Removed, s.id("cp3")).says("Lease kube-node-lease/cp3 came after the plan")

	s.remove("cp3", "--member-id", s.id("cp3").String()).is(op.AlreadyRemoved, s.id("cp3")).
		says("deleted Lease kube-node-lease/cp3")
	s.wantNoObjects("cp3")
}
