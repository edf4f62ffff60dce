//go:build real

package realhost_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestRemoveAReimagedHostWhoseKeyIsNew(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	knownHosts := filepath.Join(c.Home(), ".ssh/known_hosts")
	oldKeys, err := os.ReadFile(knownHosts)
	c.must(err)
	c.must(target.Reimage())

	// The new key is trusted at first, and then it is not.
	trusted := c.unseat("plan", target.Address(), "--gone")
	c.must(os.WriteFile(knownHosts, oldKeys, 0o600))
	refusal := c.remove(target).refused("AccessDenied", "host key has changed")
	id := regexp.MustCompile(`--member-id (\w+)`).FindStringSubmatch(refusal.Refusal.Next)
	if id == nil {
		t.Fatalf("the refusal gives no member ID\n%s", refusal.process)
	}
	c.remove(target, "--member-id", id[1]).removed()

	trusted.succeeded()
	c.isGone(target)
}
