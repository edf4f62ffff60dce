//go:build lab

package e2e

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// candidate is a distribution that must keep every promise.
type candidate struct {
	flavour *lab.Flavour
	// flags are consents that each of its removals needs.
	flags []string
	// extra runs first, in the same lab, for what is particular to the distribution.
	extra func(scene)
	// wipe is the command that wipes its hosts.
	wipe string
	// machines, if set, gives each host a Machine.
	machines func(scene) machineWorld
	// name is the flavour's by default.
	name string
	// slow ones run only under `make test-full`, because other tests cover most of what they do.
	slow bool
}

// candidates holds those that need no program but the lab's own.
var candidates = []candidate{
	{flavour: lab.K0s, wipe: "k0s reset", slow: true},
	{flavour: lab.RKE2, wipe: "rke2-uninstall.sh"},
	{flavour: lab.K3s, wipe: "k3s-uninstall.sh", extra: nodesCarryTheRecord},
	{flavour: lab.Kubeadm, wipe: "kubeadm reset"},
	{flavour: lab.OpenShift, wipe: "crictl rmp", machines: withOpenShift, flags: []string{"--reset"}},
	{
		flavour: lab.RKE2, wipe: "rke2-uninstall.sh", machines: withHarvester, flags: []string{"--reset"},
		name: "harvester", slow: true,
	},
}

// TestConformance removes cp3 from one lab of each distribution, again and again.
func TestConformance(t *testing.T) {
	t.Parallel()
	for _, c := range candidates {
		t.Run(cmp.Or(c.name, c.flavour.Name), c.conform)
	}
}

func (c candidate) conform(t *testing.T) {
	if c.slow {
		slow(t)
	}
	t.Parallel()
	hosts := lab.Hosts(3)
	hosts[0].APIServer, hosts[2].APIServer = true, true
	s := scene{lab.New(t, lab.Spec{Flavour: c.flavour, Hosts: hosts}), t}
	var world machineWorld
	if c.machines != nil {
		world = c.machines(s)
	}
	// Only the first cp3 has an API server, whose start costs more than a removal.
	rejoining := func(test func(scene)) func(scene) {
		return func(s scene) {
			_, err := s.Join(lab.HostSpec{Name: "cp3"})
			if s.must(err); c.machines != nil {
				world.ownAgain(s, "cp3")
			}
			test(s)
		}
	}
	s.run("members", c.members)
	if c.extra != nil {
		s.run("its own ways", c.extra)
	}
	s.run("hung survivor", c.hungSurvivor)
	s.run("leader", c.leader)
	s.run("rerun", c.rerun)
	s.run("follower", rejoining(c.follower))
	s.run("crash and resume", rejoining(c.crashAndResume))
	s.run("dead host", rejoining(c.deadHost))
	s.run("membership change", rejoining(c.membershipChange))
	s.wantUntouched("cp2")
}

// removal returns the arguments that remove cp3.
func (c candidate) removal(more ...string) []string {
	return slices.Concat([]string{"remove", "cp3", "--yes"}, c.flags, more)
}

func (c candidate) members(s scene) {
	s.unseat("members", "cp3").succeeded().says(`"distribution": "`+c.flavour.Name+`"`,
		`"memberID": "`+s.id("cp3").String()+`"`, `"node": "cp3"`)
	s.unseat("doctor").succeeded()
}

func (c candidate) hungSurvivor(s scene) {
	s.must(s.Host("cp2").PauseEtcd())
	s.unseat(c.removal()...).refused(codes.WouldLoseQuorum, s.id("cp2").String())
	s.must(s.Host("cp2").ResumeEtcd())
	s.wantUntouched("cp3")
	s.wantIntact("cp1", "cp2", "cp3")
}

func (c candidate) leader(s scene) {
	s.must(s.MoveLeader(s.Host("cp3")))
	s.unseat(c.removal()...).is(op.Removed, s.id("cp3")).says(`"leads": true`)
	s.wantRemoved("cp3")
	s.wantNothingRuns("cp3")
	s.wantMembers("cp1", "cp2")
	s.wantData("cp3", !slices.Contains(c.flags, "--reset"))
}

// rerun follows a removal: the host stays out over a reboot, and can still be wiped.
func (c candidate) rerun(s scene) {
	s.must(s.Host("cp3").Reboot())
	s.unseat(c.removal()...).is(op.AlreadyRemoved, s.id("cp3"))
	s.wantRemoved("cp3")
	s.wantNothingRuns("cp3")
	s.unseat(c.removal("--reset")...).is(op.AlreadyRemoved, s.id("cp3"))
	s.wantData("cp3", false)
	s.unseat(c.removal("--reset")...).is(op.AlreadyRemoved, s.id("cp3"))
	s.wantMembers("cp1", "cp2")
}

func (c candidate) follower(s scene) {
	result := s.unseat(c.removal("--reset")...).is(op.Removed, s.id("cp3"))
	if result.Backup == nil || result.Backup.Size == 0 {
		s.t.Fatalf("there is no backup\n%s", result.transcript)
	}
	s.wantMembers("cp1", "cp2")
	s.wantNoObjects("cp3")
	s.wantData("cp3", false)
	s.wantFreeClaim()
}

// crashAndResume kills unseat once before the leave and once after it.
func (c candidate) crashAndResume(s scene) {
	for _, command := range []string{"systemctl stop", c.wipe} {
		hold := s.hold("cp3", command)
		run := s.start(c.removal("--reset")...)
		s.must(hold.Await())
		run.kill()
		s.must(hold.Release())
	}
	s.unseat(c.removal("--reset")...).is(op.Removed, s.id("cp3"))
	s.wantMembers("cp1", "cp2")
	s.wantNoObjects("cp3")
	s.wantData("cp3", false)
	s.wantFreeClaim()
}

func (c candidate) deadHost(s scene) {
	s.must(s.Host("cp3").PowerOff())
	s.unseat(c.removal("--gone", "--member-id", s.id("cp3").String())...).is(op.Removed, s.id("cp3"))
	s.wantMembers("cp1", "cp2")
	s.wantNoObjects("cp3")
	s.wantFreeClaim()
}

// membershipChange lets a member join between the last check and the stop, which is then undone.
func (c candidate) membershipChange(s scene) {
	hold := s.hold("cp3", "systemctl disable")
	run := s.start(c.removal()...)
	s.must(hold.Await())
	_, err := s.Join(lab.HostSpec{Name: "cp4"})
	s.must(err)
	s.must(hold.Release())
	run.wait().refused(codes.MembershipChanged, s.id("cp4").String())
	s.wantIntact("cp3")
	s.wantFreeClaim()

	s.unseat(c.removal()...).is(op.Removed, s.id("cp3"))
	s.wantMembers("cp1", "cp2", "cp4")
	s.wantRemoved("cp3")
}

// wantNothingRuns checks that no part of a control plane is left running on a host.
func (s scene) wantNothingRuns(host string) {
	s.t.Helper()
	// A process that has ended and was not collected yet has no command line.
	for line := range strings.Lines(s.sh(host,
		`for p in /proc/[0-9]*; do tr '\0' '\n' <$p/cmdline | head -n 1; done 2>/dev/null`)) {
		if strings.Contains(line, "etcd") || strings.Contains(line, "kube") || strings.Contains(line, "dqlite") {
			s.t.Fatalf("%s still runs %s", host, line)
		}
	}
}

// wantData checks whether a host has its member's data.
func (s scene) wantData(host string, want bool) {
	s.t.Helper()
	entries, _ := os.ReadDir(s.Host(host).Path(s.Host(host).EtcdDir()))
	if has := len(entries) > 0; has != want {
		s.t.Fatalf("%s has %v in %s", host, entries, s.Host(host).EtcdDir())
	}
}
