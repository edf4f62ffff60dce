//go:build real

package realhost_test

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/realhost"
)

// clusterPrograms matches the names of the processes that a stopped host must not have.
const clusterPrograms = "k0s|etcd|kubelet|kube-apiserver|kube-controller|kube-scheduler|keepalived|kube-vip"

// isGone checks what must hold at the moment that a removal ends, and so waits for nothing.
func (c cluster) isGone(target *realhost.Host) {
	c.t.Helper()
	if !c.NoBalancer {
		c.addressHasLeft(target)
	}
	if target.On() {
		if left := c.on(target, `pgrep --list-name --exact --runstates DRS "$1" || :`, clusterPrograms); left != "" {
			c.t.Errorf("%s still runs:\n%s", target, left)
		}
	}
	c.hasMembers(realhost.Without(c.Controllers(), target))
	_, err := c.Kube.CoreV1().Nodes().Get(c.t.Context(), target.Name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		c.t.Errorf("want node %s deleted, got the error %v", target, err)
	}
}

func (c cluster) addressHasLeft(target *realhost.Host) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), lab.Patience)
	defer cancel()
	if slices.Contains(c.AddressHolders(), target) {
		c.t.Errorf("%s still has the floating address", target)
	} else if err := c.AskAPI(ctx, realhost.FloatingAddress); err != nil {
		c.t.Errorf("the floating address does not answer: %v", err)
	}
}

func (c cluster) hasMembers(hosts []*realhost.Host) {
	c.t.Helper()
	var want, got []string
	for _, h := range hosts {
		want = append(want, h.Name)
	}
	c.await("etcd's member list", func(ctx context.Context) (err error) {
		got, err = hosts[0].Members(ctx)
		return err
	})
	if !slices.Equal(got, want) {
		c.t.Errorf("etcd's members are %v, want %v", got, want)
	}
}

// isWell checks that the hosts other than the one that has gone, which may be nil, still work as a cluster.
func (w *workload) isWell(gone *realhost.Host) {
	w.t.Helper()
	if w.t.Failed() {
		w.t.FailNow() // the waits below would take minutes to fail too
	}
	ended, staying := time.Now(), realhost.Without(w.Hosts, gone)
	w.awaitNewService(staying)
	w.awaitReplicas(gone)
	for _, h := range staying {
		w.must(h.AwaitKubelet(ended))
	}
}

// isUntouched checks that the target is a working part of the cluster, as before a run.
func (c cluster) isUntouched(target *realhost.Host) {
	c.t.Helper()
	c.on(target, `systemctl is-enabled "$1" && systemctl is-active "$1"`, target.Service())
	c.hasMembers(c.Controllers())
	node, err := c.Kube.CoreV1().Nodes().Get(c.t.Context(), target.Name, metav1.GetOptions{})
	if c.must(err); node.Spec.Unschedulable {
		c.t.Errorf("node %s is cordoned", target)
	}
}

// isWiped checks that no key, kubeconfig, token or etcd data is left in the distribution's folders or in others.
func (c cluster) isWiped(target *realhost.Host, others ...string) {
	c.t.Helper()
	const list = `find "$@" -type f \( -name '*.key' -o -name '*.pem' -o -name '*.conf' -o -name '*token' \
		-o -name '*.wal' -o -name db -o -name '*.db' \) 2>/dev/null || :`
	if left := c.on(target, list, slices.Concat(c.Distribution.DataFolders, others)...); left != "" {
		c.t.Errorf("the wipe left on %s:\n%s", target, left)
	}
}

// staysOutAfterReboot checks that the next boot starts nothing of the cluster.
func (c cluster) staysOutAfterReboot(target *realhost.Host) {
	c.t.Helper()
	c.must(target.PowerOff())
	c.must(target.PowerOn())
	c.awaitOn(target, "systemctl is-active multi-user.target")
	if started := c.on(target, `pgrep --list-name --exact "$1" || :`, clusterPrograms); started != "" {
		c.t.Errorf("after a reboot, %s runs:\n%s", target, started)
	}
}
