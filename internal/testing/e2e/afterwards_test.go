//go:build lab

package e2e

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestA1WhatAManualRemovalLeftIsDeleted(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.RemoveMember(s.Host("cp3").MemberID()))

	s.unseat("doctor").succeeded().says("cp3", "--member-id "+s.id("cp3").String())
	s.remove("cp3").is(op.AlreadyRemoved, s.id("cp3")).says("deleted EtcdMember cp3",
		"deleted ControlNode cp3", "deleted Node cp3")
	s.wantRemoved("cp3")
	s.wantIntact("cp1", "cp2")
}

func TestA3A4AWipeUsesTheServicesOwnPathsAndSparesAMountedVolume(t *testing.T) {
	hosts := lab.Hosts(3)
	hosts[2].DataDir, hosts[2].KubeletRootDir = "/var/lib/elsewhere", "/var/lib/kubelet"
	s := newScene(t, lab.Spec{Hosts: hosts})
	const (
		volume = "/var/lib/kubelet/pods/1/volumes/kubernetes.io~csi/pv-1/mount"
		token  = "/var/lib/kubelet/pods/2/volumes/kubernetes.io~projected/token"
	)
	// The kernel lists mounts by their real paths.
	s.sh("cp3", "mkdir -p /var/lib/kubelet && mv /var/lib/kubelet /var/lib/disk && ln -s disk /var/lib/kubelet")
	s.sh("cp3", "for d in "+volume+" "+token+
		"; do mkdir -p $d && mount -t tmpfs none $d; done; echo precious >"+volume+"/data")

	ended := s.remove("cp3", "--reset")
	refusal := ended.refused(codes.VolumeMounted, strings.Replace(volume, "kubelet", "disk", 1))
	if ended.Outcome != op.Removed || len(refusal.Evidence) != 1 {
		t.Errorf("want the removal to stand, and only the volume to be listed\n%s", ended.transcript)
	}
	s.wantRemoved("cp3")
	s.sh("cp3", "grep -q precious "+volume+"/data && test -d /var/lib/elsewhere/pki && umount "+volume+" "+token)

	s.follow(refusal).is(op.AlreadyRemoved, s.id("cp3"))
	s.sh("cp3", "test ! -e /var/lib/elsewhere && test ! -e /var/lib/kubelet")
}

func TestD5AFinalizerOnTheNodeIsNamedAndNeverStripped(t *testing.T) {
	s := newScene(t, lab.Spec{})
	finalize := func(finalizers string) {
		_, err := s.Kube().CoreV1().Nodes().Patch(t.Context(), "cp3", types.MergePatchType,
			[]byte(`{"metadata":{"finalizers":`+finalizers+`}}`), metav1.PatchOptions{})
		s.must(err)
	}
	finalize(`["example.org/hold"]`)

	refusal := s.remove("cp3").refused(codes.WorkLeft, "Node cp3", "example.org/hold")
	s.wantMembers("cp1", "cp2")
	s.wantFreeClaim()

	finalize("null")
	s.follow(refusal).is(op.AlreadyRemoved, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestReplayingPinnedRequestsAfterReplacingEveryControllerDoesNothing(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
	names, old := []string{"cp1", "cp2", "cp3"}, map[string]raft.ID{}
	for _, name := range names {
		old[name] = s.id(name)
		s.remove(name, "--member-id", old[name].String(), "--reset").is(op.Removed, old[name])
		_, err := s.Join(s.Host(name).Spec())
		s.must(err)
	}
	for _, name := range names {
		if replayed := s.remove(name, "--member-id", old[name].String(), "--reset").
			is(op.AlreadyRemoved, old[name]); len(replayed.Changes) > 0 {
			t.Errorf("the replay changed something\n%s", replayed.transcript)
		}
	}
	s.wantMembers(names...)
	s.wantIntact(names...)
}
