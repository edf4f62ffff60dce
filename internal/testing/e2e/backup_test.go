//go:build lab

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) wantBackups(host string, want ...string) {
	s.t.Helper()
	got := strings.Fields(s.sh(host, "ls -d /var/backups/unseat/* /usr/local/var/backups/unseat/* 2>/dev/null; true"))
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("the backups on %s are %q, want %q", host, got, want)
	}
}

// plantBackup leaves a file as a run of that year would have, before the removal of a member.
func (s scene) plantBackup(host string, of raft.Identity, year int) (path string) {
	s.t.Helper()
	path = fmt.Sprintf("/var/backups/unseat/etcd-%s-%d0101T000000.000Z-before-%s.db", of.ClusterID, year, of.MemberID)
	s.sh(host, "mkdir -p /var/backups/unseat && echo snapshot >"+path)
	return path
}

func TestOnlyARemovalDisplacesABackup(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	first := s.remove("cp4").is(op.Removed, s.id("cp4"))
	s.placePod("db", "cp3", func(*corev1.Pod) {})
	dropBudget := s.protect("db")

	s.run("three blocked runs leave the backups as they were", func(s scene) {
		for range 3 {
			blocked := s.remove("cp3", "--drain-timeout", "1s")
			blocked.refused(codes.DrainBlocked)
		}
		s.wantBackups("cp1", first.Backup.Path)
	})
	s.run("the next removal keeps those of the last three, and names the rest", func(s scene) {
		plant := func(member raft.ID, year int) string {
			return s.plantBackup("cp1", raft.Identity{ClusterID: first.Membership.ClusterID, MemberID: member}, year)
		}
		oldest, older, ofARefusedRun := plant(0xa, 2001), plant(0xb, 2002), plant(s.id("cp2"), 2003)
		dropBudget()
		second := s.remove("cp3").is(op.Removed, s.id("cp3"))
		second.says("deleted backup "+oldest, "deleted backup "+ofARefusedRun)
		s.wantBackups("cp1", older, first.Backup.Path, second.Backup.Path)
	})
}

func TestABackupIsNotKeptInMemory(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	s.sh("cp1", "mkdir -p /var/backups && mount -t tmpfs none /var/backups")
	clusterID := s.unseat("plan", "cp3").succeeded().Plan.Membership.ClusterID
	var earlier []string
	for n := range 3 {
		removed := raft.Identity{ClusterID: clusterID, MemberID: raft.ID(n + 1)}
		earlier = append(earlier, s.plantBackup("cp1", removed, 2001+n))
	}

	backup := s.remove("cp3").is(op.Removed, s.id("cp3")).Backup
	s.wantBackups("cp1", earlier[1], earlier[2], backup.Path)
	s.must(s.Host("cp1").Reboot())
	if got := s.sh("cp1", "sha256sum <"+backup.Path); got != backup.SHA256+"  -" {
		t.Errorf("after a reboot, %s has the hash %s", backup.Path, got)
	}
}
