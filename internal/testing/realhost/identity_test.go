//go:build real

package realhost_test

import "testing"

func TestARenamedHostIsStillDrained(t *testing.T) {
	c := newCluster(t)
	target := c.follower()
	w := c.deploy(target) // its budget allows no eviction of its only replica
	keptServing := w.watch(target)
	c.on(target, "hostname renamed")

	c.remove(target, "--reset", "--drain-timeout", "3s").refused("DrainBlocked", w.name)

	c.on(target, `hostname "$1"`, target.Name)
	c.isUntouched(target)
	keptServing()
	w.delete()
	c.handOn()
}
