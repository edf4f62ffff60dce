//go:build lab

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestANodesFinalizerIsAwaitedForAsLongAsRanchersLeaseLasts(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	s.patchObject(s.nodeObjects(), "cp3", "{metadata: {finalizers: [wrangler.cattle.io/managed-etcd-controller]}}")
	removal := s.start("remove", "cp3", "--yes").until("the Node's deletion", func() bool {
		node, err := s.Kube().CoreV1().Nodes().Get(t.Context(), "cp3", metav1.GetOptions{})
		return err == nil && node.DeletionTimestamp != nil
	})
	time.Sleep(47 * time.Second)
	s.patchObject(s.nodeObjects(), "cp3", "{metadata: {finalizers: null}}")
	removal.wait().is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

// It serves for four seconds after SIGTERM, and then notes whether it still has its etcd.
const delayingAPIServer = `cd /etc/kubernetes && cp /bin/sh /tmp/kube-apiserver
echo '{"apiServerArguments":{"shutdown-delay-duration":["0m8s"]}}' >static-pod-resources/config.yaml
setsid /tmp/kube-apiserver -c 'trap "sleep 4; grep -sx etcd /proc/[0-9]*/comm >/tmp/served; exit" TERM
	while :; do sleep 0.1; done' - --kubeconfig=/etc/kubernetes/static-pod-certs/x %s >/dev/null 2>&1 </dev/null &`

func TestAnAPIServerGetsItsShutdownDelay(t *testing.T) {
	for _, flag := range []string{
		"--openshift-config=/etc/kubernetes/static-pod-resources/config.yaml", "--shutdown-delay-duration=1m",
	} {
		t.Run(flag[2:12], func(t *testing.T) {
			slow(t)
			s := newScene(t, lab.Spec{Flavour: lab.OpenShift})
			s.sh("cp3", fmt.Sprintf(delayingAPIServer, flag))
			s.remove("cp3").is(op.Removed, s.id("cp3"))
			s.wantText(s.sh("cp3", "cat /tmp/served || :"), "etcd")
		})
	}
}

func TestWhatOpenShiftsOperatorMakesAgainForTheOldNodeGoesAfterIt(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.OpenShift})
	s.patchObject(s.nodeObjects(), "cp3", "{metadata: {finalizers: [example.org/hold]}}")
	removal := s.start("remove", "cp3", "--yes").until("the Node's deletion", func() bool {
		node, err := s.Kube().CoreV1().Nodes().Get(t.Context(), "cp3", metav1.GetOptions{})
		return err == nil && node.DeletionTimestamp != nil
	})
	s.must(lab.Await("a learner", func(context.Context) error {
		_, err := s.AddUnstartedMember(s.Host("cp3").Address(), true)
		return err
	}))
	// It exists, unless it was deleted too early.
	_, _ = s.Kube().CoreV1().Secrets("openshift-etcd").Create(t.Context(),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "etcd-peer-cp3"}}, metav1.CreateOptions{})
	s.patchObject(s.nodeObjects(), "cp3", "{metadata: {finalizers: null}}")
	removal.wait().is(op.Removed, s.id("cp3")).says("removed learner")
	s.wantMembers("cp1", "cp2")
	s.wantRemoved("cp3")
}
