//go:build real

package realhost_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/unseat/unseat/internal/testing/realhost"
)

func recovery(lost []*realhost.Host, flags ...string) []string {
	args := []string{"recover", "--yes"}
	for _, h := range lost {
		args = append(args, h.Address())
	}
	return append(args, flags...)
}

func (c cluster) powerOff(hosts ...*realhost.Host) {
	c.t.Helper()
	for _, h := range hosts {
		c.must(h.PowerOff())
	}
}

// put writes a ConfigMap. Each try has its own limit, since an API server that has no etcd never answers.
func (c cluster) put(name string) {
	c.t.Helper()
	c.await("the write of "+name, func(ctx context.Context) error {
		mark := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"mark": "yes"}}}
		_, err := c.Kube.CoreV1().ConfigMaps("default").Create(ctx, mark, metav1.CreateOptions{})
		if err != nil && strings.Contains(err.Error(), "already exists") {
			return nil
		}
		return err
	})
}

// hasMarks checks that the ConfigMaps from put are just these.
func (c cluster) hasMarks(want ...string) {
	c.t.Helper()
	var got []string
	c.await("the ConfigMaps", func(ctx context.Context) error {
		list, err := c.Kube.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{LabelSelector: "mark"})
		for i := 0; err == nil && i < len(list.Items); i++ {
			got = append(got, list.Items[i].Name)
		}
		return err
	})
	if slices.Sort(want); !slices.Equal(got, want) {
		c.t.Errorf("the cluster has the writes %v, want %v", got, want)
	}
}

// isRecovered checks what must hold at the moment that a recovery ends.
func (c cluster) isRecovered(lost ...*realhost.Host) {
	c.t.Helper()
	for _, h := range lost {
		c.must(c.Left(h))
		if _, err := c.Kube.CoreV1().Nodes().Get(c.t.Context(), h.Name, metav1.GetOptions{}); err == nil {
			c.t.Errorf("the lost node %s is still there", h)
		}
	}
	c.hasMembers(c.Controllers())
	for _, h := range c.Controllers() {
		c.on(h, `systemctl is-enabled "$1" && cd /var/lib/unseat && ! ls -d fence recovery.d && ls -d before-recovery-*`,
			h.Service())
	}
}

func (c cluster) joinBlank(hosts ...*realhost.Host) {
	c.t.Helper()
	for _, h := range hosts {
		c.must(h.Reimage())
		c.unseat("join", h.Address(), "--yes").is("Joined")
		c.hasJoined(h)
	}
}

// watchMarks starts a real informer, and returns what waits until it has just these ConfigMaps.
func (c cluster) watchMarks() (sees func(want ...string)) {
	cached, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(c.Kube.CoreV1().RESTClient(), "configmaps", "default",
			func(options *metav1.ListOptions) { options.LabelSelector = "mark" }),
		ObjectType: &corev1.ConfigMap{}, Handler: cache.ResourceEventHandlerFuncs{},
	})
	go informer.RunWithContext(c.t.Context())
	return func(want ...string) {
		c.t.Helper()
		slices.Sort(want)
		c.await(fmt.Sprint("the informer to have ", want), func(context.Context) error {
			var got []string
			for _, key := range cached.ListKeys() {
				got = append(got, strings.TrimPrefix(key, "default/"))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				return fmt.Errorf("it has %v", got)
			}
			return nil
		})
	}
}

func TestRecoverOneOfThreeThatLags(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	survivor := c.follower()
	lost := realhost.Without(c.Controllers(), survivor)
	sees := c.watchMarks()
	c.put("kept")
	c.must(survivor.Lead()) // so it has that write
	c.must(lost[0].Lead())
	const peerTraffic = "INPUT -p tcp -m multiport --ports 2380 -j DROP"
	c.on(survivor, "iptables -I "+peerTraffic)
	future := []string{"kept"}
	for i := range 300 { // more than the new cluster writes while the test waits
		future = append(future, fmt.Sprint("lost-", i))
		c.put(future[i+1])
	}
	sees(future...)
	for _, h := range lost {
		// A client that is told of the end connects again at once, to the survivor's old API server.
		c.on(h, "pkill -STOP -x 'k0s|kubelet' && pkill -KILL -x kube-apiserver")
	}
	c.powerOff(lost...)
	c.on(survivor, "iptables -D "+peerTraffic)

	c.unseat("doctor").says("NoQuorum", "unseat recover")
	c.unseat(recovery(lost[:1])...).refused("HostUnreachable", lost[1].Address())
	recovered := c.unseat(recovery(lost)...).is("Recovered").says("each write that " + survivor.Name)
	c.isRecovered(lost...)
	c.put("new")
	c.hasMarks("kept", "new")
	sees("kept", "new")
	c.unseat(recovery(lost)...).refused("BadRequest", "has a quorum")

	c.bootLost(lost)
	c.hasMarks("kept", "new")
	c.hasMembers([]*realhost.Host{survivor})

	c.follow(strings.Join(recovered.FollowUps, "\n"), lost[0].Address()+".*--reset").is("Joined")
	c.hasJoined(lost[0])
	c.powerOff(lost[1])
	c.remove(lost[1], "--gone").succeeded()
	c.joinBlank(lost[1])
	c.hasMarks("kept", "new")
}

// bootLost boots hosts that are a majority of the old cluster, and checks for 20 s that none of them serves.
func (c cluster) bootLost(lost []*realhost.Host) {
	for _, h := range lost {
		c.must(h.PowerOn())
	}
	for _, h := range lost {
		c.awaitOn(h, `{ journalctl -b; cat /var/log/pods/*etcd*/*/*; } 2>&1 | grep -q 'permanently removed from the cluster'`)
	}
	for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(500 * time.Millisecond) {
		for _, h := range lost {
			ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
			if _, err := h.Members(ctx); err == nil || c.AskAPI(ctx, h.Address()) == nil {
				c.t.Errorf("%s serves beside the recovered cluster", h)
			}
			cancel()
		}
	}
	c.must(c.AwaitAPI(realhost.FloatingAddress))
}

func TestRecoverOneOfTwoThatRebooted(t *testing.T) {
	slow(t)
	c := newCluster(t)
	survivor := c.follower()
	others := realhost.Without(c.Controllers(), survivor)
	c.remove(others[0], "--reset").removed()
	c.must(c.Left(others[0]))
	c.must(others[1].Lead())
	c.put("last")
	c.powerOff(others[1], survivor)
	c.must(survivor.PowerOn())

	c.unseat(recovery(others[1:])...).is("Recovered").says("no acknowledged write is lost")
	c.isRecovered(others[1])
	c.hasMarks("last")
	c.joinBlank(others...)
}

func TestRecoverTwoOfFive(t *testing.T) {
	slow(t)
	c := newCluster(t)
	c.joinBlank(c.Host("cp4"), c.Host("cp5"))
	behind, ahead := c.Host("cp2"), c.Host("cp5")
	lost := realhost.Without(c.Controllers(), behind, ahead)
	c.must(lost[0].Lead())
	c.on(behind, `systemctl stop "$1" && { pkill -KILL -x 'etcd|kube-apiserver' || :; }`, behind.Service())
	c.put("last")
	c.must(ahead.Lead())
	c.powerOff(lost...)

	c.unseat(recovery(lost)...).is("Recovered").says("the newest data is on " + ahead.Name)
	c.isRecovered(lost...)
	c.hasMarks("last")
	c.joinBlank(lost[0])
}

func TestRecoverFromBackup(t *testing.T) {
	slow(t)
	c := newCluster(t)
	survivor, dir := c.follower(), t.TempDir()
	lost := realhost.Without(c.Controllers(), survivor)
	sees := c.watchMarks()
	c.put("kept")
	var saved struct{ Backup struct{ Path string } }
	c.must(json.Unmarshal(c.unseat("backup", "--backup-dir", dir).succeeded().stdout.Bytes(), &saved))
	c.put("later")
	c.must(survivor.Lead())
	sees("kept", "later")
	for _, h := range lost {
		c.on(h, "pkill -STOP -x 'k0s|kubelet' && pkill -KILL -x kube-apiserver")
	}
	c.powerOff(lost...)

	whole, err := os.ReadFile(saved.Backup.Path)
	c.must(err)
	whole[len(whole)/2] ^= 1
	damaged := filepath.Join(dir, "damaged.db")
	c.must(os.WriteFile(damaged, whole, 0o600))
	c.unseat(recovery(lost, "--from-backup", damaged)...).refused("BadRequest", "own hash")
	c.unseat(recovery(lost, "--from-backup", saved.Backup.Path)...).refused("ConsentNeeded", "newer than the backup")
	c.on(survivor, `systemctl is-active "$1" && test ! -e /var/lib/unseat/recovery`, survivor.Service())

	c.on(survivor, `systemctl stop "$1"; pkill -KILL -x etcd || :; rm -rf /var/lib/etcd/member /var/lib/k0s/etcd/member`,
		survivor.Service())
	c.unseat(recovery(lost)...).refused("NoQuorum", "--from-backup")
	c.unseat(recovery(lost, "--from-backup", saved.Backup.Path)...).is("Recovered").says("when the backup was taken")
	c.isRecovered(lost...)
	c.hasMarks("kept")
	sees("kept")
	c.joinBlank(lost...)
	c.must(c.Worker().AwaitKubelet(time.Now()))
}
