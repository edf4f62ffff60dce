//go:build lab

package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) etcd(host string) *clientv3.Client {
	s.t.Helper()
	client, err := s.Host(host).Etcd()
	s.must(err)
	return client
}

// awaitServing waits until hosts that were disturbed are healthy again.
func (s scene) awaitServing(hosts ...string) {
	s.t.Helper()
	for _, host := range hosts {
		s.must(s.Host(host).AwaitReady())
	}
}

func TestQ1Q4FromTwoMembersToOneAndNoFurther(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(2)})
	refusal := s.remove("cp2").refused(codes.SingleVoterLeft, "--allow-single")
	s.wantUntouched("cp2")

	stop := s.hold("cp2", "systemctl stop")
	removal := s.start(append(strings.Fields(refusal.Next[strings.Index(refusal.Next, "remove cp2"):]), "--yes")...)
	s.must(stop.Await())
	s.wantMembers("cp1") // it left while it still ran
	s.must(stop.Release())
	removal.wait().is(op.Removed, s.id("cp2"))
	s.wantRemoved("cp2")

	s.remove("cp1", "--allow-single").refused(codes.LastVoter, "cp1")
	s.wantUntouched("cp1")
}

func TestRefusalsThatProtectQuorum(t *testing.T) {
	s := newScene(t, lab.Spec{})
	cp2 := s.Host("cp2")

	s.run("Q3 a survivor hangs", func(s scene) {
		s.must(cp2.PauseEtcd())
		s.remove("cp3", "--allow-degraded").refused(codes.WouldLoseQuorum, "cp2")
		s.must(cp2.ResumeEtcd())
		s.awaitServing("cp2")
	})
	s.run("Q3 a survivor's link was just cut", func(s scene) {
		s.must(cp2.CutLink())
		s.remove("cp3").refused(codes.WouldLoseQuorum, "cp2")
		s.must(cp2.RestoreLink())
		s.awaitServing("cp2")
	})
	s.run("Q11 an alarm is raised", func(s scene) {
		alarm := &etcdserverpb.AlarmRequest{
			Action: etcdserverpb.AlarmRequest_ACTIVATE, MemberID: cp2.MemberID(), Alarm: etcdserverpb.AlarmType_NOSPACE,
		}
		_, err := etcdserverpb.NewMaintenanceClient(s.etcd("cp1").ActiveConnection()).Alarm(t.Context(), alarm)
		s.must(err)
		s.remove("cp3").refused(codes.AlarmActive, "cp2", "NOSPACE")
		disarmed, err := s.etcd("cp1").AlarmDisarm(t.Context(), &clientv3.AlarmMember{})
		if s.must(err); len(disarmed.Alarms) != 1 {
			s.t.Errorf("the alarm did not stay raised: %v", disarmed.Alarms)
		}
	})
	s.run("Q12 k0s is removing another member", func(s scene) {
		leave := func(set bool) {
			patch := fmt.Appendf(nil, `{"spec":{"leave":%t}}`, set)
			_, err := s.Dynamic().Resource(lab.EtcdMembers).Patch(t.Context(), "cp2", types.MergePatchType,
				patch, metav1.PatchOptions{})
			s.must(err)
		}
		leave(true)
		s.remove("cp3").refused(codes.Busy, "EtcdMember cp2", "spec.leave")
		leave(false)
	})
	s.run("Q14 the API's only address is the target's", func(s scene) {
		s.remove("cp3", "-c", s.inventoryWithAPIAt(s.Host("cp3").Address().String())).
			refused(codes.EndpointIsTarget, s.Host("cp3").Address().String())
		s.unseat("plan", "cp3", "-c", s.inventoryWithAPIAt(s.Address(200).String())).
			is(op.Planned, s.id("cp3")).says("balancer")
	})
	s.wantUntouched("cp1", "cp2", "cp3")
	if held := s.claim(); held.Epoch != 0 {
		t.Errorf("a run that its plan refused took the claim: %+v", held)
	}

	s.run("Q4 quorum is lost already", func(s scene) {
		s.sh("cp2", "systemctl stop k0scontroller")
		s.sh("cp3", "systemctl stop k0scontroller")
		s.remove("cp3").refused(codes.NoQuorum, "start etcd on cp2")
		s.unseat("members").says(s.id("cp1").String(), s.id("cp2").String(), s.id("cp3").String())
		s.sh("cp3", "systemctl start k0scontroller")
		s.awaitServing("cp1", "cp3")
	})
	s.run("Q2 a survivor is down, and goes first", func(s scene) {
		refusal := s.remove("cp3").refused(codes.WouldLoseQuorum, "--member-id "+s.id("cp2").String())
		s.wantIntact("cp3")
		s.follow(refusal).is(op.Removed, s.id("cp2"))
		s.wantRemoved("cp2")
	})
}

func TestQ14EveryWorkerIsAskedWhereKubeletsUseSingleControllers(t *testing.T) {
	hosts := lab.Hosts(3)
	for _, name := range []string{"w1", "w2", "w3", "w4", "w5"} {
		hosts = append(hosts, lab.HostSpec{Name: name, Role: lab.Worker})
	}
	s := newScene(t, lab.Spec{Hosts: hosts})
	s.unseat("plan", "cp3").is(op.Planned, s.id("cp3"))

	s.sh("w5", fmt.Sprintf("sed -i 's|server: .*|server: https://%s:6443|' /var/lib/k0s/kubelet.conf",
		s.Host("cp3").Address()))
	s.remove("cp3").refused(codes.EndpointIsTarget, "the kubelet on w5")
	s.unseat("plan", "w5", "cp3").is(op.Planned, 0)
	s.remove("--member-id", s.id("cp3").String()).refused(codes.EndpointIsTarget, "the kubelet on w5")
	s.unseat("plan", "cp3", "-c", s.inventoryOf("cp1", "cp2", "cp3", "w1", "w2", "w3")).
		is(op.Planned, s.id("cp3")).says("the kubelets of w4, w5 could not be asked")

	// As with kubeadm's controlPlaneEndpoint in a line of /etc/hosts.
	named := s.inventoryWithAPIAt("cluster-endpoint")
	for _, host := range s.Hosts() {
		s.sh(host.Name(), fmt.Sprintf("echo %s cluster-endpoint >>/etc/hosts", s.Host("cp2").Address()))
	}
	s.remove("cp2", "-c", named).refused(codes.EndpointIsTarget,
		"cluster-endpoint resolves to "+s.Host("cp2").Address().String()+" alone")
	s.sh("w5", "systemctl disable --now k0sworker")
	s.unseat("plan", "cp3", "-c", named).is(op.Planned, s.id("cp3"))
	s.wantUntouched("cp3")
}

func (s scene) inventoryWithAPIAt(address string) string {
	s.t.Helper()
	text := "apiVersion: mke.mirantis.com/v1alpha1\nkind: MkeConfig\nspec:\n  apiServer: {externalAddress: " +
		address + "}\n  hosts:\n"
	for _, host := range s.Hosts() {
		text += fmt.Sprintf("  - {role: controller+worker, ssh: {address: %s, user: root, keyPath: %s}}\n",
			host.Address(), s.KeyPath())
	}
	path := s.Home() + "/mke4.yaml"
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFourMembersWithOneDeadLeaveFirstAndOnlyByConsent(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	s.sh("cp2", "systemctl stop k0scontroller")
	removed := s.follow(s.remove("cp4").refused(codes.OtherVoterDown, "cp2", "--allow-degraded")).
		is(op.Removed, s.id("cp4"))
	if removed.Plan.Order != op.LeaveFirst {
		t.Errorf("the order was %s", removed.Plan.Order)
	}
	s.wantRemoved("cp4")
}

// Only a leave that comes before the stop meets etcd's window: it waives it for a member that is down.
func TestQ5EtcdsRefusalAfterARestartIsWaitedOut(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	s.sh("cp3", "systemctl stop k0scontroller")
	removal := s.start("remove", "cp4", "--yes", "--allow-degraded", "--no-backup", "--require-approval")
	removal.awaitText("unseat approve")
	s.sh("cp2", "systemctl restart k0scontroller")
	s.awaitServing("cp2")
	s.unseat("approve", "--yes").succeeded()

	removal.wait().is(op.Removed, s.id("cp4"))
	s.wantRemoved("cp4")
}

func TestQ7OfTwoRunsFromTwoMachinesOneIsBusy(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(5)})
	// Both have a plan before either has the claim.
	runs, stops := map[string]*process{}, map[string]*lab.Hold{}
	for _, host := range []string{"cp2", "cp3"} {
		stops[host] = s.hold(host, "systemctl stop")
		runs[host] = s.start("remove", host, "--yes", "--require-approval", "--state-dir", s.Home()+"/"+host)
		runs[host].awaitText("unseat approve")
	}
	for host := range runs {
		s.start("approve", "--yes", "--state-dir", s.Home()+"/"+host)
	}
	winner, loser := "cp2", "cp3"
	select {
	case <-runs[loser].done:
	case <-runs[winner].done:
		winner, loser = loser, winner
	}
	runs[loser].wait().refused(codes.Busy, winner, s.claim().Hold.Holder.Run)

	s.must(stops[winner].Release())
	runs[winner].wait().is(op.Removed, s.id(winner))
	s.wantRemoved(winner)
	s.wantUntouched(loser)
}

func TestQ8ARemovalWhoseReplyIsLostIsConfirmed(t *testing.T) {
	s := newScene(t, lab.Spec{})
	stop := s.hold("cp3", "systemctl stop")
	removal := s.start("remove", "cp3", "--yes", "--no-backup")
	s.must(stop.Await())
	// From here on, a reply is under way for long enough to be cut off.
	survivors := []*lab.Host{s.Host("cp1"), s.Host("cp2")}
	cut := func() {
		for _, host := range survivors {
			s.must(host.CutSSH())
		}
		for _, host := range survivors {
			s.must(host.RestoreSSH())
		}
	}
	s.must(s.DelaySSH(200 * time.Millisecond))
	cut()
	s.must(stop.Release())

	for client := s.etcd("cp1"); ; time.Sleep(2 * time.Millisecond) {
		list, err := client.MemberList(t.Context(), clientv3.WithSerializable())
		if s.must(err); len(list.Members) == 2 {
			break
		}
		select {
		case <-removal.done:
			t.Fatalf("the run ended before the leave\n%s", removal.wait().transcript)
		default:
		}
	}
	removal.kill()
	if hold := s.claim().Hold; hold == nil || hold.Phase() != claims.Leaving {
		t.Fatalf("the claim does not show the request: %v", hold)
	}
	s.must(s.DelaySSH(0))

	s.remove("cp3", "--no-backup").is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestQ9AChangedMembershipIsUndoneAtEveryStep(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(5)})
	change := func(what string, call func(context.Context) error) { s.must(lab.Await(what, call)) }
	var learner *lab.Host

	s.run("added during the approval", func(s scene) {
		removal := s.start("remove", "cp3", "--yes", "--require-approval")
		removal.awaitText("unseat approve")
		var err error
		learner, err = s.JoinAsLearner(lab.HostSpec{Name: "cp6"})
		s.must(err)
		s.unseat("approve", "--yes")
		removal.wait().refused(codes.MembershipChanged, s.id("cp6").String(), "added")
	})
	s.run("promoted during the drain", func(s scene) {
		letGo := s.stickyPod("cp3")
		removal := s.start("remove", "cp3", "--yes")
		removal.awaitText("holds pod")
		s.must(s.Promote(learner))
		letGo()
		removal.wait().refused(codes.MembershipChanged, s.id("cp6").String(), "promoted")
		s.wantUntouched("cp3")
	})
	duringStop := func(s scene, meddle func(), flags ...string) ending {
		stop := s.hold("cp3", "systemctl stop")
		removal := s.start(append([]string{"remove", "cp3", "--yes"}, flags...)...)
		s.must(stop.Await())
		meddle()
		s.must(stop.Release())
		return removal.wait()
	}
	readdress := func(port int) func() {
		return func() {
			peers := []string{
				fmt.Sprintf("https://%s:2380", s.Host("cp2").Address()),
				fmt.Sprintf("https://%s:%d", s.Host("cp2").Address(), port),
			}
			change("the update", func(ctx context.Context) error {
				_, err := s.etcd("cp1").MemberUpdate(ctx, s.Host("cp2").MemberID(), peers)
				return err
			})
		}
	}
	s.run("re-addressed during the stop", func(s scene) {
		duringStop(s, readdress(2390)).refused(codes.MembershipChanged, s.id("cp2").String(), "2390")
	})
	s.run("another removed during the stop", func(s scene) {
		duringStop(s, func() { s.must(s.RemoveMember(learner.MemberID())) }).refused(codes.MembershipChanged,
			s.id("cp6").String(), "removed")
	})
	s.wantIntact("cp3")
	s.wantFreeClaim()

	s.run("with replan it starts over for the same member", func(s scene) {
		duringStop(s, readdress(2391), "--replan").is(op.Removed, s.id("cp3")).says("planned again")
		s.wantRemoved("cp3")
	})
	s.run("the target itself removed during the stop", func(s scene) {
		stop := s.hold("cp4", "systemctl stop")
		removal := s.start("remove", "cp4", "--yes")
		s.must(stop.Await())
		s.must(s.RemoveMember(s.Host("cp4").MemberID()))
		s.must(stop.Release())
		s.follow(removal.wait().refused(codes.MembershipChanged, s.id("cp4").String())).is(op.AlreadyRemoved, s.id("cp4"))
		s.wantRemoved("cp4")
	})
	s.wantMembers("cp1", "cp2", "cp5")
}

func TestQ10Q15AStoppedTargetIsStartedAgainWhenQuorumIsLost(t *testing.T) {
	s := newScene(t, lab.Spec{})
	stopHeld := func(s scene, args ...string) (*process, *lab.Hold) {
		stop := s.hold("cp3", "systemctl stop")
		removal := s.start(append([]string{"remove", "cp3", "--yes"}, args...)...)
		s.must(stop.Await())
		return removal, stop
	}

	s.run("Q10 by the run itself", func(s scene) {
		removal, stop := stopHeld(s)
		s.sh("cp2", "systemctl stop k0scontroller")
		s.must(stop.Release())
		removal.wait().says("started k0scontroller").refused(codes.NoQuorum)
		s.wantIntact("cp1", "cp3")
		s.wantFreeClaim()
		s.sh("cp2", "systemctl start k0scontroller")
		s.awaitServing("cp2")
	})
	s.run("Q15 by the next run, with the first one's store lost", func(s scene) {
		removal, stop := stopHeld(s, "--state-dir", s.Home()+"/lost")
		removal.kill()
		s.must(stop.Release())
		s.sh("cp3", "flock /run/unseat.lock true")
		s.wantService("cp3", "inactive disabled")
		s.sh("cp2", "systemctl stop k0scontroller")

		s.unseat("plan", "cp3").refused(codes.NoQuorum, "An earlier run stopped host cp3")
		s.wantService("cp3", "inactive disabled")
		s.remove("cp3").says("started k0scontroller").refused(codes.WouldLoseQuorum, "cp2")
		s.wantService("cp3", "active enabled")

		// The abandoned claim bars the dead member's removal until it is dealt with.
		s.follow(s.remove("cp2").refused(codes.Busy, "unseat restore cp3")).succeeded()
		s.wantIntact("cp3")
		s.remove("cp2").is(op.Removed, s.id("cp2"))
	})
}

func TestQ13TheRunGoesOnWithoutTheTargetsAPIServerOrTheHelpers(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: append(lab.WithAPIServers(lab.Hosts(3)), lab.Hosts(5)[3:]...)})
	letGo := s.stickyPod("cp3")
	removal := s.start("remove", "cp3", "--yes", "--allow-degraded", "--kubeconfig", s.Kubeconfig(), "--context", "cp3")
	removal.awaitText("holds pod")
	s.must(s.Host("cp1").PowerOff()) // the leader, which also has the backup
	s.awaitServing("cp2")
	letGo()

	removal.wait().is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
	if !slices.Contains(s.members(), s.id("cp1")) {
		t.Error("the dead helper was removed too")
	}
}

func TestAnAbandonedRunIsTakenOverRestoredOrUnlocked(t *testing.T) {
	s := newScene(t, lab.Spec{})
	abandon := func(s scene) {
		stop := s.hold("cp3", "systemctl stop")
		state := s.Home() + "/lost"
		removal := s.start("remove", "cp3", "--yes", "--state-dir", state)
		s.must(stop.Await())
		s.unseat("unlock", "--state-dir", state).refused(codes.Busy, "still runs")
		removal.kill()
		s.must(stop.Release())
		s.must(os.RemoveAll(state))
	}

	s.run("restore", func(s scene) {
		abandon(s)
		s.unseat("doctor").says("unseat restore cp3")
		s.unseat("restore", "cp3").succeeded().says("started k0scontroller", "uncordoned node cp3")
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	s.run("unlock", func(s scene) {
		abandon(s)
		s.follow(s.unseat("unlock").refused(codes.Busy, "may still run", "--force")).succeeded()
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	s.run("a new run", func(s scene) {
		abandon(s)
		s.remove("cp3").is(op.Removed, s.id("cp3")).says("took the claim over")
		s.wantRemoved("cp3")
		s.unseat("restore", "cp3").refused(codes.NoMatch, "cannot be undone")
		s.wantService("cp3", "inactive disabled")
	})
}
