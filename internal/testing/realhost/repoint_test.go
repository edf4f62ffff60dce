//go:build real

package realhost_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// containers returns the ID of each pod's container.
func (w *workload) containers() map[string]string {
	w.t.Helper()
	pods, err := w.Kube.CoreV1().Pods(namespace).List(w.t.Context(), metav1.ListOptions{LabelSelector: w.name})
	w.must(err)
	ids := map[string]string{}
	for _, pod := range pods.Items {
		for _, status := range pod.Status.ContainerStatuses {
			ids[pod.Name] = status.ContainerID
		}
	}
	return ids
}

// undisturbed runs a Deployment on the hosts that stay. The function that it returns checks that the target is gone,
// that the cluster is well, and that no pod has restarted.
func (c cluster) undisturbed(target *realhost.Host) (check func()) {
	c.t.Helper()
	w := c.deploy(c.otherThan(target), c.Worker())
	before, keptServing := w.containers(), w.watch(target)
	return func() {
		c.t.Helper()
		c.isGone(target)
		w.isWell(target)
		keptServing()
		if after := w.containers(); len(before) == 0 || !maps.Equal(before, after) {
			c.t.Errorf("the containers were %v, and are %v", before, after)
		}
	}
}

func (c cluster) kubeletUses(h *realhost.Host, address string) {
	c.t.Helper()
	if server := c.on(h, `grep server: "$1"`, c.Distribution.KubeletConfig); !strings.Contains(server, "//"+address+":") {
		c.t.Errorf("the kubelet on %s has %s, want %s", h, server, address)
	}
}

func TestRepointToTheBalancer(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	c.repointWorker(realhost.FloatingAddress, target.Address())
	c.pointConfigMapAt(target, metav1.NamespaceSystem, "kube-proxy")
	check := c.undisturbed(target)

	c.remove(target, "--repoint").removed().says("restarted the pods of DaemonSet kube-system/kube-proxy")

	c.kubeletUses(c.Worker(), realhost.FloatingAddress)
	check()
}

func TestRepointFreesTheControllerThroughWhichAllJoined(t *testing.T) {
	slowOnKubeadm(t)
	c := take(t, unbalanced)
	target := c.Host("cp1")
	check := c.undisturbed(target)

	c.follow(c.remove(target).refused("EndpointIsTarget").Refusal.Next, "--repoint").removed()

	c.kubeletUses(c.Worker(), c.Host("cp2").Address())
	check()
}

func TestRepointRevivesWhatADeadHostHasCutOff(t *testing.T) {
	slowOnKubeadm(t)
	c := take(t, unbalanced)
	target := c.Host("cp1")
	check := c.undisturbed(target)
	c.must(target.PowerOff())

	c.remove(target, "--gone", "--repoint=cp3").removed()

	c.kubeletUses(c.Worker(), c.Host("cp3").Address())
	check()
}

func TestAKubeletThatDoesNotWorkAtTheNewAddressIsPutBack(t *testing.T) {
	slow(t)
	c := take(t, unbalanced)
	target := c.Host("cp1")
	// The login's tunnel gets through, and the kubelet does not.
	const rule = `ip rule "$1" to "$2" uidrange 0-0 ipproto tcp dport 6443 prohibit`
	c.on(c.Worker(), rule, "add", c.Host("cp2").Address())

	c.remove(target, "--repoint").refused("EndpointIsTarget", "the kubelet on w1", "was put back", "its Lease")

	c.kubeletUses(c.Worker(), target.Address())
	c.must(c.Worker().AwaitKubelet(time.Now()))
	c.isUntouched(target)
	c.remove(target, "--repoint=cp3").removed()
}

func TestAnAgentThatDoesNotWorkAtTheNewAddressIsPutBack(t *testing.T) {
	slow(t)
	c := newCluster(t)
	target := c.follower()
	labels := map[string]string{"app": "network-plugin"}
	_, err := c.Kube.AppsV1().DaemonSets(metav1.NamespaceSystem).Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "network-plugin"},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{
					Name: "agent", Image: realhost.BusyBoxImage,
					Env: []corev1.EnvVar{{Name: "K8S_SERVICE_HOST", Value: target.Address()}},
					Command: []string{
						"sh", "-c", fmt.Sprintf(`[ "$K8S_SERVICE_HOST" != %s ] && exec sleep 1d`, realhost.FloatingAddress),
					},
				}}},
			},
		},
	}, metav1.CreateOptions{})
	c.must(err)
	agentsUse := func(h *realhost.Host) {
		t.Helper()
		printed, err := c.Command("sh", "-ec", `kubectl -n kube-system rollout status daemonset/network-plugin --timeout 1m
			kubectl -n kube-system get daemonset/network-plugin -o yaml`).CombinedOutput()
		if err != nil || !strings.Contains(string(printed), "value: "+h.Address()) {
			t.Fatalf("the agents do not run with the address of %s: %v\n%s", h, err, printed)
		}
	}
	agentsUse(target)

	c.remove(target, "--repoint").refused("EndpointIsTarget", "network-plugin", "was put back")
	agentsUse(target)
	c.isUntouched(target)

	survivor := c.otherThan(target)
	c.remove(target, "--repoint="+survivor.Address()).removed()
	agentsUse(survivor)
}
