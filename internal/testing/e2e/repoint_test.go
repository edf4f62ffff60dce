//go:build lab

package e2e

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) wantKubeletsAt(server string, workers ...string) {
	s.t.Helper()
	for _, worker := range workers {
		s.wantText(s.sh(worker, "grep server: /var/lib/k0s/kubelet.conf"), "https://"+s.at(server)+":6443")
		s.awaitHeartbeat(worker)
	}
}

// dependOn makes a setting name a host. What it returns checks that the setting names another, and deletes it.
func (s scene) dependOn(host string) (wantMoved func()) {
	s.t.Helper()
	s.createObject(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cilium-config},
		data: {k8s-service-host: %s}}`, s.at(host))
	return func() {
		s.t.Helper()
		const object = "--context cp2 -n kube-system configmap/cilium-config"
		now := s.operator("kubectl get " + object + " -o jsonpath={.data.k8s-service-host}")
		if now == s.at(host) || now == "" {
			s.t.Errorf("the setting is %q", now)
		}
		s.operator("kubectl delete " + object)
	}
}

func TestRepointMovesWhatTheRefusalNames(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: withWorkers("w1", "w2", "w3")})
	wantMoved := s.dependOn("cp1")
	var met []codes.Code
	refusal := operator{s, &met}.meets(codes.EndpointIsTarget, "remove", "cp1")

	s.run("an address that will not do changes nothing", func(s scene) {
		for address, says := range map[string]string{
			"cp1":                 "being removed",
			s.at("w1"):            "certificate",
			s.at("cp2") + ":6444": "no API server of this cluster answers",
		} {
			s.remove("cp1", "--repoint="+address).refused(codes.EndpointIsTarget, says)
		}
		s.remove("cp1", "--repoint=$(reboot)").refused(codes.BadRequest, "no address")
		s.remove("cp1", "--repoint", "cp2").refused(codes.BadRequest, "--repoint=ADDRESS")
		s.wantUntouched("cp1")
	})
	s.run("a kubelet that cannot be moved is put back, and the next waits", func(s scene) {
		s.sh("w1", "cd /var/lib/k0s && mkdir kubelet.conf.unseat")
		s.remove("cp1", "--repoint").refused(codes.EndpointIsTarget, "the kubelet on w1", "kubelet.conf.unseat")
		s.wantKubeletsAt("cp1", "w1", "w2")
		s.wantIntact("cp1")
		s.sh("w1", "rmdir /var/lib/k0s/kubelet.conf.unseat")
	})
	s.run("what is proved stays when a later write is rejected", func(s scene) {
		s.createObject(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: agent},
			immutable: true, data: {KUBERNETES_SERVICE_HOST: %s}}`, s.at("cp1"))
		ended := s.remove("cp1", "--repoint")
		ended.refused(codes.EndpointIsTarget, "agent was not moved", "immutable")
		s.wantText(ended.State, "keeps the new address")
		s.wantKubeletsAt("cp2", "w1", "w2", "w3")
		s.wantIntact("cp1")
		s.operator("kubectl -n kube-system delete configmap agent")
	})

	refusal.pasted("--repoint").is(op.Removed, s.id("cp1"))
	wantMoved()
}

func TestRepointRevivesTheWorkersOfADeadHost(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: withWorkers("w1", "w2")})
	s.must(s.Host("cp1").PowerOff())
	s.awaitServing("cp2", "cp3")
	s.sh("w1", "mkdir /var/lib/k0s/kubelet.conf.unseat")

	// One that cannot be moved holds up neither the others nor the removal.
	s.remove("cp1", "--gone", "--repoint=cp3").refused(codes.WorkLeft, "is removed", "the kubelet on w1")
	s.wantMembers("cp2", "cp3")
	s.wantKubeletsAt("cp3", "w2")

	s.sh("w1", "rmdir /var/lib/k0s/kubelet.conf.unseat")
	left := s.remove("cp1", "--gone").refused(codes.WorkLeft, "--repoint")
	advice{operator: operator{scene: s}, Refusal: left}.pasted("--repoint").is(op.AlreadyRemoved, s.id("cp1"))
	s.wantKubeletsAt("cp2", "w1")
}

func TestRepointRestartsAgentsAndNoWorkload(t *testing.T) {
	s := newScene(t, lab.Spec{Controllers: true})
	s.dependOn("cp3")
	s.createWorkload("DaemonSet", "kube-system", "cilium", "envFrom: [{configMapRef: {name: cilium-config}}]")
	s.createWorkload("Deployment", "default", "shop", "env: [{name: KUBERNETES_SERVICE_HOST, value: "+s.at("cp3")+"}]")
	const pods = "kubectl -n kube-system get pods -o name --field-selector spec.nodeName!=cp3"
	// While new Nodes are still tainted, the DaemonSet wants no pods, and `rollout status` would pass at once.
	s.operator("kubectl -n kube-system wait daemonset/cilium --for=jsonpath={.status.numberReady}=3")
	before := strings.Fields(s.operator(pods))

	s.remove("cp3").refused(codes.EndpointIsTarget, "can move 1 of these 2")
	s.remove("cp3", "--repoint").refused(codes.EndpointIsTarget, "Deployment default/shop")
	s.operator("kubectl delete deployment shop")
	s.remove("cp3", "--repoint").is(op.Removed, s.id("cp3")).says("restarted the pods of DaemonSet kube-system/cilium")

	after := s.operator(pods)
	if len(before) != 2 || len(strings.Fields(after)) != 2 ||
		strings.Contains(after, before[0]) || strings.Contains(after, before[1]) {
		t.Errorf("want two new pods in the place of %v, got %s", before, after)
	}
}
