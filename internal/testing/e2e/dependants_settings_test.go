//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/shellword"
	"github.com/unseat/unseat/internal/testing/lab"
)

func kubeconfigFor(address string) string {
	return "apiVersion: v1\nkind: Config\nclusters:\n- cluster:\n" +
		"    server: https://" + address + ":6443\n  name: default\n"
}

func (s scene) createWorkload(kind, namespace, name, container string) {
	s.t.Helper()
	s.createObject(
		`{apiVersion: apps/v1, kind: %s, metadata: {namespace: %s, name: %s}, spec: {selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: a}},
		spec: {hostNetwork: true, containers: [{name: main, image: none, %s}]}}}}`,
		kind,
		namespace,
		name,
		container,
	)
}

func TestEachSettingThatNamesTheTargetIsFoundAndItsRepairWorks(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	target, lookalike := s.at("cp3"), s.at("cp3")+"0"
	configMap := `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {%s: %q}}`
	for _, namespace := range []string{"kube-public", "tigera-operator", "network"} {
		s.createNamespace(namespace)
	}
	s.createObject(configMap, "kube-system", "kube-proxy", "kubeconfig.conf", kubeconfigFor(target))
	s.createObject(configMap, "kube-public", "cluster-info", "kubeconfig", kubeconfigFor(target))
	s.createObject(configMap, "kube-system", "kubeadm-config", "ClusterConfiguration",
		"apiServer:\n  certSANs: ["+lookalike+"]\ncontrolPlaneEndpoint: "+target+":6443\n")
	s.createObject(configMap, "tigera-operator", "kubernetes-services-endpoint", "KUBERNETES_SERVICE_HOST", target)
	s.createObject(configMap, "network", "agent", "kubeconfig", kubeconfigFor(target))
	s.createObject(configMap, "kube-system", "other-cluster", "kubeconfig", kubeconfigFor(lookalike))
	s.createWorkload("DaemonSet", "kube-system", "cilium", "env: [{name: KUBERNETES_SERVICE_HOST, value: "+target+"}]")
	s.createWorkload(
		"Deployment",
		"tigera-operator",
		"operator",
		"envFrom: [{configMapRef: {name: kubernetes-services-endpoint}}]",
	)
	s.createWorkload(
		"Deployment",
		"network",
		"router",
		`args: ["--master=https://`+target+`:6443"], envFrom: [{configMapRef: {name: agent}}]`,
	)
	found := []string{
		"kube-system/kube-proxy",
		"kube-public/cluster-info",
		"kube-system/kubeadm-config",
		"tigera-operator/kubernetes-services-endpoint",
		"ConfigMap network/agent",
		"DaemonSet kube-system/cilium",
		"Deployment network/router",
	}

	refusal := s.remove("cp3").
		refused(codes.EndpointIsTarget, append(found, "rollout restart deployment/operator")...)
	if len(refusal.Evidence) != len(found) {
		t.Errorf("want just %q, got %q", found, refusal.Evidence)
	}
	s.unseat("doctor").finding("cp3", found...)
	s.byKubeconfig("doctor").wait().finding("cp3", found...)
	s.unseat("plan", "cp2").is(op.Planned, s.id("cp2"))
	s.wantUntouched("cp3")

	s.repair(refusal.Next)
	s.remove("cp3").is(op.Removed, s.id("cp3"))
	s.wantText(
		s.operator("kubectl -n kube-system get configmap kubeadm-config -o yaml"),
		"["+lookalike+"]",
		"Endpoint: "+s.at("cp1")+":6443",
	)
}

// runProxy runs a process named kube-proxy on a controller, which watches through another's API server.
func (s scene) runProxy(host, server string) {
	s.t.Helper()
	kubectl, err := exec.LookPath("kubectl")
	s.must(err)
	program, err := os.ReadFile(kubectl)
	s.must(err)
	s.must(os.WriteFile(s.Host(host).Path("/usr/local/bin/kube-proxy"), program, 0o755))
	s.sh(
		host,
		"kube-proxy --kubeconfig /var/lib/k0s/pki/admin.conf --server https://"+s.at(
			server,
		)+":6443 get nodes --watch >/var/tmp/watch 2>&1 &",
	)
	s.must(lab.Await("kube-proxy's watch", func(context.Context) error {
		_, err := s.Host(host).Run("grep -q Ready /var/tmp/watch")
		return err
	}))
}

func TestKubeProxyOnK0sIsJudgedByTheAddressThatItStartedWith(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
	s.createObject(`{apiVersion: v1, kind: ConfigMap, data: {kubeconfig.conf: %q},
		metadata: {namespace: kube-system, name: kube-proxy,
		labels: {k0s.k0sproject.io/stack: kubeproxy}}}`, kubeconfigFor(s.at("cp3")))
	proxy := `{apiVersion: v1, kind: Pod, spec: {nodeName: cp2, containers: [{name: main, image: none}]},
		metadata: {namespace: kube-system, name: %s, labels: {k8s-app: kube-proxy}, annotations: {%s}}}`

	s.run("k0s rewrites the ConfigMap, and since 1.34.7 restarts the pods", func(s scene) {
		s.createObject(proxy, "follows", "k0sproject.io/config-hash: abc")
		s.unseat("plan", "cp3").is(op.Planned, s.id("cp3"))
	})
	started := s.createObject(proxy, "keeps", "").GetCreationTimestamp().Time
	s.runProxy("cp2", "cp3")
	s.run("before that, a pod keeps the address", func(s scene) {
		s.remove("cp3").
			refused(codes.EndpointIsTarget, "on cp2 started with the address "+s.at("cp3"), "kubectl replace")
	})
	s.run("even once another controller has written its own", func(s scene) {
		s.must(lab.Await("the next second", func(context.Context) error {
			if time.Since(started) < time.Second {
				return errors.New("objects' times are in whole seconds")
			}
			return nil
		}))
		s.operator(
			fmt.Sprintf(
				"kubectl -n kube-system get cm kube-proxy -o json | sed s/%s/%s/ | kubectl replace -f -",
				s.at("cp3"),
				s.at("cp1"),
			),
		)
		refusal := s.remove("cp3").
			refused(codes.EndpointIsTarget, "kube-proxy on cp2 started with the address "+s.at("cp3"))
		s.unseat("plan", "cp1").is(op.Planned, s.id("cp1"))

		s.repair(refusal.Next)
		s.createObject(proxy, "successor", "")
		s.remove("cp3").is(op.Removed, s.id("cp3"))
	})
}

func TestARoleThatCannotReadTheSettingsIsToldHowToGetThere(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{RBAC: true})
	limited := s.kubeconfigWith(func(config *clientcmdapi.Config) {
		for _, user := range config.AuthInfos {
			user.Impersonate, user.ImpersonateGroups = "operator", []string{"unseat"}
		}
	})
	repository, err := filepath.Abs("../../..")
	s.must(err)
	inRepository := "cd " + shellword.Quote(repository) + " && "
	s.operator(
		inRepository + "grep -v 'deployments\\|configmaps., verbs: .get, list' deploy/rbac.yaml | kubectl apply -f -",
	)

	refusal := s.remove("cp3", "--kubeconfig", limited).
		refused(codes.AccessDenied, "list ConfigMaps", "list DaemonSets")
	s.unseat("doctor", "--kubeconfig", limited).succeeded().says(`"unseen"`, "list ConfigMaps")
	s.operator(inRepository + refusal.Next[strings.LastIndex(refusal.Next, "\n")+1:])
	s.remove("cp3", "--kubeconfig", limited).is(op.Removed, s.id("cp3"))
}
