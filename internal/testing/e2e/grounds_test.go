//go:build lab

package e2e

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// awaitRunning waits until a pod's kubelet has started it.
func (s scene) awaitRunning(name string) (pod *corev1.Pod) {
	s.t.Helper()
	s.must(lab.Await("pod "+name+" to run", func(ctx context.Context) (err error) {
		pod, err = s.Kube().CoreV1().Pods("default").Get(ctx, name, metav1.GetOptions{})
		if err == nil && pod.Status.Phase != corev1.PodRunning {
			err = errors.New("it is " + string(pod.Status.Phase))
		}
		return err
	}))
	return pod
}

func (s scene) dropPod(name string) {
	s.t.Helper()
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64)}
	s.must(s.Kube().CoreV1().Pods("default").Delete(s.t.Context(), name, now))
}

// runStatefulPod starts the pod db-0 of a StatefulSet on a host, with a volume mounted there.
func (s scene) runStatefulPod(host string) (end func()) {
	s.t.Helper()
	s.placePod("db-0", host, func(pod *corev1.Pod) {
		pod.OwnerReferences[0].APIVersion, pod.OwnerReferences[0].Kind = "apps/v1", "StatefulSet"
	})
	volume := "/var/lib/k0s/kubelet/pods/" + string(s.awaitRunning("db-0").UID) + "/volumes/kubernetes.io~csi/data"
	s.sh(host, "mkdir -p "+volume+" && mount -t tmpfs none "+volume)
	return func() {
		s.sh(host, "umount "+volume)
		s.dropPod("db-0")
	}
}

// protect gives a running pod a budget that allows no eviction. It needs no controller.
func (s scene) protect(name string) (drop func()) {
	s.t.Helper()
	s.awaitRunning(name)
	budgets := s.Kube().PolicyV1().PodDisruptionBudgets("default")
	_, err := budgets.Create(s.t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "keep-" + name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(0)),
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
		},
	}, metav1.CreateOptions{})
	s.must(err)
	return func() { s.must(budgets.Delete(s.t.Context(), "keep-"+name, metav1.DeleteOptions{})) }
}

func (s scene) wantPodUntouched(name string) {
	s.t.Helper()
	pod, err := s.Kube().CoreV1().Pods("default").Get(s.t.Context(), name, metav1.GetOptions{})
	if err != nil || pod.DeletionTimestamp != nil {
		s.t.Fatalf("pod %s was deleted: %v", name, err)
	}
}

func TestAKubeletThatReturnsDuringAnApprovalKeepsItsPods(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.sh("cp3", "systemctl stop k0scontroller")
	removal := s.start("remove", "cp3", "--yes", "--require-approval").says("unseat approve ")
	s.sh("cp3", "systemctl start k0scontroller")
	s.must(s.Host("cp3").AwaitReady())
	s.runStatefulPod("cp3")
	s.paste(removal, "unseat approve ")

	removal.wait().refused(codes.PlanChanged, "approved")
	s.wantPodUntouched("db-0")
	s.wantIntact("cp3")
	s.wantFreeClaim()
}

func TestAKubeletThatReturnsDuringTheDrainIsWaitedFor(t *testing.T) {
	s := newScene(t, lab.Spec{})
	letGo := s.stickyPod("cp3")
	dropBudget := s.protect("sticky")
	s.sh("cp3", "systemctl stop k0scontroller")
	removal := s.start("remove", "cp3", "--yes").says("0 of 1 pod evicted")

	renewed := func(ctx context.Context) string {
		lease, err := s.Kube().CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, "cp3", metav1.GetOptions{})
		s.must(err)
		return lease.ResourceVersion
	}
	before := renewed(t.Context())
	s.sh("cp3", "systemctl start k0scontroller")
	removal.until("the kubelet's return", func() bool { return renewed(t.Context()) != before })
	dropBudget()

	removal.says("1 still stopping")
	s.wantMembers("cp1", "cp2", "cp3")
	letGo()
	removal.wait().is(op.Removed, s.id("cp3"))
}

func TestPodsThatComeAfterTheDrainStopTheRemoval(t *testing.T) {
	hosts := append(lab.Hosts(3), lab.HostSpec{Name: "w1", Role: lab.Worker})
	s := newScene(t, lab.Spec{Hosts: hosts})
	late := func(s scene, host string, arrive func() (leave func()), code codes.Code, pod string) {
		stop := s.hold(host, "systemctl disable")
		removal := s.start("remove", host, "--yes").until("the stop", stop.Reached)
		leave := arrive()
		s.must(stop.Release())
		removal.wait().refused(code, "default/"+pod)
		s.wantPodUntouched(pod)
		s.wantIntact(host)
		s.wantFreeClaim()
		leave()
	}
	for _, host := range []string{"cp3", "w1"} {
		s.run("a StatefulSet's, with its volume mounted on "+host, func(s scene) {
			late(s, host, func() func() { return s.runStatefulPod(host) }, codes.HostAlive, "db-0")
		})
	}
	s.run("one with data that nobody has consented to lose", func(s scene) {
		late(s, "cp3", func() func() {
			s.placePod("cache", "cp3", func(pod *corev1.Pod) {
				scratch := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
				pod.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: scratch}}
			})
			return func() { s.dropPod("cache") }
		}, codes.ConsentNeeded, "cache")
	})
	s.run("one that a budget protects", func(s scene) {
		late(s, "cp3", func() func() {
			s.placePod("queue", "cp3", func(*corev1.Pod) {})
			return s.protect("queue")
		}, codes.DrainBlocked, "queue")
	})
}
