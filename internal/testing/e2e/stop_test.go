//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// daemon starts a process of this name that waits for a signal, with variables in its environment.
func (s scene) daemon(host, name, variables string) {
	s.t.Helper()
	s.sh(host, fmt.Sprintf("cp /bin/sleep /opt/%[1]s && (%[2]s setsid /opt/%[1]s 3600 >/dev/null 2>&1 &)",
		name, variables))
	s.must(lab.Await(name+" to run", func(context.Context) error {
		_, err := s.Host(host).Run("grep -qx " + name + " /proc/[0-9]*/comm")
		return err
	}))
}

func (s scene) wantRunning(host, name string, want bool) {
	s.t.Helper()
	if runs := s.sh(host, "cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | grep -cx '[/]opt/"+
		name+"'; true") != "0"; runs != want {
		s.t.Fatalf("%s runs on %s: %t, want %t", name, host, runs, want)
	}
}

// undoneRemoval changes the membership while a removal stops cp3, so that the removal is undone.
func (s scene) undoneRemoval() {
	s.t.Helper()
	learner, err := s.AddUnstartedMember(s.Address(99), true)
	s.must(err)
	hold := s.hold("cp3", "systemctl stop")
	run := s.start("remove", "cp3", "--yes")
	s.must(hold.Await())
	s.must(s.RemoveMember(learner))
	s.must(hold.Release())
	run.wait().refused(codes.MembershipChanged)
}

func TestWhatK0sLeftRunningIsEnded(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.daemon("cp3", "keepalived", "_K0S_MANAGED=yes")
	s.daemon("cp3", "bystander", "")

	s.remove("cp3").is(op.Removed, s.id("cp3"))
	s.wantRunning("cp3", "keepalived", false)
	s.wantRunning("cp3", "bystander", true)

	// A host that was stopped without that is not finished.
	s.daemon("cp3", "keepalived", "_K0S_MANAGED=yes")
	s.remove("cp3").is(op.AlreadyRemoved, s.id("cp3"))
	s.wantRunning("cp3", "keepalived", false)
}

func TestAFloatingAddressMovesBeforeItsAPIServerStops(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.Kubeadm})
	address := s.Address(50).String()
	s.daemon("cp1", "kube-vip", "address="+address)
	s.daemon("cp3", "kube-vip", "address="+address)
	s.sh("cp3", "ip addr add "+address+"/32 dev eth0")
	devices := func() string { return s.sh("cp3", "echo $(ip -o addr show | grep -F "+address+"/ | cut -d' ' -f2)") }

	run := s.start("remove", "cp3", "--yes")
	s.must(lab.Await("cp3 to give the address up, and still answer there", func(context.Context) error {
		if on := devices(); on != "lo" {
			return errors.New("it is on " + on)
		}
		return nil
	}))
	s.wantRunning("cp3", "kube-vip", false)
	s.wantService("cp3", "active enabled")
	s.sh("cp1", "ip addr add "+address+"/32 dev eth0")

	run.wait().is(op.Removed, s.id("cp3")).says("moved the floating address " + address + " to cp1")
	if on := devices(); on != "" {
		t.Errorf("cp3 still has the address, on %s", on)
	}
}

func TestRanchersAgentIsStoppedAndPutBack(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.RKE2})
	s.sh("cp3", `printf '[Service]\nExecStart=/bin/sleep 3600\n' >/etc/systemd/system/rancher-system-agent.service &&
		systemctl enable --now rancher-system-agent`)
	wantAgent := func(want string) {
		t.Helper()
		got := s.sh("cp3", `echo $(systemctl is-active rancher-system-agent) $(systemctl is-enabled rancher-system-agent) \
			$(ls /etc/systemd/system/rke2-server.service.d 2>/dev/null)`)
		if got != want {
			t.Fatalf("the agent and the service's drop-ins are %q, want %q", got, want)
		}
	}

	s.undoneRemoval()
	wantAgent("active enabled")
	s.wantIntact("cp3")

	s.remove("cp3").is(op.Removed, s.id("cp3"))
	wantAgent("inactive disabled zz-unseat.conf")
	s.remove("cp3", "--reset").is(op.AlreadyRemoved, s.id("cp3"))
	wantAgent("inactive disabled")
}

func TestTheFenceOutlivesARebootWhereVarIsInMemory(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.sh("cp3", "mkdir /var/lib/unseat && mount -t tmpfs none /var/lib/unseat")
	hold := s.hold("cp3", "systemctl stop")
	run := s.start("remove", "cp3", "--yes")
	s.must(hold.Await())
	run.kill()
	s.must(s.Host("cp3").PowerOff())
	s.must(hold.Release())
	s.must(s.Host("cp3").PowerOn())
	s.wantService("cp3", "inactive disabled")

	s.unseat("restore", "cp3").succeeded()
	s.wantIntact("cp3")
}
