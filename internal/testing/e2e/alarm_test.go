//go:build lab

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) raiseAlarm(kind etcdserverpb.AlarmType, host string) {
	s.t.Helper()
	_, err := etcdserverpb.NewMaintenanceClient(s.etcd("cp1").ActiveConnection()).Alarm(s.t.Context(),
		&etcdserverpb.AlarmRequest{
			Action: etcdserverpb.AlarmRequest_ACTIVATE, MemberID: s.Host(host).MemberID(), Alarm: kind,
		})
	s.must(err)
}

func (s scene) alarms() int {
	s.t.Helper()
	list, err := s.etcd("cp1").AlarmList(s.t.Context())
	s.must(err)
	return len(list.Alarms)
}

func (s scene) wantWritable() {
	s.t.Helper()
	if _, err := s.etcd("cp1").Put(s.t.Context(), "/written", "yes"); err != nil || s.alarms() > 0 {
		s.t.Fatalf("etcd has %d alarms, and a write gives %v", s.alarms(), err)
	}
}

// callEtcd runs on a host each call of etcd that a refusal prints.
func (s scene) callEtcd(host, next string) {
	s.t.Helper()
	for line := range strings.Lines(next) {
		if !strings.HasPrefix(line, "curl ") {
			continue
		}
		var reply struct{ Code int }
		if output := s.sh(host, line); json.Unmarshal([]byte(output), &reply) != nil || reply.Code != 0 {
			s.t.Fatalf("%s gives %s", line, output)
		}
	}
}

func TestACorruptMemberIsStoppedBeforeItsAlarmIsDisarmed(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.MoveLeader(s.Host("cp3")))
	s.raiseAlarm(etcdserverpb.AlarmType_CORRUPT, "cp3")
	cure := s.remove("cp2").refused(codes.AlarmActive, "cp3", "CORRUPT")
	s.wantText(cure.Next, "unseat remove cp3")

	stop := s.hold("cp3", "systemctl stop")
	killed := s.start("remove", "cp3", "--yes")
	s.must(stop.Await())
	if killed.kill(); s.alarms() != 1 {
		t.Fatal("the alarm was disarmed while the corrupt member ran")
	}
	s.must(stop.Release())
	s.remove("cp3").is(op.Removed, s.id("cp3")).says("disarmed the CORRUPT alarm")
	s.wantRemoved("cp3")
	s.wantWritable()
}

func TestCorruptMembersOfEveryKind(t *testing.T) {
	slow(t)
	t.Run("an undo does not start it again", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		s.placePod("db", "cp3", func(*corev1.Pod) {})
		dropBudget := s.protect("db")
		s.raiseAlarm(etcdserverpb.AlarmType_CORRUPT, "cp3")
		s.remove("cp3", "--drain-timeout", "1s").says("it stays stopped").refused(codes.DrainBlocked)
		s.wantService("cp3", "inactive disabled")
		s.wantWritable()
		s.wantFreeClaim()
		dropBudget()
		s.remove("cp3").is(op.Removed, s.id("cp3"))
	})
	t.Run("its host is dead", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		s.raiseAlarm(etcdserverpb.AlarmType_CORRUPT, "cp3")
		s.must(s.Host("cp3").PowerOff())
		s.remove("cp3").refused(codes.HostUnreachable, "--gone", "CORRUPT")
		s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
		s.wantWritable()
	})
	t.Run("the alarm comes during its removal", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		removal, stop := s.heldAtStop(s.start)
		s.raiseAlarm(etcdserverpb.AlarmType_CORRUPT, "cp3")
		s.must(stop.Release())
		s.follow(removal.wait().refused(codes.LeaveUnknown, "CORRUPT")).is(op.Removed, s.id("cp3"))
		s.wantRemoved("cp3")
		s.wantWritable()
	})
	t.Run("the alarm names the wrong one", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		_, err := s.etcd("cp2").Put(t.Context(), "/balance", "one hundred coins")
		s.must(err)
		s.sh("cp2", "systemctl stop k0scontroller && LC_ALL=C sed -i 's/one hundred coins/two hundred coins/g' "+
			s.Host("cp2").EtcdDir()+"/member/snap/db && systemctl start k0scontroller")
		s.awaitServing("cp2")
		s.raiseAlarm(etcdserverpb.AlarmType_CORRUPT, "cp3")
		refusal := s.remove("cp3").refused(codes.AlarmActive, "the wrong member", "checksum")
		s.wantUntouched("cp3")
		s.sh("cp2", "systemctl stop k0scontroller")
		s.callEtcd("cp1", refusal.Next)
		s.remove("cp2").is(op.Removed, s.id("cp2"))
		s.wantWritable()
	})
}
