//go:build lab

package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// laptop is the flags of an operator whose runs no other can see.
type laptop []string

func (s scene) newLaptop(flags ...string) laptop {
	return append([]string{"--state-dir", s.t.TempDir()}, flags...)
}

func (l laptop) args(args ...string) []string { return slices.Concat(args, l) }

// awaitTakeOver waits until a process has taken the claim from the holder of an epoch.
func (s scene) awaitTakeOver(by *process, from int64) {
	s.t.Helper()
	by.until("the take-over", func() bool { return s.claim().Epoch > from })
}

func TestASupersededRunThatIsCancelledStartsNoHost(t *testing.T) {
	s := newScene(t, lab.Spec{})
	good, err := os.ReadFile(s.Kubeconfig())
	s.must(err)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	s.must(os.WriteFile(kubeconfig, good, 0o600))
	first, second := s.newLaptop("--kubeconfig", kubeconfig), s.newLaptop()

	letGo := s.stickyPod("cp3")
	s.start(first.args("remove", "cp3", "--yes")...).says("still stopping").kill()
	letGo()
	stop := s.hold("cp3", "systemctl stop")
	s.start(second.args("remove", "cp3", "--yes")...).until("the stop", stop.Reached).kill()
	s.must(stop.Release())
	s.sh("cp3", "systemctl stop k0scontroller") // the kill may have ended the held one

	s.must(os.WriteFile(kubeconfig, []byte("not a kubeconfig"), 0o600))
	cancel := s.start(first.args("cancel")...)
	cancel.until("its end", cancel.ended).says("kubeconfig", "Undo")
	s.wantService("cp3", "inactive disabled")

	s.remove(second.args("cp3")...).is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestASupersededRunEvictsNothing(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.placePod("db", "cp3", func(*corev1.Pod) {})
	dropBudget := s.protect("db")
	first := s.start(s.newLaptop().args("remove", "cp3", "--yes")...).says("0 of 1 pod evicted")
	s.start(s.newLaptop().args("remove", "cp3", "--yes")...).says("0 of 1 pod evicted").kill()

	dropBudget()
	first.wait().refused(codes.Busy)
	if s.wantPodUntouched("db"); !s.cordoned("cp3") {
		t.Error("cp3 was uncordoned")
	}
}

func TestASupersededCleanupChangesNothing(t *testing.T) {
	s := newScene(t, lab.Spec{})
	setFinalizers := func(list string) {
		patch := []byte(`{"metadata":{"finalizers":` + list + `}}`)
		nodes := s.Kube().CoreV1().Nodes()
		_, err := nodes.Patch(t.Context(), "cp3", types.MergePatchType, patch, metav1.PatchOptions{})
		s.must(err)
	}
	setFinalizers(`["example.org/hold"]`)
	first, second := s.newLaptop(), s.newLaptop()
	overtaken := s.start(first.args("remove", "cp3", "--yes")...)
	s.must(lab.Await("the cleanup to wait for the Node", func(ctx context.Context) error {
		node, err := s.Kube().CoreV1().Nodes().Get(ctx, "cp3", metav1.GetOptions{})
		if err == nil && node.DeletionTimestamp == nil {
			err = errors.New("it is not being deleted")
		}
		return err
	}))
	overtaken.kill()
	epoch := s.claim().Epoch
	rival := s.start(second.args("remove", "cp3", "--yes")...)
	s.awaitTakeOver(rival, epoch)
	rival.kill()
	setFinalizers("null")

	before, err := s.Host("cp3").Commands()
	s.must(err)
	s.remove(first.args("cp3")...).refused(codes.WorkLeft, "taken over")
	after, err := s.Host("cp3").Commands()
	s.must(err)
	s.wantOnlyReads("cp3", after[len(before):])
	if hold := s.claim().Hold; hold == nil || !strings.Contains(hold.String(), "cp3") {
		t.Errorf("the second run has lost its claim: %v", hold)
	}
	s.remove(second.args("cp3")...).succeeded()
	s.wantRemoved("cp3")
}
