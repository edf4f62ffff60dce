//go:build lab

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// acknowledged is a write that a client was told of.
type acknowledged struct {
	key string
	at  time.Time
}

// writeThrough has several clients write through each host, and returns what ends them.
func (s scene) writeThrough(hosts []string) (stop func() []acknowledged) {
	ctx, cancel := context.WithCancel(s.t.Context())
	var mu sync.Mutex
	var all []acknowledged
	var writing sync.WaitGroup
	for i, host := range slices.Concat(hosts, hosts) {
		client, err := s.Host(host).Etcd()
		s.must(err)
		writing.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				key := fmt.Sprintf("%d-%06d", i, n)
				attempt, done := context.WithTimeout(ctx, time.Second)
				_, err := client.Put(attempt, "/test/"+key, "")
				if done(); err != nil {
					time.Sleep(10 * time.Millisecond)
					continue
				}
				mu.Lock()
				all = append(all, acknowledged{key, time.Now()})
				mu.Unlock()
			}
		})
	}
	return func() []acknowledged {
		cancel()
		writing.Wait()
		return all
	}
}

// TestChaosOfRecoveries loses a quorum under load, wins it back, and counts the acknowledged writes that are gone.
func TestChaosOfRecoveries(t *testing.T) {
	first, rounds := optionalRounds(t)
	t.Parallel()
	for seed := first; seed < first+rounds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { recoveryRound(t, uint64(seed)) })
	}
}

// How the survivors fare as the quorum is lost.
const (
	runOn     = "run on"
	losePower = "lose power too"
	cutOff    = "were cut off before"
)

func recoveryRound(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 17))
	shape := [][2]int{{1, 3}, {1, 3}, {1, 2}, {2, 5}}[random.IntN(4)]
	fate := []string{runOn, runOn, losePower, cutOff}[random.IntN(4)]
	var hosts []string
	for _, i := range random.Perm(shape[1]) {
		hosts = append(hosts, fmt.Sprint("cp", i+1))
	}
	survivors, lost := slices.Sorted(slices.Values(hosts[:shape[0]])), hosts[shape[0]:]
	spec := lab.Spec{Hosts: lab.Hosts(shape[1])}
	for i, host := range spec.Hosts {
		spec.Hosts[i].APIServer = host.Name == survivors[0]
	}
	s := newScene(t, spec)
	s.must(s.MoveLeader(s.Host(hosts[random.IntN(len(hosts))])))

	stop := s.writeThrough(hosts)
	time.Sleep(time.Duration(300+random.IntN(1000)) * time.Millisecond)
	parted := time.Now()
	if fate == cutOff {
		for _, host := range survivors {
			s.must(s.Host(host).CutLink())
		}
		time.Sleep(time.Duration(2000+random.IntN(2000)) * time.Millisecond)
	}
	var failing sync.WaitGroup
	failures := make([]error, len(hosts))
	for i, host := range hosts {
		if i >= shape[0] || fate == losePower {
			failing.Go(func() { failures[i] = s.Host(host).PowerOff() })
		}
	}
	failing.Wait()
	writes := stop()
	var applied []string
	for i, host := range hosts {
		switch s.must(failures[i]); {
		case i >= shape[0]:
		case fate == losePower:
			s.must(s.Host(host).PowerOn())
		default:
			applied = append(applied, s.keysOn(host)...)
			s.must(s.Host(host).RestoreLink())
		}
	}

	s.unseat(s.recovery(lost)...).is(op.Recovered, 0)
	s.wantRecovered(survivors, lost...)
	kept := s.keysOn(survivors[0])
	for _, host := range survivors[1:] {
		s.wantKeys(host, kept...)
	}
	isKept := func(key string) bool { _, found := slices.BinarySearch(kept, key); return found }
	if i := slices.IndexFunc(applied, func(key string) bool { return !isKept(key) }); i >= 0 {
		t.Errorf("a survivor had applied %s, which is gone", applied[i])
	}
	afterParting, inFlight := 0, 0
	for _, write := range writes {
		switch {
		case isKept(write.key):
		case fate == cutOff && write.at.After(parted):
			afterParting++
		default:
			inFlight++
		}
	}
	if 2*shape[0] >= shape[1] && afterParting+inFlight > 0 {
		t.Errorf("%d acknowledged writes are gone, though each needed a survivor", afterParting+inFlight)
	}
	t.Logf("round | %d | %d of %d | %s | %d | %d | %d",
		seed, shape[0], shape[1], fate, len(writes), afterParting, inFlight)
}
