//go:build lab

package e2e

import (
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) addBlank(name string) *lab.Host {
	s.t.Helper()
	h, err := s.AddBlank(lab.HostSpec{Name: name})
	s.must(err)
	return h
}

// wantBlank checks that a host has no key, service or data of the cluster, and the cluster nothing of the host.
func (s scene) wantBlank(host string) {
	s.t.Helper()
	const list = `find /var/lib/k0s /var/lib/unseat/join /etc/systemd/system ! -type d ! -name state 2>/dev/null || :`
	if left := s.sh(host, list); left != "" {
		s.t.Fatalf("%s is not blank:\n%s", host, left)
	}
	members, err := s.Members()
	s.must(err)
	for _, member := range members {
		if strings.Contains(member.PeerURLs[0], s.Host(host).Address().String()+":") {
			s.t.Fatalf("%s has the member %v", host, member)
		}
	}
	s.wantNoObjects(host)
}

// joined checks that a run has made a host a voter, and has freed the claim.
func (s scene) joined(e ending, outcome op.Outcome, host string) {
	s.t.Helper()
	if e.succeeded(); e.Outcome != outcome || e.Joined == nil {
		s.t.Fatalf("want %s\n%s", outcome, e.transcript)
	}
	s.must(s.Host(host).AwaitJoined())
	if member, _ := e.Membership.Member(s.id(host)); e.Joined.MemberID != member.ID || member.Learner {
		s.t.Fatalf("want member %s to have joined, and to vote\n%s", s.id(host), e.transcript)
	}
	s.wantIntact(host)
	s.wantFreeClaim()
}

func TestReplace(t *testing.T) {
	s := newScene(t, lab.Spec{})
	cp4, listed := s.addBlank("cp4"), s.inventoryOf("cp1", "cp2", "cp3")
	s.sh("cp4", "rm /usr/local/bin/k0s")
	replace := []string{"replace", "cp3", "root@" + cp4.Address().String() + ":22", "--reset", "--yes", "-c", listed}

	s.run("all that is wrong with the new host is said at once, and nothing is changed", func(s scene) {
		s.sh("cp4", `printf '#!/bin/sh\necho 1000000000' >/usr/local/sbin/date
			printf '#!/bin/sh\n[ "$1" != -m ] || exec echo riscv64\nexec /bin/uname "$@"' >/usr/local/sbin/uname
			chmod +x /usr/local/sbin/* && hostname cp2 && ip route add prohibit `+s.Host("cp1").Address().String())
		s.unseat(replace...).refused(codes.HostUnfit, "it is riscv64", "behind that of cp3", "its name cp2 is that of",
			"cannot reach "+s.Host("cp1").Address().String()+":2380")
		s.sh("cp4", "rm /usr/local/sbin/* && hostname cp4 && ip route del prohibit "+s.Host("cp1").Address().String())
		s.wantBlank("cp4")
		s.wantUntouched("cp3")
	})
	s.run("a cancelled join leaves the host as it was", func(s scene) {
		start := s.hold("cp4", "systemctl start")
		run := s.start(replace...)
		s.must(start.Await())
		run.signal(os.Interrupt).awaitText("Cancelling")
		s.must(start.Release())
		run.wait().says("as a learner", "removed member").refused(codes.Cancelled, "the join of")
		s.wantBlank("cp4")
		s.sh("cp4", "test ! -e /usr/local/bin/k0s -a ! -e /etc/k0s")
		s.wantFreeClaim()
		s.wantUntouched("cp3")
	})
	s.run("one claim lasts from the join to the removal, and a kill costs nothing", func(s scene) {
		s.patchObject(s.Dynamic().Resource(corev1.SchemeGroupVersion.WithResource("nodes")), "cp3",
			`{metadata: {labels: {rack: "7"}}, spec: {taints: [{key: quiet, effect: NoSchedule}]}}`)
		start := s.hold("cp4", "systemctl start")
		run := s.start(replace...)
		s.must(start.Await())
		run.kill()
		s.remove("cp2", "--state-dir", s.t.TempDir()).refused(codes.Busy, "is being joined")
		s.must(start.Release())

		s.joined(s.unseat(replace...), op.Replaced, "cp4")

		s.wantRemoved("cp3")
		s.wantMembers("cp1", "cp2", "cp4")
		node, err := s.Kube().CoreV1().Nodes().Get(s.t.Context(), "cp4", metav1.GetOptions{})
		if s.must(err); node.Labels["rack"] != "7" || len(node.Spec.Taints) != 1 ||
			node.Labels["kubernetes.io/hostname"] != "cp4" {
			s.t.Errorf("node cp4 has the labels %v and the taints %v", node.Labels, node.Spec.Taints)
		}
		if config := s.sh("cp4", "cat /etc/k0s/k0s.yaml"); strings.Contains(config, "initial-cluster") {
			s.t.Errorf("its configuration is still that of its first start:\n%s", config)
		}
		s.unseat(replace...).is(op.AlreadyReplaced, s.id("cp3"))
	})
}

func TestAJoinWhoseRunIsLost(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(1)})
	s.addBlank("cp2")
	lose := func(s scene) {
		start := s.hold("cp2", "systemctl start")
		run := s.start("join", "cp2", "--yes", "--state-dir", s.t.TempDir())
		s.must(start.Await())
		run.kill()
		s.must(start.Release())
	}
	s.run("restore undoes it", func(s scene) {
		lose(s)
		s.unseat("restore", "cp2").succeeded()
		s.wantBlank("cp2")
		s.wantFreeClaim()
	})
	s.run("a new run finishes it", func(s scene) {
		lose(s)
		s.joined(s.unseat("join", "cp2", "--yes").says("took the claim over"), op.Joined, "cp2")
	})
}

func TestReplaceADeadController(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	s.addBlank("cp4")
	s.must(s.Host("cp3").PowerOff())
	refusal := s.unseat("join", "cp4", "--yes").refused(codes.OtherVoterDown, "unseat replace cp3 cp4")
	s.wantText(refusal.Next, "--gone")

	// The newcomer's k0s ends at once, so the join fails after the old member has gone.
	s.sh("cp4", "mv /lab/first-start /lab/aside")
	refusal = s.unseat("replace", "cp3", "cp4", "--gone", "--yes", "--join-timeout", "5s").
		refused(codes.WorkLeft, "is removed, but", "--member-id "+s.id("cp3").String())
	s.wantMembers("cp1", "cp2")
	s.wantBlank("cp4")
	s.wantFreeClaim()

	s.sh("cp4", "mv /lab/aside /lab/first-start")
	again := strings.Fields(refusal.Commands[len(refusal.Commands)-1])[1:]
	s.joined(s.unseat(append(again, "--yes", "--join-timeout", "5m")...), op.Replaced, "cp4")
}

func TestReplaceWaitsForTheOperatorOnOtherDistributions(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.K3s})
	replace := []string{"replace", "cp3", s.Address(14).String(), "--yes"}
	run := s.start(replace...)
	run.awaitText("set server to https://")
	run.awaitText("waiting for its member to be added")
	run.kill()
	s.wantUntouched("cp3")

	_, err := s.Join(lab.HostSpec{Name: "cp4", APIServer: true})
	s.must(err)
	ended := s.unseat(replace...)

	s.joined(ended, op.Replaced, "cp4")
	s.wantRemoved("cp3")
}

var adviceOnUnfitHosts = []adviceCase{
	{codes.HostUnfit, func(o operator) ending {
		address := o.addBlank("cp2").Address().String()
		o.sh("cp2", "hostname cp1")
		return o.meets(codes.HostUnfit, "join", address, "--dry-run").
			says("a host name of its own", func() { o.sh("cp2", "hostname cp2") }).again()
	}},
}

var adviceOnUsedHosts = []adviceCase{
	{codes.NotBlank, func(o operator) ending {
		o.addBlank("cp2")
		o.sh("cp2", "mkdir -p /var/lib/k0s/pki && echo key >/var/lib/k0s/pki/ca.key")
		return o.meets(codes.NotBlank, "join", "cp2", "--dry-run").
			says("reset it with its distribution's own command", func() { o.sh("cp2", "k0s reset") }).again()
	}},
}
