//go:build real

package realhost_test

import (
	"context"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// These force one survivor with no checks, and start it again without the force. An API server that is only
// asked to end would keep its port for a minute.
const (
	forceK0s = `systemctl stop k0scontroller
		cp -a /var/lib/k0s/etcd /var/lib/k0s/etcd.old
		systemctl set-environment ETCD_FORCE_NEW_CLUSTER=true
		systemctl start k0scontroller
		systemctl unset-environment ETCD_FORCE_NEW_CLUSTER
		until curl -fsk --cert /var/lib/k0s/pki/admin.crt --key /var/lib/k0s/pki/admin.key \
			https://127.0.0.1:6443/readyz; do sleep 0.1; done
		systemctl restart k0scontroller`
	forceKubeadm = `systemctl stop kubelet
		pkill -KILL -x 'kube-apiserver|etcd'
		while pgrep -x etcd; do sleep 0.1; done
		cp -a /var/lib/etcd /var/lib/etcd.old
		sed -i 's/^\( *\)- etcd$/&\n\1- --force-new-cluster/' /etc/kubernetes/manifests/etcd.yaml
		systemctl start kubelet
		until curl -fsk -m 1 https://127.0.0.1:6443/readyz; do sleep 0.1; done
		sed -i '/- --force-new-cluster$/d' /etc/kubernetes/manifests/etcd.yaml
		while pgrep -f '^etcd --force-new-cluster'; do sleep 0.1; done`
)

// BenchmarkRecover loses two of three controllers. It times, by turns for a script and for unseat, the first write that
// the API takes, and the end of the last time in which it takes none.
func BenchmarkRecover(b *testing.B) {
	type way struct {
		name          string
		first, steady []time.Duration
	}
	ways := []*way{{name: "script"}, {name: "unseat"}}
	for b.Loop() {
		for _, way := range ways {
			first, steady := newCluster(b).timeRecovery(way.name)
			way.first, way.steady = append(way.first, first), append(way.steady, steady)
		}
		slices.Reverse(ways)
	}
	b.ReportMetric(0, "ns/op")
	for _, way := range ways {
		b.Log(way.name, "first", way.first, "steady", way.steady)
		b.ReportMetric(median(way.first).Seconds(), way.name+"-first-s")
		b.ReportMetric(median(way.steady).Seconds(), way.name+"-steady-s")
	}
}

func (c cluster) timeRecovery(way string) (first, steady time.Duration) {
	survivor := c.follower()
	lost := realhost.Without(c.Controllers(), survivor)
	c.powerOff(lost...)
	time.Sleep(10 * time.Second) // nobody is faster
	stop := c.timeWrites()
	switch {
	case way == "unseat":
		c.unseat(recovery(lost)...).is("Recovered")
	case onK0s():
		c.on(survivor, forceK0s)
	default:
		c.on(survivor, forceKubeadm)
	}
	c.put("afterwards")
	return stop()
}

// timeWrites changes a Namespace ten times a second, until what it returns is called.
func (c cluster) timeWrites() (stop func() (first, steady time.Duration)) {
	var first, steady time.Duration
	began, ending, ended := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for failing := true; ; time.Sleep(100 * time.Millisecond) {
			ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
			patch := `{"metadata":{"annotations":{"written":"` + time.Now().String() + `"}}}`
			_, err := c.Kube.CoreV1().Namespaces().Patch(ctx, "default", types.MergePatchType, []byte(patch),
				metav1.PatchOptions{})
			if cancel(); err == nil && failing {
				if steady = time.Since(began); first == 0 {
					first = steady
				}
			}
			failing = err != nil
			select {
			case <-ending:
				if !failing || c.t.Context().Err() != nil {
					return
				}
			default:
			}
		}
	}()
	return func() (time.Duration, time.Duration) {
		close(ending)
		<-ended
		return first, steady
	}
}
