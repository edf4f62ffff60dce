//go:build lab

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// TestChaosOfReplacements replaces a random one of three members with the blank host, under a random fault. The host
// that has gone is the next round's blank one.
func TestChaosOfReplacements(t *testing.T) {
	seed, rounds := optionalRounds(t)
	t.Parallel()
	for first := 0; first < rounds; first += roundsPerLab {
		t.Run(fmt.Sprint("from seed ", seed+first), func(t *testing.T) {
			s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
			for _, host := range s.Hosts() {
				s.must(host.AllowRejoin())
			}
			blank, acknowledged := s.addBlank("cp4").Name(), map[string]bool{}
			for n := seed + first; n < seed+min(first+roundsPerLab, rounds); n++ {
				s.runInRig(strconv.Itoa(n), func(r *rig) {
					c := &chaosRound{rig: r, random: rand.New(rand.NewPCG(uint64(n), 1)), seed: n, acknowledged: acknowledged}
					c.newcomer = blank
					c.playReplacement()
					blank = c.target
				})
			}
		})
	}
}

func replacementFaults() []chaosFault {
	faults := slices.DeleteFunc(slices.Clone(chaosFaults), func(fault chaosFault) bool {
		return fault.name == "outside change" || fault.name == "rival removal" // the model check has these
	})
	return append(faults, chaosFault{"newcomer rebooted", func(c *chaosRound) func() {
		c.must(c.Host(c.newcomer).PowerOff())
		return c.repairLater(2*time.Second, c.Host(c.newcomer).PowerOn)
	}})
}

func (c *chaosRound) playReplacement() {
	members := slices.DeleteFunc(c.Hosts(), func(host *lab.Host) bool { return host.Name() == c.newcomer })
	order, faults := c.random.Perm(len(members)), replacementFaults()
	c.target, c.victim = members[order[0]].Name(), members[order[1]]
	steps := append(slices.Clone(joinSteps), op.Identify, op.TakeClaim)
	c.at = point{steps[c.random.IntN(len(steps))], moments[c.random.IntN(2)]}
	fault, delay := faults[c.random.IntN(len(faults))], time.Duration(c.random.IntN(300))*time.Millisecond
	c.t.Logf("%s for %s: %s %s after %s (victim %s)", c.newcomer, c.target, fault.name, delay, c.at, c.victim.Name())

	stopWriter := c.write()
	// A webhook may keep the newcomer's Node from registering, and then only the time-out ends the join.
	c.run = c.begin(op.Request{Host: c.target, New: c.newcomer, Reset: true, JoinTimeout: op.Duration(40 * time.Second)})
	c.run.reach(c.at.step, c.at.moment)
	c.run.proceed()
	time.Sleep(delay)
	repair := fault.strike(c)
	result := c.run.finish()
	c.wantCommit()
	repair()
	ended := c.finishReplacement(result)
	written := stopWriter()
	c.wantAcknowledged()
	c.t.Logf("replacement | %d | %s | %s | %s | %d", c.seed, fault.name, c.at, ended, written)
}

// finishReplacement holds a result to the cluster's state, and then takes the way out if there is work left.
func (c *chaosRound) finishReplacement(result op.Result) (ended string) {
	c.awaitOthers(c.target, c.newcomer)
	if ended = endOf(result); result.Refusal != nil && !needsWayOut(result) {
		c.wantFreeClaim()
		if c.wantIntact(c.target); result.Joined == nil {
			c.wantBlank(c.newcomer)
		}
	}
	if result.Outcome != op.Replaced {
		if hold := c.claim().Hold; hold != nil && hold.Undoing {
			c.unseat("restore", hold.Subject.Name).succeeded()
		}
		c.unseat("replace", c.target, c.newcomer, "--member-id", c.id(c.target).String(), "--reset", "--yes").succeeded()
		ended += ", then replaced"
	}
	c.must(c.Host(c.newcomer).AwaitJoined())
	var stay []string
	for _, host := range c.Hosts() {
		if host.Name() != c.target {
			stay = append(stay, host.Name())
		}
	}
	c.wantMembers(stay...)
	c.wantIntact(stay...)
	c.wantRemoved(c.target)
	return ended
}
