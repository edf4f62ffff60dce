//go:build real

package realhost_test

import (
	"slices"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// wayToReplace is one way to put a blank host in the place of a healthy controller, and to wipe that.
type wayToReplace struct {
	name            string
	replace         func(c cluster, old, successor *realhost.Host)
	times, silences []time.Duration
}

// BenchmarkReplace replaces the k0s controller that leads etcd and has the floating address, in two ways by turns.
func BenchmarkReplace(b *testing.B) {
	onlyOnK0s(b)
	byUnseat := func(flags ...string) *wayToReplace {
		return &wayToReplace{name: "unseat", replace: func(c cluster, old, successor *realhost.Host) {
			c.unseat(replacement(old, successor, flags...)...).is("Replaced")
		}}
	}
	b.Run("script", func(b *testing.B) {
		benchmarkReplace(b, newCluster, &wayToReplace{name: "script", replace: replaceByScript}, byUnseat("--reset"))
	})
	b.Run("manuals", func(b *testing.B) {
		manuals := &wayToReplace{name: "manuals", replace: replaceByManuals}
		benchmarkReplace(b, newK0sctlCluster, manuals, byUnseat("--reset", "--update-inventory"))
	})
}

func benchmarkReplace(b *testing.B, boot func(testing.TB) cluster, ways ...*wayToReplace) {
	for b.Loop() {
		for _, way := range ways {
			c := boot(b)
			old, successor := c.holder(), c.Host("cp4")
			c.must(successor.Reimage())
			c.must(successor.PrepareForK0sctl())
			c.must(old.Lead())
			longest, began := c.timeSilences(), time.Now()
			way.replace(c, old, successor)
			way.times = append(way.times, time.Since(began))
			c.must(c.AwaitAPI(realhost.FloatingAddress))
			way.silences = append(way.silences, longest())
			c.hasMembers(append(realhost.Without(c.Controllers(), old, successor), successor))
		}
		slices.Reverse(ways)
	}
	b.ReportMetric(0, "ns/op")
	for _, way := range ways {
		b.Log(way.name, way.times, "silences", way.silences)
		b.ReportMetric(median(way.times).Seconds(), way.name+"-s")
		b.ReportMetric(slices.Max(way.silences).Seconds(), way.name+"-silence-s")
	}
}

// copyConfiguration gives a host the files of another's /etc/k0s, with its own address.
func (c cluster) copyConfiguration(from, to *realhost.Host) {
	c.on(to, `echo "$1" | base64 -d | tar -x -C /etc && sed -i "s/$2/$3/" /etc/k0s/k0s.yaml`,
		c.on(from, "tar -c -C /etc k0s/k0s.yaml k0s/containerd.d | base64"), from.Address(), to.Address())
}

// replaceByScript joins with no checks and no undo, waits for the Node, and has unseat remove the old controller.
func replaceByScript(c cluster, old, successor *realhost.Host) {
	c.copyConfiguration(old, successor)
	c.must(successor.InstallK0s(old))
	c.awaitOn(successor, `k0s kubectl get node "$1" --request-timeout 5s | grep -w Ready`, successor.Name)
	c.must(c.Joined(successor))
	c.remove(old, "--reset").removed()
}

// replaceByManuals applies an inventory with the new host, takes k0s's steps to remove a controller, and applies an
// inventory without that.
func replaceByManuals(c cluster, old, successor *realhost.Host) {
	c.copyConfiguration(old, successor)
	c.on(successor, "rm /etc/k0s/k0s.yaml")
	c.must(c.Joined(successor))
	c.must(c.Apply())
	c.awaitOn(successor, `k0s kubectl drain --ignore-daemonsets --delete-emptydir-data "$1" &&
		k0s kubectl delete node "$1"`, old.Name)
	c.awaitOn(old, `k0s etcd leave --peer-address "$1"`, old.Address())
	c.on(old, "k0s stop && k0s reset")
	c.must(c.Left(old))
	c.must(c.Apply())
}
