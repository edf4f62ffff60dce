//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// onlyFinding checks that the doctor has one finding, of this kind, and returns it.
func (e ending) onlyFinding(kind op.FindingKind, mentions ...string) op.Finding {
	e.t.Helper()
	var diagnosis struct{ Findings []op.Finding }
	lab.Must(e.t, json.Unmarshal([]byte(e.succeeded().stdout), &diagnosis))
	if len(diagnosis.Findings) != 1 || diagnosis.Findings[0].Kind != kind {
		e.t.Fatalf("want one finding, %s\n%s", kind, e.transcript)
	}
	return e.finding(diagnosis.Findings[0].Subject, mentions...)
}

func TestTheDoctorCallsUnknownTheQuorumOfHostsThatItCannotAsk(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.sh("cp3", "systemctl stop k0scontroller")
	for _, host := range []string{"cp1", "cp2"} {
		s.sh(host, ": >/root/.ssh/authorized_keys")
	}

	doctor := s.unseat("doctor")
	doctor.onlyFinding(op.FindingUnreachableHost, "unknown whether etcd has a quorum", s.at("cp1"), s.at("cp2"))
	members := s.piped("members", "-c", s.Inventory()).exits(0).says("health are unknown").output()
	if text := doctor.transcript + members; strings.Contains(text, "has no quorum") {
		t.Errorf("cp1 and cp2 have a quorum:\n%s", text)
	}
	s.remove("cp3").refused(codes.AccessDenied, "unknown whether etcd has a quorum")
}

func TestTheDoctorFindsAStaleLeaseAndARemovedHostWithItsKeys(t *testing.T) {
	slow(t)
	hosts := append(lab.Hosts(4), lab.HostSpec{Name: "w1", Role: lab.Worker})
	hosts[3].Role = lab.Controller
	s := newScene(t, lab.Spec{Hosts: hosts})
	controllers := s.inventoryOf("cp1", "cp2", "cp3", "cp4")
	s.must(s.Host("cp4").PowerOff())

	s.run("a controller with no Node has only its Lease to show", func(s scene) {
		patch := fmt.Appendf(
			nil,
			`{"spec":{"renewTime":%q}}`,
			time.Now().Add(-75*time.Second).Format(metav1.RFC3339Micro),
		)
		_, err := s.Kube().
			CoordinationV1().
			Leases("kube-node-lease").
			Patch(t.Context(), "k0s-ctrl-cp4", types.MergePatchType, patch, metav1.PatchOptions{})
		s.must(err)
		s.byKubeconfig("doctor").wait().onlyFinding(op.FindingStaleLease, "k0s-ctrl-cp4 was last renewed")
	})
	s.run("a host that is off is one finding", func(s scene) {
		ghost := s.unseat("doctor", "-c", controllers).onlyFinding(op.FindingGhostMember, s.at("cp4"))
		s.follow(&op.Refusal{Next: ghost.Repair}).is(op.Removed, s.id("cp4"))
	})
	s.run("a removed host is still listed", func(s scene) {
		listed := s.inventoryOf("cp1", "cp2", "cp3", "w1")
		for _, host := range []string{"w1", "cp3"} {
			s.remove(host, "-c", listed).succeeded()
			removed := s.unseat("doctor", "-c", listed).
				onlyFinding(op.FindingRemovedHost, host, "holds the cluster's keys")
			s.follow(&op.Refusal{Next: removed.Repair}).succeeded()
		}
		s.unseat("doctor", "-c", listed).says(`"findings": []`)
	})
}
