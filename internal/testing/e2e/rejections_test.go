//go:build lab

package e2e

import (
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// addWebhook installs a webhook, and returns what removes it.
func (s scene) addWebhook(hook lab.Webhook) (remove func()) {
	s.t.Helper()
	drop, err := s.AddWebhook(hook)
	s.must(err)
	return func() { s.must(drop()) }
}

// withoutWritesTo returns a kubeconfig whose user may do all but write these core resources.
func (s scene) withoutWritesTo(user string, resources ...string) string {
	s.t.Helper()
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1"
	writable := strings.Join([]string{"", "nodes", "nodes/status", "configmaps", "pods", "pods/eviction", ""}, ",")
	for _, resource := range resources {
		writable = strings.Replace(writable, ","+resource+",", ",", 1)
	}
	s.createObject(`{%s, kind: ClusterRole, metadata: {name: %s}, rules: [
		{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch, delete]},
		{apiGroups: [""], resources: [%s], verbs: ["*"]}]}`, rbac, user, strings.Trim(writable, ","))
	s.createObject(`{%s, kind: ClusterRoleBinding, metadata: {name: %s}, roleRef: {kind: ClusterRole, name: %[2]s},
		subjects: [{kind: User, name: %[2]s}]}`, rbac, user)
	return s.kubeconfigWith(func(config *api.Config) {
		for _, login := range config.AuthInfos {
			login.Impersonate = user
		}
	})
}

// atOnce checks that no step was tried again after an error.
func (e ending) atOnce() ending {
	e.t.Helper()
	for line := range strings.Lines(e.transcript) {
		if strings.Contains(line, "last error:") && !strings.Contains(line, "its worker stopped answering") {
			e.t.Fatalf("a step was retried\n%s", e.transcript)
		}
	}
	return e
}

func TestARejectedWriteEndsItsStepAtOnceAndLeavesNothingToUndo(t *testing.T) {
	s := newScene(t, lab.Spec{RBAC: true})
	s.placePod("web", "cp3", func(*corev1.Pod) {})
	create := []registrationv1.OperationType{registrationv1.Create}
	untouched := func(s scene) {
		s.wantIntact("cp3")
		s.wantUntouched("cp3")
		s.wantFreeClaim()
	}
	for _, c := range []struct {
		name string
		hook lab.Webhook
		says string
	}{
		{"the claim", lab.Webhook{Resources: []string{"configmaps"}, Operations: create}, "write the claim"},
		{"the cordon, with no server", lab.Webhook{}, "does not answer"},
		{"the cordon, in its own words", lab.Webhook{Denial: "a change freeze is on"}, "a change freeze is on"},
		{"an eviction", lab.Webhook{Resources: []string{"pods/eviction"}, Operations: create}, "default/web"},
	} {
		s.run("a webhook rejects "+c.name, func(s scene) {
			defer s.addWebhook(c.hook)()
			s.remove("cp3").atOnce().refused(codes.AdmissionDenied, lab.WebhookName, c.says)
			untouched(s)
		})
	}
	for user, resource := range map[string]string{"no-claim": "configmaps", "no-cordon": "nodes"} {
		s.run("RBAC forbids writes to "+resource, func(s scene) {
			s.remove("cp3", "--kubeconfig", s.withoutWritesTo(user, resource)).atOnce().
				refused(codes.AccessDenied, resource, "rbac.yaml")
			untouched(s)
		})
	}
	s.run("after the leave, the claim is freed", func(s scene) {
		removeWebhook := s.addWebhook(lab.Webhook{
			Operations: []registrationv1.OperationType{registrationv1.Delete}, Denial: "nodes are protected",
		})
		left := s.remove("cp3").atOnce().refused(codes.WorkLeft, lab.WebhookName, "nodes are protected")
		s.wantFreeClaim()
		removeWebhook()
		s.follow(left).succeeded()
		s.wantRemoved("cp3")
	})
}

func TestADeadMemberGoesThoughAWebhookHasLostItsServer(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.placePod("web", "cp3", func(*corev1.Pod) {})
	s.must(s.Host("cp3").PowerOff())
	s.addWebhook(lab.Webhook{
		Resources:  []string{"nodes", "pods/eviction"},
		Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
	})
	removed := s.remove("cp3", "--gone").atOnce().is(op.Removed, s.id("cp3")).
		says("without a cordon", "left to go with the Node", lab.WebhookName)
	if changes := strings.Join(removed.Changes, "\n"); strings.Contains(changes, "cordoned") {
		t.Errorf("the record has a cordon that never happened:\n%s", changes)
	}
	s.wantNoObjects("cp3")
	s.wantFreeClaim()
}

func TestAWebhookWhoseServerTheDrainMayHaveEvictedIsWaitedFor(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.placePod("webhook-server", "cp3", func(*corev1.Pod) {})
	removeWebhook := s.addWebhook(lab.Webhook{Operations: []registrationv1.OperationType{registrationv1.Delete}})
	removal := s.start("remove", "cp3", "--yes").says("failed calling webhook")
	removeWebhook()
	removal.wait().is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}
