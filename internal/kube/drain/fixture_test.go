package drain

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

type trait func(*corev1.Pod)

// testPod is a ready pod of Deployment shop/APP.
func testPod(app, suffix string, traits ...trait) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: app + "-" + suffix, UID: types.UID(app + "-" + suffix + "-uid"), ResourceVersion: "1",
			Labels: map[string]string{"app": app, "pod-template-hash": "5d9c"},
		},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	ownedBy("apps/v1", "ReplicaSet", app+"-5d9c")(pod)
	for _, t := range traits {
		t(pod)
	}
	return pod
}

func ownedBy(apiVersion, kind, name string) trait {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: apiVersion, Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)},
		}
	}
}

func bare(p *corev1.Pod)    { p.OwnerReferences = nil }
func unready(p *corev1.Pod) { p.Status.Conditions = nil }

func mirror(p *corev1.Pod) {
	p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
}

func inPhase(phase corev1.PodPhase) trait { return func(p *corev1.Pod) { p.Status.Phase = phase } }

func withEmptyDir(p *corev1.Pod) {
	p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{
		Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
	})
}

func withClaim(name string) trait {
	return func(p *corev1.Pod) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}

func withFinalizer(name string) trait {
	return func(p *corev1.Pod) { p.Finalizers = append(p.Finalizers, name) }
}

func tolerating(key string) trait {
	return func(p *corev1.Pod) {
		p.Spec.Tolerations = append(p.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
}

var toleratingAll = tolerating("")

func deleted(at time.Time, grace int64) trait {
	return func(p *corev1.Pod) {
		p.DeletionTimestamp = &metav1.Time{Time: at.Add(time.Duration(grace) * time.Second)}
		p.DeletionGracePeriodSeconds = &grace
	}
}

// testBudget selects the pods of APP, all of which are healthy.
func testBudget(name, app string, healthy, needed int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: types.UID(name), ResourceVersion: "1"},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}},
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			CurrentHealthy: healthy, ExpectedPods: healthy, DesiredHealthy: needed, DisruptionsAllowed: max(healthy-needed, 0),
		},
	}
}

func testNode() *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "cp3", UID: "cp3-uid"}, Spec: corev1.NodeSpec{Unschedulable: true},
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func equalLines(t testing.TB, got []string, want ...string) {
	t.Helper()
	equal(t, append([]string{}, got...), append([]string{}, want...))
}
