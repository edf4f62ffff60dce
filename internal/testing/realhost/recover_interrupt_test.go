//go:build real

package realhost_test

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// killAfter runs a command until it has shown that a step is done, by which time the next has begun.
func (c cluster) killAfter(step string, args []string) {
	c.t.Helper()
	p, done := c.start(args...), regexp.MustCompile(`ok +`+step)
	c.await("the step "+step, func(context.Context) error {
		if !p.ended() && !done.MatchString(p.stderr.String()) {
			return errors.New("it is not done")
		}
		return nil
	})
	if p.kill(); p.cmd.ProcessState.Exited() {
		c.t.Fatalf("unseat has ended by itself\n%s", p)
	}
}

func TestRecoverThroughKillsAndReboots(t *testing.T) {
	slow(t)
	for name, reboots := range map[string]bool{"kills": false, "kills and reboots": true} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			survivor := c.follower()
			lost := realhost.Without(c.Controllers(), survivor)
			c.put("last")
			c.must(survivor.Lead())
			c.powerOff(lost...)
			for _, step := range []string{
				"PlanRecovery", "StopSurvivors", "RebuildData", "ReplaceData", "StartMembers", "ResetClaim",
			} {
				if c.killAfter(step, recovery(lost)); reboots {
					c.powerOff(survivor)
					c.must(survivor.PowerOn())
				}
			}
			c.unseat(recovery(lost)...).is("Recovered")
			c.isRecovered(lost...)
			c.hasMarks("last")
		})
	}
}

func TestRecoverTwiceAtOnce(t *testing.T) {
	slow(t)
	c := newCluster(t)
	survivor := c.follower()
	lost := realhost.Without(c.Controllers(), survivor)
	c.put("last")
	c.must(survivor.Lead())
	c.powerOff(lost...)
	first := c.start(recovery(lost, "--state-dir", t.TempDir())...)
	second := c.start(recovery(lost, "--state-dir", t.TempDir())...)
	won, other := first.wait(), second.wait()
	if won.Refusal != nil {
		won, other = other, won
	}
	won.is("Recovered")
	other.refused("Busy", "another")
	c.isRecovered(lost...)
	c.hasMarks("last")
}
