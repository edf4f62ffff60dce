//go:build lab

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// recovery returns the arguments that give up these hosts.
func (s scene) recovery(lost []string, flags ...string) []string {
	args := []string{"recover", "--yes"}
	for _, host := range lost {
		args = append(args, s.Host(host).Address().String())
	}
	return append(args, flags...)
}

func (s scene) powerOff(hosts ...string) {
	s.t.Helper()
	for _, host := range hosts {
		s.must(s.Host(host).PowerOff())
	}
}

// put writes a key through a host's member, and returns once that has applied it.
func (s scene) put(host, key string) {
	s.t.Helper()
	client, err := s.Host(host).Etcd()
	s.must(err)
	s.must(lab.Await("a write on "+host, func(ctx context.Context) error {
		_, err := client.Put(ctx, "/test/"+key, "")
		return err
	}))
}

// keysOn returns the keys from put that a host's member has applied, in order. It needs no quorum.
func (s scene) keysOn(host string) (keys []string) {
	s.t.Helper()
	client, err := s.Host(host).Etcd()
	s.must(err)
	s.must(lab.Await("the keys on "+host, func(ctx context.Context) error {
		found, err := client.Get(ctx, "/test/", clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithSerializable())
		for i := 0; err == nil && i < len(found.Kvs); i++ {
			keys = append(keys, strings.TrimPrefix(string(found.Kvs[i].Key), "/test/"))
		}
		return err
	}))
	return keys
}

func (s scene) wantKeys(host string, want ...string) {
	s.t.Helper()
	if got := s.keysOn(host); !slices.Equal(got, want) {
		s.t.Fatalf("%s has the keys %v, want %v", host, got, want)
	}
}

// wantRecovered checks that the survivors alone are the members, each with a new ID, and that the lost have left
// nothing.
func (s scene) wantRecovered(survivors []string, lost ...string) {
	s.t.Helper()
	for _, host := range survivors {
		old := s.id(host)
		if s.must(s.Host(host).AwaitJoined()); s.id(host) == old {
			s.t.Fatalf("%s has its old member", host)
		}
		s.sh(host, "cd /var/lib/unseat && test ! -e fence -a ! -e recovery.d && ls -d before-recovery-*")
	}
	s.wantMembers(survivors...)
	s.wantIntact(survivors...)
	for _, host := range lost {
		s.wantNoObjects(host)
	}
	s.wantFreeClaim()
}

func TestTwoRecoveriesAtOnce(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(5)})
	lost := []string{"cp3", "cp4", "cp5"}
	s.put("cp2", "kept")
	s.powerOff(lost...)
	first := s.start(s.recovery(lost, "--state-dir", t.TempDir())...)
	second := s.start(s.recovery(lost, "--state-dir", t.TempDir())...)
	won, other := first.wait(), second.wait()
	if won.Refusal != nil {
		won, other = other, won
	}
	won.is(op.Recovered, 0)
	other.refused(codes.Busy, "another")
	s.wantRecovered([]string{"cp1", "cp2"}, lost...)
	s.wantKeys("cp1", "kept")
}

func TestARecoveryIsUndoneOrTakenOver(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	survivors, lost := []string{"cp1", "cp2"}, []string{"cp3", "cp4"}
	request := op.Request{Lost: []string{s.Host("cp3").Address().String(), s.Host("cp4").Address().String()}}
	s.put("cp2", "kept")
	s.powerOff(lost...)
	wantPutBack := func(s scene) {
		for _, host := range survivors {
			s.wantService(host, "active enabled")
			s.sh(host, "cd /var/lib/unseat && test ! -e fence -a ! -e recovery.d")
		}
	}
	s.runInRig("cancelled", func(r *rig) {
		run := r.begin(request)
		run.reach(op.RebuildData, beforeReply)
		run.cancel()
		if result := run.finish(); endOf(result) != string(codes.Cancelled) || result.Side != op.Before {
			r.t.Fatalf("the run has ended as %+v", result)
		}
		wantPutBack(r.scene)
	})
	s.runInRig("a lost host returns before the point of no return", func(r *rig) {
		run := r.begin(request)
		run.reach(op.ReplaceData, beforeEffect)
		r.must(r.Host("cp3").PowerOn())
		if result := run.finish(); endOf(result) != string(codes.HostAlive) {
			r.t.Fatalf("the run has ended as %+v", result)
		}
		wantPutBack(r.scene)
		r.put("cp1", "later")
		r.put("cp2", "later")
		r.powerOff("cp3")
	})
	s.runInRig("a lost host's member is reached only by the survivors", func(r *rig) {
		r.must(r.Host("cp4").PowerOn())
		r.must(r.Host("cp4").CutSSH())
		r.must(r.Host("cp4").AwaitReady())
		r.sh("cp2", "systemctl stop k0scontroller")
		r.unseat(r.recovery(lost, "--dry-run")...).refused(codes.HostAlive, "can connect to")
		r.powerOff("cp4")
		r.sh("cp2", "systemctl start k0scontroller")
	})
	s.runInRig("terminated, and restored", func(r *rig) {
		run := r.begin(request)
		run.reach(op.ReplaceData, beforeEffect)
		run.terminate()
		r.unseat("restore", "cp2").succeeded()
		run.linger()
		wantPutBack(r.scene)
	})
	s.runInRig("terminated, after which the lost return", func(r *rig) {
		run := r.begin(request)
		run.reach(op.RebuildData, beforeEffect)
		run.terminate()
		r.sh("cp1", "systemctl start k0scontroller")
		for _, host := range lost {
			r.must(r.Host(host).PowerOn())
		}
		r.awaitOthers("cp2")
		r.follow(r.remove("cp2").refused(codes.Busy, "a recovery holds")).succeeded()
		wantPutBack(r.scene)
		r.put("cp1", "later")
		r.put("cp2", "later")
		r.powerOff(lost...)
	})
	s.runInRig("terminated past the point of no return, and again before its cleanup", func(r *rig) {
		run := r.begin(request)
		run.reach(op.ReplaceData, beforeReply)
		run.terminate()
		r.unseat("restore", "cp2").refused(codes.Busy, "cannot be undone")
		run = r.begin(request)
		run.reach(op.ResetClaim, beforeReply)
		run.terminate()
		r.unseat(r.recovery(lost)...).is(op.Recovered, 0).says("has begun to replace")
		r.wantRecovered(survivors, lost...)
		r.wantKeys("cp2", "kept", "later")
		r.unseat(r.recovery(lost)...).refused(codes.BadRequest, "has a quorum")
	})
}

func TestTheSurvivorIsTheTargetOfAnOpenRemoval(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
	s.runInRig("its undo comes during the recovery, and after it", func(r *rig) {
		removal := r.begin(op.Request{Host: "cp3"})
		removal.reach(op.EtcdLeave, beforeEffect)
		r.powerOff("cp1", "cp2")
		run := r.begin(op.Request{Lost: []string{r.Host("cp1").Address().String(), r.Host("cp2").Address().String()}})
		run.reach(op.ReplaceData, beforeEffect)
		removal.cancel()
		removal.reach(op.Undo, beforeEffect)
		removal.proceed()
		r.unseat("unlock").refused(codes.NoQuorum)
		r.wantService("cp3", "inactive disabled")
		if result := run.finish(); result.Outcome != op.Recovered {
			r.t.Fatalf("the recovery has ended as %+v", result)
		}
		removal.terminate()
		removal.linger()
		r.wantRecovered([]string{"cp3"}, "cp1", "cp2")
	})
}

func TestRecoveryFromABackup(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	other := scene{lab.New(t, lab.Spec{Hosts: lab.Hosts(1)}), t}
	foreign := other.unseat("backup", "--backup-dir", t.TempDir()).succeeded().Backup.Path
	s.put("cp1", "kept")
	own := s.unseat("backup").succeeded().Backup.Path
	s.put("cp2", "later")
	restore := func(file string) ending { return s.unseat(s.recovery([]string{"cp3"}, "--from-backup", file)...) }
	restore(own).refused(codes.BadRequest, "has a quorum")

	s.powerOff("cp3")
	s.sh("cp1", "systemctl stop k0scontroller; rm -r /var/lib/k0s/etcd/member")
	text := filepath.Join(t.TempDir(), "notes.db")
	s.must(os.WriteFile(text, []byte("no snapshot\n"), 0o600))
	restore("nowhere.db").refused(codes.BadRequest, "there is no backup nowhere.db", own)
	restore(text).refused(codes.BadRequest, "no etcd snapshot")
	restore(foreign).refused(codes.ForeignCluster, "another")
	restore(own).refused(codes.ConsentNeeded, "cp2", "newer than the backup")
	s.wantUntouched("cp2")

	s.sh("cp2", "systemctl stop k0scontroller")
	s.sh("cp2", "dd if=/dev/urandom of=/var/lib/k0s/etcd/member/snap/db bs=8k count=1 conv=notrunc")
	s.unseat(s.recovery([]string{"cp3"})...).refused(codes.NoQuorum, "its database is damaged", "--from-backup "+own)
	restore(filepath.Base(own)).is(op.Recovered, 0)
	s.wantRecovered([]string{"cp1", "cp2"}, "cp3")
	s.wantKeys("cp2", "kept")
}
