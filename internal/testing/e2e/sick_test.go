//go:build lab

package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// sickness is one thing that can be wrong with a target.
type sickness struct {
	name   string
	strike func(*lab.Host) (lab.Repair, error)
	// foreseen is what a plan says of it.
	foreseen string
}

var (
	fullDisk     = sickness{"full disk", (*lab.Host).FillDisk, "is full"}
	noInodes     = sickness{"no inodes", (*lab.Host).UseUpInodes, "has no free inode"}
	brokenConfig = sickness{"broken configuration", (*lab.Host).BreakConfiguration, ".yaml cannot be parsed"}
	readOnlyDisk = sickness{
		"read-only disk", func(h *lab.Host) (lab.Repair, error) { return h.MakeReadOnly(lab.Disk...) }, "is read-only",
	}
	failingSystemctl = sickness{
		"failing systemctl", func(h *lab.Host) (lab.Repair, error) { return h.FailSystemctl() }, "Failed to connect to bus",
	}
	hangingSystemctl = sickness{
		"hanging systemctl", func(h *lab.Host) (lab.Repair, error) { return h.HangSystemctl() }, "no answer within",
	}
)

// newSickScene starts three controllers whose disks can be filled.
func newSickScene(t *testing.T, flavour *lab.Flavour) scene {
	t.Helper()
	hosts := lab.Hosts(3)
	hosts[2].OwnDisk = true
	return newScene(t, lab.Spec{Flavour: flavour, Hosts: hosts})
}

// sicken returns the repair.
func (s scene) sicken(host string, with sickness) (repair func()) {
	s.t.Helper()
	undo := s.strike(host, with)
	return func() { s.must(undo()) }
}

func (s scene) strike(host string, with sickness) lab.Repair {
	s.t.Helper()
	// A stop without the service manager waits out the pause before a restart. A wiped host has no unit.
	s.sh(host, "sed -i 's/^RestartSec=.*/RestartSec=1/' /etc/systemd/system/"+s.Host(host).Service()+".service; true")
	repair, err := with.strike(s.Host(host))
	s.must(err)
	return repair
}

// onCP3 runs a subtest in which cp3 is a member, and the last one's leavings are gone.
func (s scene) onCP3(name string, test func(scene)) {
	s.t.Helper()
	s.run(name, func(s scene) {
		if !slices.Contains(s.members(), s.id("cp3")) {
			_, err := s.Join(s.Host("cp3").Spec())
			s.must(err)
		}
		test(s)
	})
}

// wantNothingRunning asks the kernel, and not the service manager.
func (s scene) wantNothingRunning(host string) {
	s.t.Helper()
	if left := s.sh(host, "grep -hxE 'k0s|k3s|rke2|etcd|kube.*' /proc/[0-9]*/comm; true"); left != "" {
		s.t.Fatalf("%s still runs %s", host, strings.Fields(left))
	}
}

// removeSick checks that a plan foresees a sickness, and that the host is removed in spite of it.
func (s scene) removeSick(with sickness, flags ...string) {
	s.t.Helper()
	repair := s.sicken("cp3", with)
	ended := s.remove(append([]string{"cp3"}, flags...)...).is(op.Removed, s.id("cp3")).atOnce()
	s.wantText(strings.Join(ended.Plan.Warnings, "\n"), with.foreseen, "stopped after its member has left")
	s.wantNothingRunning("cp3")
	repair()
	s.wantRemoved("cp3")
	if len(flags) > 0 {
		s.sh("cp3", "test ! -e "+s.Host("cp3").EtcdDir()+"/member")
	}
}

func TestAHostWithASickDiskIsRemoved(t *testing.T) {
	s := newSickScene(t, lab.K0s)
	s.onCP3("full, and it leads", func(s scene) {
		s.must(s.MoveLeader(s.Host("cp3")))
		s.removeSick(fullDisk)
	})
	s.onCP3("no inodes, with a wipe", func(s scene) { s.removeSick(noInodes, "--reset") })
	s.onCP3("read-only", func(s scene) {
		repair := s.sicken("cp3", readOnlyDisk)
		ended := s.remove("cp3").is(op.Removed, s.id("cp3")).atOnce()
		s.wantText(strings.Join(ended.Plan.Warnings, "\n"), "is read-only", "can probably not be disabled")
		s.wantText(ended.FollowUps[0], "could not disable k0scontroller", "Read-only file system", "If it boots again")
		s.wantService("cp3", "inactive enabled")
		s.wantNoObjects("cp3")

		// A wipe that was asked for and not done is no success.
		left := s.remove("cp3", "--reset").atOnce().refused(codes.WorkLeft, "could not delete", "If it boots again")
		s.wantFreeClaim()
		repair()
		s.follow(left).is(op.AlreadyRemoved, s.id("cp3"))
		s.sh("cp3", "test ! -e /var/lib/k0s && test -z \"$(find /run/systemd/system /run/unseat -type f)\"")
	})
}

func TestAHostThatFallsSickAfterThePlanIsRemoved(t *testing.T) {
	s := newSickScene(t, lab.K0s)
	stopFails := sickness{"only the stop fails", func(h *lab.Host) (lab.Repair, error) { return h.FailSystemctl("stop") },
		""}
	for _, with := range []sickness{fullDisk, stopFails} {
		s.runInRig(with.name, func(r *rig) {
			r.rejoinAll()
			run := r.begin(op.Request{Host: "cp3"})
			run.reach(op.StopHost, beforeEffect)
			repair := r.sicken("cp3", with)
			run.reach(op.StopHost, beforeReply)
			run.cancel()
			if ended := endOf(run.finish()); ended != string(codes.Cancelled) {
				r.t.Fatalf("with the host still sick, the undo ended as %s: %v", ended, run.err)
			}
			r.wantFreeClaim()
			repair()
			r.wantIntact("cp3")

			run = r.begin(op.Request{Host: "cp3"})
			run.reach(op.StopHost, beforeEffect)
			repair = r.sicken("cp3", with)
			result := run.finish()
			if endOf(result) != string(op.Removed) {
				r.t.Fatalf("the run ended as %s: %v", endOf(result), run.err)
			}
			r.wantText(strings.Join(result.Notes, "\n"), "could not", "its stop waits")
			r.wantNothingRunning("cp3")
			repair()
			r.wantRemoved("cp3")
		})
	}
}

func TestADamagedFenceIsNotTakenForANewerOne(t *testing.T) {
	s := newScene(t, lab.Spec{})
	const damage = `mkdir -p /var/lib/unseat && head -c 45 /dev/zero >/var/lib/unseat/fence`
	s.sh("cp3", damage)
	hold := s.hold("cp3", "systemctl stop")
	run := s.start("remove", "cp3", "--yes")
	run.until("the stop", hold.Reached).kill()
	s.must(hold.Release())
	s.sh("cp3", "systemctl stop k0scontroller && "+damage)
	s.unseat("restore", "cp3").succeeded()
	s.wantIntact("cp3")
}

func TestAHostWithNoServiceManagerIsRemoved(t *testing.T) {
	s := newSickScene(t, lab.K0s)
	s.removeSick(failingSystemctl, "--reset")
	if full {
		s.onCP3("it hangs", func(s scene) { s.removeSick(hangingSystemctl) })
	}
}

func TestAHostWithABrokenConfigurationIsRemoved(t *testing.T) {
	s := newSickScene(t, lab.K0s)
	repair := s.sicken("cp3", brokenConfig)
	s.remove("cp3", "--gone").refused(codes.HostAlive)
	repair()
	s.removeSick(brokenConfig, "--reset")
}

func TestSickHostsOfOtherDistributions(t *testing.T) {
	t.Parallel()
	flavours, sicknesses := []*lab.Flavour{lab.RKE2}, []sickness{brokenConfig}
	if full {
		flavours = append(flavours, lab.K3s, lab.Kubeadm)
		sicknesses = append(sicknesses, failingSystemctl, fullDisk)
	}
	for _, flavour := range flavours {
		t.Run(flavour.Name, func(t *testing.T) {
			s := newSickScene(t, flavour)
			for _, with := range sicknesses {
				s.onCP3(with.name, func(s scene) { s.removeSick(with) })
			}
		})
	}
}

func TestASickWorkerIsRemoved(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: append(lab.Hosts(1), lab.HostSpec{Name: "w1", Role: lab.Worker, OwnDisk: true})})
	repair := s.sicken("w1", failingSystemctl)
	_, err := s.Host("w1").FillDisk()
	s.must(err)
	s.remove("w1").is(op.Removed, 0).says("it is stopped last")
	s.wantNothingRunning("w1")
	repair()
	s.wantService("w1", "inactive disabled")
	s.wantNoObjects("w1")
}

func TestALeaderThatCannotBeAskedIsRemoved(t *testing.T) {
	const year = 365 * 24 * time.Hour
	s, shifts := newSickScene(t, lab.K0s), map[string]time.Duration{"expired certificates": -2 * year}
	if full {
		shifts["a clock that is a year ahead"] = year
	}
	for name, shift := range shifts {
		s.onCP3(name, func(s scene) {
			s.must(s.MoveLeader(s.Host("cp3")))
			s.must(s.Host("cp3").ShiftCertificates(shift))
			renewed := `{"spec":{"renewTime":"` + time.Now().Add(shift).UTC().Format(metav1.RFC3339Micro) + `"}}`
			_, err := s.Kube().CoordinationV1().Leases("kube-node-lease").
				Patch(s.t.Context(), "cp3", types.MergePatchType, []byte(renewed), metav1.PatchOptions{})
			s.must(err)

			s.remove("cp3").is(op.Removed, s.id("cp3")).says("the member runs and cannot be asked")
			s.wantRemoved("cp3")
		})
	}
}

func TestAWipeWhoseUnmountFailsEndsAtOnceAndCanBeFinished(t *testing.T) {
	const secret = "/var/lib/k0s/kubelet/pods/a/volumes/kubernetes.io~secret/token"
	s := newScene(t, lab.Spec{})
	// k0s gives up at a mount that it cannot unmount, and so does umount.
	s.sh("cp3", `set -e; mkdir -p `+secret+`; mount -t tmpfs none `+secret+`
		rm /usr/local/bin/k0s
		printf '#!/bin/sh\necho "umount: target is busy" >&2; exit 32\n' | tee /usr/local/bin/k0s >/usr/local/bin/umount
		chmod +x /usr/local/bin/k0s /usr/local/bin/umount`)

	left := s.remove("cp3", "--reset").atOnce().refused(codes.WorkLeft, "could not delete /var/lib/k0s/pki", "is busy")
	s.wantRemoved("cp3")

	s.sh("cp3", "rm /usr/local/bin/umount")
	s.follow(left).is(op.AlreadyRemoved, s.id("cp3"))
	s.sh("cp3", `test -z "$(ls -A /var/lib/k0s)" && test ! -e /etc/systemd/system/k0scontroller.service`)
}

func TestAUnitNeedNotShowItsFlags(t *testing.T) {
	const unit = "/etc/systemd/system/k0scontroller.service"
	hosts := lab.Hosts(3)
	hosts[2].DataDir = "/srv/k0s"
	s := newScene(t, lab.Spec{Hosts: hosts})
	s.sh("cp3", "systemctl stop k0scontroller && cp "+unit+" /opt/unit")
	entry := s.Host("cp3").Entry()
	entry.DataDir = "/srv/k0s"
	told, err := s.WriteInventory(s.Host("cp1").Entry(), s.Host("cp2").Entry(), entry)
	s.must(err)
	for _, c := range []struct{ name, edit, inventory string }{
		{"environment file", `echo 'FLAGS="--enable-worker --data-dir /srv/k0s"' >/etc/flags
			sed 's,^ExecStart=.*,EnvironmentFile=/etc/flags\nExecStart=/usr/local/bin/k0s controller $FLAGS,' \
			/opt/unit >` + unit,
			s.Inventory()},
		{"sh -c", `sed 's,^ExecStart=\(.*\),ExecStart=/bin/sh -c "exec \1",' /opt/unit >` + unit, s.Inventory()},
		{"masked", "ln -sf /dev/null " + unit, told},
	} {
		s.t.(*testing.T).Run(c.name, func(t *testing.T) {
			s := scene{s.Lab, t}
			s.sh("cp3", c.edit)
			if host := s.unseat("plan", "cp3", "-c", c.inventory).succeeded().Plan.Host; host == nil ||
				host.DataDir != "/srv/k0s" || host.Logged.MemberID != s.id("cp3") {
				t.Errorf("the plan's host is %+v", host)
			}
		})
	}
	s.remove("cp3", "--reset", "-c", told).is(op.Removed, s.id("cp3"))
	s.sh("cp3", "test ! -e /srv/k0s/pki")
}

func TestASurvivorHasAsLongAsItsElectionTimeoutAllows(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	s.sh("cp2", `sed -i 's,^    etcd:,&\n      extraArgs: {election-timeout: "10000"},' /etc/k0s/k0s.yaml &&
		systemctl restart k0scontroller`)
	s.must(s.Host("cp2").AwaitReady())
	s.must(s.Host("cp2").PauseEtcd())
	plan := s.start("plan", "cp3")
	time.Sleep(12 * time.Second) // three times what a member with etcd's default has
	s.must(s.Host("cp2").ResumeEtcd())
	plan.wait().is(op.Planned, s.id("cp3"))
}

func TestAnUndoGoesByTheBootIfTheHostHasANewMachineID(t *testing.T) {
	newScene(t, lab.Spec{}).runInRig("before the stop", func(r *rig) {
		run := r.begin(op.Request{Host: "cp3"})
		run.reach(op.StopHost, beforeEffect)
		r.sh("cp3", "rm /etc/machine-id && echo 0123 >/etc/machine-id")
		if ended := endOf(run.finish()); ended != string(codes.HostChanged) {
			r.t.Fatalf("the run ended as %s: %v", ended, run.err)
		}
		r.wantIntact("cp3")
		r.wantFreeClaim()
	})
}
