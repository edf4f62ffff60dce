//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// placePod puts a pod on a node. It has an owner of a kind that nothing here runs or collects.
func (s scene) placePod(name, node string, edit func(*corev1.Pod)) {
	s.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name},
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "example.org/v1", Kind: "App", Name: name, UID: types.UID("app-" + name), Controller: new(true)},
			}},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	edit(pod)
	_, err := s.Kube().CoreV1().Pods("default").Create(s.t.Context(), pod, metav1.CreateOptions{})
	s.must(err)
}

// stickyPod holds a node's drain, by a finalizer, until it is let go.
func (s scene) stickyPod(node string) (letGo func()) {
	s.t.Helper()
	s.placePod("sticky", node, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.org/hold"} })
	return func() {
		_, err := s.Kube().CoreV1().Pods("default").Patch(s.t.Context(), "sticky", types.MergePatchType,
			[]byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		s.must(err)
	}
}

// budgetedPod holds a host's drain by the budget keep-db, and returns once a plan says so. It needs Controllers.
func (s scene) budgetedPod(host string) (dropBudget func() error) {
	s.t.Helper()
	budgets := s.Kube().PolicyV1().PodDisruptionBudgets("default")
	s.placePod("db", host, func(*corev1.Pod) {})
	_, err := budgets.Create(s.t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "keep-db"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		},
	}, metav1.CreateOptions{})
	s.must(err)
	s.awaitPlanWarning(host, "1 of 1 pods healthy")
	return func() error { return budgets.Delete(s.t.Context(), "keep-db", metav1.DeleteOptions{}) }
}

func TestTheDrainWithinARemoval(t *testing.T) {
	s := newScene(t, lab.Spec{Controllers: true})
	dropBudget := s.budgetedPod("cp3")

	s.run("D1 a budget blocks it, and all is undone", func(s scene) {
		s.remove("cp3", "--drain-timeout", "2s").says("cordoned and began to drain node cp3").
			refused(codes.DrainBlocked, "node cp3", "default/db", "default/keep-db", "1 of 1 pods healthy")
		s.wantIntact("cp3")
		s.wantUntouched("cp3")
		s.wantFreeClaim()
	})
	s.run("D7 someone else's cordon stays, and doctor explains it", func(s scene) {
		_, err := s.Kube().CoreV1().Nodes().Patch(t.Context(), "cp3", types.MergePatchType,
			[]byte(`{"spec":{"unschedulable":true}}`), metav1.PatchOptions{})
		s.must(err)
		s.remove("cp3", "--drain-timeout", "1s").refused(codes.DrainBlocked)
		if !s.cordoned("cp3") {
			s.t.Error("cp3 was uncordoned")
		}
		s.unseat("doctor").says("default/keep-db")
	})
	s.run("it needs consent to lose data, shows its blocker live, and survives a kill", func(s scene) {
		s.placePod("cache", "cp3", func(pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{
				{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
			}
		})
		s.remove("cp3").refused(codes.ConsentNeeded, "default/cache", "--delete-emptydir-data")

		removal := s.start("remove", "cp3", "--yes", "--delete-emptydir-data")
		removal.awaitText("1 of 2 pods evicted; budget default/keep-db")
		removal.kill()
		s.must(dropBudget())
		s.remove("cp3", "--delete-emptydir-data").is(op.Removed, s.id("cp3")).says("drained node cp3")
		s.wantRemoved("cp3")
	})
}

func (s scene) awaitPlanWarning(host, text string) {
	s.t.Helper()
	s.must(lab.Await("the plan to warn of "+text, func(context.Context) error {
		if planned := s.unseat("plan", host).succeeded(); !strings.Contains(strings.Join(planned.Plan.Warnings, "\n"), text) {
			return errors.New(planned.transcript)
		}
		return nil
	}))
}

func TestAStatefulPodIsNotStartedElsewhereWhileItMayStillRun(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.placePod("db-0", "cp3", func(pod *corev1.Pod) {
		pod.OwnerReferences[0].APIVersion, pod.OwnerReferences[0].Kind = "apps/v1", "StatefulSet"
	})
	pods := s.Kube().CoreV1().Pods("default")
	pod, err := pods.Get(t.Context(), "db-0", metav1.GetOptions{})
	s.must(err)

	s.run("the host answers, and its kubelet is stopped", func(s scene) {
		token := "/var/lib/k0s/kubelet/pods/" + string(pod.UID) + "/volumes/kubernetes.io~projected/token"
		s.sh("cp3", "systemctl stop k0scontroller && mkdir -p "+token+" && mount -t tmpfs none "+token)
		s.remove("cp3").refused(codes.HostAlive, "default/db-0", "reboot")
		s.sh("cp3", "umount "+token)
		s.unseat("plan", "cp3").is(op.Planned, s.id("cp3"))
	})
	s.run("the host is silent, and its kubelet is not", func(s scene) {
		s.must(s.Host("cp3").PowerOff())
		removal := s.start("remove", "cp3", "--yes", "--gone")
		removal.awaitText("Claim")
		renewal := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_, err := s.Kube().CoordinationV1().Leases(corev1.NamespaceNodeLease).Patch(t.Context(), "cp3",
			types.MergePatchType, renewal, metav1.PatchOptions{})
		s.must(err)
		removal.wait().refused(codes.HostAlive, "Lease", "was renewed")
		if pod, err = pods.Get(t.Context(), "db-0", metav1.GetOptions{}); err != nil || pod.DeletionTimestamp != nil {
			s.t.Fatalf("the pod was evicted: %v", err)
		}
	})
	s.run("both are silent", func(s scene) {
		s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
		if _, err := pods.Get(t.Context(), "db-0", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			s.t.Errorf("the pod is still bound to the dead node: %v", err)
		}
	})
}

func TestD4ADeadHostsPodsAreNotWaitedFor(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.placePod("slow", "cp3", func(pod *corev1.Pod) { pod.Spec.TerminationGracePeriodSeconds = new(int64(3600)) })
	s.must(s.Host("cp3").PowerOff())

	s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
	pods, err := s.Kube().CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
	if s.must(err); len(pods.Items) > 0 {
		t.Errorf("pod %s is still bound to the dead node", pods.Items[0].Name)
	}
}
