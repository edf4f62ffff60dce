//go:build real

package realhost_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/realhost"
)

// BenchmarkAddressSilence reports the longest time for which a client of the floating address has
// no answer while its healthy holder, which also leads etcd, is removed.
func BenchmarkAddressSilence(b *testing.B) {
	b.Run("keepalived", func(b *testing.B) { benchmarkSilence(b, func(cluster) {}) })
	b.Run("kube-vip", func(b *testing.B) {
		needKubeVIP(b)
		benchmarkSilence(b, cluster.useKubeVIP)
	})
}

func benchmarkSilence(b *testing.B, prepare func(cluster)) {
	var silences []time.Duration
	for b.Loop() {
		c := newCluster(b)
		prepare(c)
		target := c.holder()
		c.must(target.Lead())
		longest := c.timeSilences()
		c.remove(target).removed()
		c.must(c.AwaitAPI(realhost.FloatingAddress))
		silences = append(silences, longest())
	}
	b.Log("longest silence of each run:", silences)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(silences).Seconds(), "median-s")
	b.ReportMetric(slices.Max(silences).Seconds(), "worst-s")
}

// timeSilences asks the floating address every 20 ms, without waiting for earlier answers.
// The function that it returns ends that, and gives the longest time between two answers.
func (c cluster) timeSilences() (longest func() time.Duration) {
	var (
		mu       sync.Mutex
		answered = time.Now()
		silence  time.Duration
		requests sync.WaitGroup
	)
	noteAnswer := func() {
		mu.Lock()
		defer mu.Unlock()
		silence, answered = max(silence, time.Since(answered)), time.Now()
	}
	ctx, stop := context.WithCancel(c.t.Context())
	requests.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
			requests.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				if c.AskAPI(ctx, realhost.FloatingAddress) == nil {
					noteAnswer()
				}
			})
		}
	})
	return func() time.Duration {
		stop()
		requests.Wait()
		noteAnswer()
		return silence
	}
}

// BenchmarkSideBySide times the removal of a healthy controller by two builds of unseat, which take turns to go first.
func BenchmarkSideBySide(b *testing.B) {
	if baselineBinary == "" {
		b.Skip("this needs a second unseat: add BASELINE=PATH to the make command")
	}
	b.Run("follower", func(b *testing.B) { benchmarkSideBySide(b, cluster.follower) })
	b.Run("leader-and-holder", func(b *testing.B) {
		benchmarkSideBySide(b, func(c cluster) *realhost.Host {
			holder := c.holder()
			c.must(holder.Lead())
			return holder
		})
	})
}

func benchmarkSideBySide(b *testing.B, choose func(cluster) *realhost.Host) {
	type build struct {
		name, binary string
		times        []time.Duration
	}
	builds := []*build{{name: "baseline", binary: baselineBinary}, {name: "unseat", binary: unseatBinary}}
	for b.Loop() {
		for _, build := range builds {
			c := newCluster(b)
			target := choose(c)
			began := time.Now()
			c.startBinary(build.binary, removal(target)...).wait().removed()
			build.times = append(build.times, time.Since(began))
		}
		slices.Reverse(builds)
	}
	b.ReportMetric(0, "ns/op")
	for _, build := range builds {
		b.Log(build.name, build.times)
		b.ReportMetric(median(build.times).Seconds(), build.name+"-s")
	}
}

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
