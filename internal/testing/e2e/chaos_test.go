//go:build lab

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// roundsPerLab bounds what a failed round takes with it, and lets a long run use several labs.
const roundsPerLab = 10

// TestChaos removes random members under random faults. Round n depends on SEED+n alone, except
// for the size of its lab; SEED and ROUNDS come from `make chaos`.
func TestChaos(t *testing.T) {
	t.Parallel()
	seed, rounds := chaosSetting(t, "UNSEAT_CHAOS_SEED", 1), chaosSetting(t, "UNSEAT_CHAOS_ROUNDS", 3)
	faults := chosenFaults(t)
	for first := 0; first < rounds; first += roundsPerLab {
		size := 3 + 2*((seed+first)/roundsPerLab%2)
		t.Run(fmt.Sprintf("%d members from seed %d", size, seed+first), func(t *testing.T) {
			s := newRigScene(t, size)
			acknowledged := map[string]bool{}
			for n := seed + first; n < seed+min(first+roundsPerLab, rounds); n++ {
				s.runInRig(strconv.Itoa(n), func(r *rig) {
					random := rand.New(rand.NewPCG(uint64(n), 0))
					(&chaosRound{rig: r, random: random, seed: n, faults: faults, acknowledged: acknowledged}).play()
				})
			}
		})
	}
}

// chosenFaults returns those whose names match UNSEAT_CHAOS_FAULTS, which is all of them by default.
func chosenFaults(t *testing.T) []chaosFault {
	pattern, err := regexp.Compile(os.Getenv("UNSEAT_CHAOS_FAULTS"))
	lab.Must(t, err)
	faults := slices.DeleteFunc(slices.Clone(chaosFaults), func(f chaosFault) bool { return !pattern.MatchString(f.name) })
	if len(faults) == 0 {
		t.Fatalf("no fault matches %q", pattern)
	}
	return faults
}

// optionalRounds returns the first seed and the number of rounds of a test that `make test` skips.
func optionalRounds(t *testing.T) (seed, rounds int) {
	seed, rounds = chaosSetting(t, "UNSEAT_CHAOS_SEED", 1), chaosSetting(t, "UNSEAT_CHAOS_ROUNDS", 0)
	if rounds == 0 && full {
		rounds = 3
	} else if rounds == 0 {
		t.Skip("only `make chaos` and `make test-full` run it")
	}
	return seed, rounds
}

func chaosSetting(t *testing.T, name string, fallback int) int {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 1 {
		t.Fatalf("%s is %q, and must be a whole number from 1", name, text)
	}
	return value
}

// chaosRound is one removal and one fault.
type chaosRound struct {
	*rig
	random       *rand.Rand
	seed         int
	faults       []chaosFault
	acknowledged map[string]bool

	target string
	victim *lab.Host // some other member
	at     point
	run    *steppedRun
	// expelled is a second member that was meant to go.
	expelled string
	// newcomer is set if the target is replaced.
	newcomer string
}

type chaosFault struct {
	name string
	// strike returns what ends the fault, if anything must.
	strike func(*chaosRound) (repair func())
}

// runTerminated is the one fault after which a run may need a person.
const runTerminated = "run terminated"

func lasting(victim string) func(*chaosRound) func() {
	return func(c *chaosRound) func() { return c.run.crash(victim, c.at.step) }
}

var chaosFaults = []chaosFault{
	{"worker killed", func(c *chaosRound) func() { return crashes["worker"](c.run) }},
	{"Temporal killed", func(c *chaosRound) func() { return crashes["server"](c.run) }},
	{"SSH cut", func(c *chaosRound) func() { return crashes["ssh"](c.run) }},
	{"worker paused", func(c *chaosRound) func() {
		wake := c.run.pauseWorker()
		c.run.addWorker()
		return func() {
			wake()
			c.run.linger()
		}
	}},
	{"run cancelled", func(c *chaosRound) func() {
		_ = c.temporal.CancelWorkflow(c.t.Context(), c.run.name, "") // it may have ended
		return func() {}
	}},
	{runTerminated, func(c *chaosRound) func() {
		_ = c.temporal.TerminateWorkflow(c.t.Context(), c.run.name, "", "chaos") // it may have ended
		return c.run.linger
	}},
	{"survivor off", func(c *chaosRound) func() {
		c.must(c.victim.PowerOff())
		return c.repairLater(c.outage(), c.victim.PowerOn)
	}},
	{"survivor hung", func(c *chaosRound) func() {
		c.must(c.victim.PauseEtcd())
		return c.repairLater(c.outage(), c.victim.ResumeEtcd)
	}},
	{"survivor cut off", func(c *chaosRound) func() {
		c.must(c.victim.CutLink())
		return c.repairLater(c.outage(), c.victim.RestoreLink)
	}},
	{"target rebooted", func(c *chaosRound) func() {
		c.must(c.Host(c.target).PowerOff())
		return c.repairLater(2*time.Second, c.Host(c.target).PowerOn)
	}},
	{"target's disk full", lasting("disk")},
	{"target's systemd fails", lasting("systemd")},
	{"target's configuration broken", lasting("configuration")},
	{"webhook lost", lasting("webhook")},
	{"webhook denies", func(c *chaosRound) func() {
		return c.repairLater(time.Hour, c.run.rejectNodeWrites("a change freeze is on"))
	}},
	{"outside change", (*chaosRound).changeMembership},
	{"rival removal", func(c *chaosRound) func() {
		rival := c.start("remove", c.victim.Name(), "--yes")
		return func() {
			switch ended := rival.wait(); {
			case ended.status == 0:
				c.expelled = c.victim.Name()
				c.wantNoObjects(c.expelled)
			case ended.Refusal == nil || ended.status != 3:
				c.t.Fatalf("the rival neither succeeded nor refused\n%s", ended.transcript)
			}
		}
	}},
}

// outage is for ever, where the cluster must commit without the victim. That is anywhere but in a
// cluster of three whose proof for the leave may have been made, or in a replacement.
func (c *chaosRound) outage() time.Duration {
	if c.newcomer != "" || len(c.Hosts()) == 3 && (c.at.step == op.EtcdLeave || c.at.step == op.Cleanup ||
		c.at.step == op.StopHost && c.at.moment != beforeEffect && c.run.held == nil) {
		return 8 * time.Second
	}
	return time.Hour
}

// changeMembership removes another of five members, or adds a learner.
func (c *chaosRound) changeMembership() (repair func()) {
	if len(c.Hosts()) == 5 && c.random.IntN(2) == 0 {
		c.must(c.RemoveMember(c.victim.MemberID()))
		c.expelled = c.victim.Name()
		return func() {}
	}
	// etcd takes no new member while a voter is stopped.
	if c.run.held == nil || c.service(c.target) != "active enabled" {
		c.run.advance(point{op.EtcdLeave, beforeReply}, c.run.ended)
	}
	id, err := c.AddUnstartedMember(c.Address(200), true)
	c.must(err)
	return func() { c.must(c.RemoveMember(id)) }
}

func (c *chaosRound) play() {
	hosts := c.Hosts()
	order := c.random.Perm(len(hosts))
	if order[0]+order[1] == 1 {
		order[1] = order[2] // one of the two API servers is spared
	}
	c.target, c.victim = hosts[order[0]].Name(), hosts[order[1]]
	steps := slices.DeleteFunc(slices.Clone(crashSteps), func(step op.Step) bool {
		return slices.Contains([]op.Step{op.Undo, op.Revive, op.Repoint, op.UpdateSANs}, step) // no plan here has these
	})
	// The later steps are the dangerous ones.
	c.at = point{steps[max(c.random.IntN(len(steps)), c.random.IntN(len(steps)))], moments[c.random.IntN(2)]}
	fault := c.faults[c.random.IntN(len(c.faults))]
	request := op.Request{
		Host: c.target, Reset: c.random.IntN(2) == 0, Replan: c.random.IntN(2) == 0, AllowDegraded: c.random.IntN(2) == 0,
	}
	leader, delay := hosts[c.random.IntN(len(hosts))], time.Duration(c.random.IntN(2)*c.random.IntN(80))*time.Millisecond
	if c.at.step == op.HandOver {
		leader = c.Host(c.target)
	}
	c.t.Logf("%s, led by %s: %s %s after %s (victim %s)",
		explain.Writer{}.RemoveCommand(request), leader.Name(), fault.name, delay, c.at, c.victim.Name())

	c.must(c.MoveLeader(leader))
	stopWriter := c.write()
	c.run = c.begin(request)
	repair := func() {}
	if c.run.advance(c.at, c.run.ended) {
		if delay > 0 {
			c.run.proceed()
			time.Sleep(delay)
		}
		repair = fault.strike(c)
	} else {
		fault.name = "none" // an election has made the step needless
	}
	result := c.run.finish()
	if needsWayOut(result) && fault.name != runTerminated {
		c.t.Fatalf("the run needs a person, since it ended as %s: %v", endOf(result), c.run.err)
	}
	c.wantCommit()
	repair()
	ended := c.settle(result)
	written := stopWriter()
	c.wantAcknowledged()
	c.t.Logf("round | %d | %d | %s | %s | %s | %d", c.seed, len(hosts), fault.name, c.at, ended, written)
	c.rejoinAll()
}

// settle takes the way out if the result names one, and checks that nothing is stranded.
func (c *chaosRound) settle(result op.Result) (ended string) {
	c.awaitOthers(c.target, c.expelled)
	ended, removed := endOf(result), result.Refusal == nil
	if needsWayOut(result) {
		ended += ", then way out"
		removed = c.takeWayOut(c.target, c.random.IntN(2) == 0)
	}
	var stay []string
	for _, host := range c.Hosts() {
		if name := host.Name(); name != c.expelled && (name != c.target || !removed) {
			stay = append(stay, name)
		}
	}
	c.wantMembers(stay...)
	c.wantIntact(stay...)
	if c.wantFreeClaim(); removed {
		c.wantRemoved(c.target)
	}
	return ended
}

// put writes a key through one member, and reports whether etcd acknowledged it.
func (c *chaosRound) put(ctx context.Context, through *lab.Host, key string) error {
	member, err := through.Etcd()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, err = member.Put(ctx, key, key)
	return err
}

// write keeps writing through each member in turn.
func (c *chaosRound) write() (stop func() (written int)) {
	ctx, cancel := context.WithCancel(c.t.Context())
	hosts, count := c.Hosts(), make(chan int, 1)
	go func() {
		written := 0
		for n := 0; ctx.Err() == nil; n++ {
			if key := fmt.Sprintf("/chaos/%d/%d", c.seed, n); c.put(ctx, hosts[n%len(hosts)], key) == nil {
				c.acknowledged[key] = true
				written++
			}
			time.Sleep(50 * time.Millisecond)
		}
		count <- written
	}()
	return func() int {
		cancel()
		return <-count
	}
}

// wantCommit checks that the cluster has a quorum, with a lasting fault still in place.
func (c *chaosRound) wantCommit() {
	c.t.Helper()
	hosts, n := c.Hosts(), 0
	c.must(lab.Await("the cluster to commit", func(ctx context.Context) error {
		n++
		return c.put(ctx, hosts[n%len(hosts)], "/quorum")
	}))
}

// wantAcknowledged checks that every member has every write that was ever acknowledged in this lab.
func (c *chaosRound) wantAcknowledged() {
	c.t.Helper()
	members := c.members()
	for _, host := range c.Hosts() {
		if !slices.Contains(members, c.id(host.Name())) {
			continue
		}
		member, err := host.Etcd()
		c.must(err)
		var stored *clientv3.GetResponse
		c.must(lab.Await("a quorum read on "+host.Name(), func(ctx context.Context) (err error) {
			stored, err = member.Get(ctx, "/chaos/", clientv3.WithPrefix(), clientv3.WithKeysOnly())
			return err
		}))
		found := 0
		for _, pair := range stored.Kvs {
			if c.acknowledged[string(pair.Key)] {
				found++
			}
		}
		if found != len(c.acknowledged) || found == 0 {
			c.t.Fatalf("%s has %d of %d acknowledged writes", host.Name(), found, len(c.acknowledged))
		}
	}
}
