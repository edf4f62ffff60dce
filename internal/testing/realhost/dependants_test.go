//go:build real

package realhost_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/realhost"
)

func TestAWorkerThatUsesTheTargetRefusesTheRemoval(t *testing.T) {
	c := newCluster(t)
	target := c.follower()
	c.repointWorker(realhost.FloatingAddress, target.Address())

	c.remove(target).refused("EndpointIsTarget", c.Worker().Address())
	c.isUntouched(target)

	c.repointWorker(target.Address(), realhost.FloatingAddress)
	c.handOn()
}

// repointWorker moves the worker's kubelet from one API address to another.
func (c cluster) repointWorker(from, to string) {
	c.t.Helper()
	worker := c.Worker()
	c.on(worker, `grep -q "//$1:" "$3" && sed -i "s,//$1:,//$2:," "$3" && systemctl restart "$4"`,
		from, to, c.Distribution.KubeletConfig, worker.Service())
	c.must(worker.AwaitKubelet(time.Now()))
}

func TestAConfigMapThatNamesTheTargetRefusesTheRemoval(t *testing.T) {
	slowOnKubeadm(t)
	for _, setting := range []struct {
		namespace, name string
		kubeadmOnly     bool
	}{
		{metav1.NamespaceSystem, "kube-proxy", false},
		{metav1.NamespacePublic, "cluster-info", true},
		{metav1.NamespaceSystem, "kubeadm-config", true},
	} {
		t.Run(setting.name, func(t *testing.T) {
			if setting.kubeadmOnly {
				onlyOnKubeadm(t)
			}
			c := newCluster(t)
			target := c.follower()
			c.pointConfigMapAt(target, setting.namespace, setting.name)

			c.refusesUntilRepaired(target, setting.name)

			c.must(c.AwaitReady())
			c.handOn()
		})
	}
}

func (c cluster) pointConfigMapAt(target *realhost.Host, namespace, name string) {
	c.t.Helper()
	configMaps := c.Kube.CoreV1().ConfigMaps(namespace)
	c.await("the edit of "+name, func(ctx context.Context) error {
		configMap, err := configMaps.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for key, value := range configMap.Data {
			configMap.Data[key] = strings.ReplaceAll(value, realhost.FloatingAddress+":", target.Address()+":")
		}
		_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		return err
	})
}

// refusesUntilRepaired checks that a removal and doctor both name the object that depends on the
// target, and that the refusal's commands clear the way.
func (c cluster) refusesUntilRepaired(target *realhost.Host, object string) {
	c.t.Helper()
	refusal := c.remove(target).refused("EndpointIsTarget", object)
	c.isUntouched(target)
	if doctor := c.unseat("doctor").succeeded(); !strings.Contains(string(doctor.Findings), object) {
		c.t.Errorf("doctor does not find %s\n%s", object, doctor.process)
	}
	c.repair(refusal)
	c.awaitPlan(target)
}

// awaitPlan waits until nothing refuses the target's removal. Pods that a repair replaces take a moment to go.
func (c cluster) awaitPlan(target *realhost.Host) {
	c.t.Helper()
	c.await("a plan for "+target.Name, func(context.Context) error {
		if plan := c.unseat("plan", target.Address()); plan.Refusal != nil {
			return errors.New(plan.Refusal.Message)
		}
		return nil
	})
}

func TestANetworkPluginThatNamesTheTargetRefusesTheRemoval(t *testing.T) {
	c := newCluster(t)
	target := c.follower()
	labels := map[string]string{"app": "network-plugin"}
	daemonSets := c.Kube.AppsV1().DaemonSets(metav1.NamespaceSystem)
	_, err := daemonSets.Create(t.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: "network-plugin"},
		Spec: appsv1.DaemonSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{HostNetwork: true, Containers: []corev1.Container{{
					Name:  "agent",
					Image: realhost.BusyBoxImage,
					Env:   []corev1.EnvVar{{Name: "KUBERNETES_SERVICE_HOST", Value: target.Address()}},
				}}},
			},
		},
	}, metav1.CreateOptions{})
	c.must(err)

	c.refusesUntilRepaired(target, "network-plugin")

	c.must(daemonSets.Delete(t.Context(), "network-plugin", metav1.DeleteOptions{}))
	c.awaitNoPods("app=network-plugin")
	c.handOn()
}

// awaitNoPods waits until kube-system has no pod with these labels.
func (c cluster) awaitNoPods(selector string) {
	c.t.Helper()
	c.await("the pods with "+selector+" to go", func(ctx context.Context) error {
		pods, err := c.Kube.CoreV1().Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err == nil && len(pods.Items) > 0 {
			return fmt.Errorf("%s is still there", pods.Items[0].Name)
		}
		return err
	})
}
