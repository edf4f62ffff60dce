//go:build real

package realhost_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// k0s never rewrites a worker's kubelet.conf, whatever the inventory has come to say.
func TestAWorkerThatJoinedBeforeTheBalancerRefusesTheRemoval(t *testing.T) {
	onlyOnK0s(t)
	c := take(t, unbalanced)
	target := c.Host("cp1")
	later := filepath.Join(t.TempDir(), "later.yaml")
	config := "apiVersion: k0s.k0sproject.io/v1beta1\nkind: ClusterConfig\nspec: {api: {externalAddress: '%s:6443'}}\n"
	c.must(os.WriteFile(later, fmt.Appendf(nil, config, c.Host("cp2").Address()), 0o644))

	c.remove(target, "-c", later).refused("EndpointIsTarget", c.Worker().Address())

	c.isUntouched(target)
	c.handOn()
}

// With no balancer, k0s writes its leader's address into kube-proxy's ConfigMap, and restarts no pod when that changes.
func TestKubeProxyPodsThatStartedWithTheTargetRefuseTheRemoval(t *testing.T) {
	onlyOnK0s(t)
	c := take(t, unbalanced)
	target := c.kubeProxyServer(nil)
	c.restartKubeProxy()
	c.on(target, "k0s stop")
	successor := c.kubeProxyServer(target)
	c.on(target, "k0s start")
	c.repointWorker(c.APIAddress(), successor.Address())
	c.must(c.AwaitReady())

	refusal := c.remove(target).refused("EndpointIsTarget", "kube-proxy")
	c.isUntouched(target)

	c.repair(refusal)
	c.awaitPlan(target)
	c.removeInService(target)
}

// kubeProxyServer waits until kube-proxy's ConfigMap names k0s's leader, which is not the given host.
func (c cluster) kubeProxyServer(not *realhost.Host) (server *realhost.Host) {
	c.t.Helper()
	c.await("kube-proxy's ConfigMap to name the leader", func(ctx context.Context) error {
		configMap, err := c.Kube.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, "kube-proxy", metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, server = range realhost.Without(c.Controllers(), not) {
			if strings.Contains(configMap.Data["kubeconfig.conf"], "//"+server.Address()+":") {
				return nil
			}
		}
		return fmt.Errorf("it has %s", configMap.Data["kubeconfig.conf"])
	})
	return server
}

func (c cluster) restartKubeProxy() {
	c.t.Helper()
	c.on(c.Host("cp1"), `k0s kubectl --namespace kube-system delete pods --selector k8s-app=kube-proxy
		k0s kubectl --namespace kube-system rollout status daemonset/kube-proxy`)
	c.must(c.AwaitReady())
}
