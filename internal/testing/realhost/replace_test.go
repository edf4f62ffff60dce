//go:build real

package realhost_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// TestReplace is one story, since a cluster takes long to boot. Without UNSEAT_TEST_FULL it ends after one replacement.
func TestReplace(t *testing.T) {
	c, whole := newCluster(t), os.Getenv("UNSEAT_TEST_FULL") != ""
	chapter := func(name string, test func(cluster)) {
		if !t.Run(name, func(t *testing.T) { test(cluster{c.savedCluster, t}) }) {
			t.FailNow()
		}
	}
	first := c.holder()
	others := realhost.Without(c.Controllers(), first)
	second, third, cp4, cp5, cp6 := others[0], others[1], c.Host("cp4"), c.Host("cp5"), c.Host("cp6")

	chapter("a newcomer that cannot reach its peers", func(c cluster) { c.refuseCutOff(first, cp4) })

	w := c.deploy(first, second)
	keptServing, keptWrites, keptVoters := w.watch(c.Controllers()...), c.write(), c.watchVoters(3)
	chapter("a healthy controller", func(c cluster) { c.replaceLeader(first, cp4) })
	if whole {
		chapter("the second, killed and resumed", func(c cluster) { c.replaceWithKill(second, cp5) })
		chapter("the third", func(c cluster) {
			c.must(cp6.Reimage())
			c.replace(third, cp6, "--reset")
			c.isWiped(third)
		})
	}
	keptVoters()
	keptServing()
	if whole {
		chapter("a dead controller", func(c cluster) {
			c.must(cp6.PowerOff())
			c.replace(cp6, second, "--gone")
		})
		chapter("the same host, re-imaged", func(c cluster) { c.replaceReimaged(cp5) })
		chapter("a join that fails is undone", func(c cluster) { c.failToJoin(third) })
		chapter("a removed host brought back", func(c cluster) { c.bringBack(first) })
		chapter("the same host, healthy", func(c cluster) {
			c.unseat("replace", cp4.Address(), "--yes").is("Replaced")
			c.hasJoined(cp4)
		})
	}
	keptWrites()
	w.isWell(nil)
}

func replacement(old, successor *realhost.Host, flags ...string) []string {
	return append([]string{"replace", old.Address(), successor.Address(), "--yes"}, flags...)
}

func (c cluster) replace(old, successor *realhost.Host, flags ...string) {
	c.t.Helper()
	c.unseat(replacement(old, successor, flags...)...).is("Replaced")
	c.must(c.Left(old))
	c.hasJoined(successor)
	c.isGone(old)
}

// hasJoined checks what must hold at the moment that a join ends.
func (c cluster) hasJoined(h *realhost.Host) {
	c.t.Helper()
	c.must(c.Joined(h))
	c.must(c.AskAPI(c.t.Context(), h.Address()))
	c.hasMembers(c.Controllers())
	c.on(h, `systemctl is-enabled "$1" && [ "$(ls /var/lib/unseat/join)" = state ] && pgrep -x keepalived`, h.Service())
	if address := c.node(h).Status.Addresses[0].Address; address != h.Address() {
		c.t.Errorf("node %s has the address %s", h, address)
	}
	c.hasNoJoinToken()
}

func (c cluster) node(h *realhost.Host) *corev1.Node {
	c.t.Helper()
	node, err := c.Kube.CoreV1().Nodes().Get(c.t.Context(), h.Name, metav1.GetOptions{})
	c.must(err)
	return node
}

func (c cluster) hasNoJoinToken() {
	c.t.Helper()
	secrets, err := c.Kube.CoreV1().Secrets(metav1.NamespaceSystem).List(c.t.Context(), metav1.ListOptions{})
	c.must(err)
	for _, secret := range secrets.Items {
		if strings.Contains(string(secret.Data["description"]), "unseat") {
			c.t.Errorf("the token %s is still valid", secret.Name)
		}
	}
}

func (c cluster) refuseCutOff(old, h *realhost.Host) {
	c.must(h.Reimage())
	peer := c.otherThan(old).Address()
	c.on(h, `iptables -A OUTPUT -p tcp -d "$1" --dport 2380 -j DROP`, peer)
	c.unseat(replacement(old, h)...).refused("HostUnfit", peer+":2380")
	c.on(h, "iptables -F OUTPUT && test ! -e /var/lib/unseat")
	c.isWiped(h)
	c.isUntouched(old)
}

// replaceLeader replaces a controller that leads etcd, has the floating address, and differs from the others.
func (c cluster) replaceLeader(old, h *realhost.Host) {
	taint := corev1.Taint{Key: "example.org/quiet", Effect: corev1.TaintEffectPreferNoSchedule}
	mark := `kubectl label node "$0" example.org/rack=7 && kubectl taint node "$0" "$1"`
	c.must(c.Command("sh", "-c", mark, old.Name, taint.ToString()).Run())
	if onK0s() {
		c.on(h, "rm /usr/local/bin/k0s")
	} else {
		c.on(h, "mkdir -p /var/lib/etcd/lost+found")
	}
	c.must(old.Lead())

	c.replace(old, h)

	hasTaint := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
	if node := c.node(h); node.Labels["example.org/rack"] != "7" || !slices.ContainsFunc(node.Spec.Taints, hasTaint) {
		c.t.Errorf("node %s has the labels %v and the taints %v", h, node.Labels, node.Spec.Taints)
	}
	if kept, _ := c.Command("grep", "-rlaE", "PRIVATE KEY|token: ", "state").Output(); len(kept) > 0 {
		c.t.Errorf("a secret is in %s", kept)
	}
}

func (c cluster) replaceWithKill(old, h *realhost.Host) {
	c.must(h.Reimage())
	run := c.start(replacement(old, h, "--reset")...)
	c.awaitOn(h, "grep -q started /var/lib/unseat/join/state")
	run.kill()
	c.replace(old, h, "--reset")
	c.isWiped(old)
}

func (c cluster) replaceReimaged(h *realhost.Host) {
	id, err := h.MemberID(c.t.Context())
	c.must(err)
	c.must(h.Reimage())
	c.unseat("replace", h.Address(), "--yes").refused("NoIdentity", "unseat replace", "--member-id "+id)
	c.unseat("replace", h.Address(), "--member-id", id, "--yes").is("Replaced")
	c.hasJoined(h)
	c.unseat("replace", h.Address(), "--member-id", id, "--yes").is("AlreadyReplaced")
}

// failToJoin gives the host a way to its peers that lets a connection be made and carries nothing, as a wrong MTU does.
func (c cluster) failToJoin(h *realhost.Host) {
	c.on(h, `iptables -I OUTPUT -p tcp --dport 2380 --tcp-flags PSH PSH -j DROP`)
	c.unseat("join", h.Address(), "--yes", "--join-timeout", "30s").refused("Failed", "for its member to start")
	c.on(h, `iptables -F OUTPUT && ! pgrep --runstates DRS --exact "etcd|k0s|kube-apiserver|kubeadm|keepalived"`)
	c.isWiped(h)
	c.hasMembers(c.Controllers())
	c.hasNoJoinToken()
}

func (c cluster) bringBack(h *realhost.Host) {
	c.unseat("join", h.Address(), "--yes").refused("ConsentNeeded", "--reset")
	c.unseat("join", h.Address(), "--yes", "--reset").is("Joined")
	c.hasJoined(h)
	c.unseat("join", h.Address(), "--yes").is("AlreadyJoined")
}

// inBackground runs work until the function that it returns is called.
func (c cluster) inBackground(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var working sync.WaitGroup
	working.Go(func() { work(ctx) })
	return func() {
		cancel()
		working.Wait()
	}
}

func (c cluster) watchVoters(least int) (kept func()) {
	var failure error
	stop := c.inBackground(func(ctx context.Context) { failure = c.WatchVoters(ctx, least) })
	return func() {
		stop()
		c.must(failure)
	}
}

// write makes ConfigMaps through the floating address. The function that it returns ends that, and fails the test
// unless each one that was acknowledged is there.
func (c cluster) write() (kept func()) {
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(c.Home(), ".kube/config"))
	c.must(err)
	config.Timeout, config.QPS, config.NextProtos = 2*time.Second, -1, []string{"http/1.1"}
	client, err := kubernetes.NewForConfig(config)
	c.must(err)
	var acknowledged []string
	stop := c.inBackground(func(ctx context.Context) {
		for n, tick := 0, time.Tick(100*time.Millisecond); ctx.Err() == nil; n++ {
			entry := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("write-", n)}}
			if _, err := client.CoreV1().ConfigMaps(namespace).Create(ctx, entry, metav1.CreateOptions{}); err == nil {
				acknowledged = append(acknowledged, entry.Name)
			}
			<-tick
		}
	})
	return func() {
		stop()
		stored, err := c.Kube.CoreV1().ConfigMaps(namespace).List(c.t.Context(), metav1.ListOptions{})
		c.must(err)
		lost := slices.DeleteFunc(slices.Clone(acknowledged), func(name string) bool {
			return slices.ContainsFunc(stored.Items, func(entry corev1.ConfigMap) bool { return entry.Name == name })
		})
		if c.t.Logf("%d writes were acknowledged", len(acknowledged)); len(lost) > 0 || len(acknowledged) == 0 {
			c.t.Errorf("these were lost: %v", lost)
		}
	}
}
