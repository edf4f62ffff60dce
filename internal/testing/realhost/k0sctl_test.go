//go:build real

package realhost_test

import (
	"os"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// newK0sctlCluster returns a cluster that k0sctl has installed.
func newK0sctlCluster(t testing.TB) cluster {
	t.Helper()
	if onlyOnK0s(t); k0sctlBinary == "" {
		t.Skip("this needs a k0sctl binary: add K0SCTL=PATH to the make command")
	}
	return take(t, byK0sctl)
}

func (c cluster) inventory() string {
	c.t.Helper()
	text, err := os.ReadFile(c.Inventory())
	c.must(err)
	return string(text)
}

// starts returns what changes whenever the service of one of these hosts starts.
func (c cluster) starts(hosts []*realhost.Host) (ids string) {
	c.t.Helper()
	for _, h := range hosts {
		ids += h.Name + " " + c.on(h, `systemctl show --property InvocationID "$1"`, h.Service()) + "\n"
	}
	return ids
}

// applyRestartsNothing also checks that the doctor agrees.
func (c cluster) applyRestartsNothing(hosts []*realhost.Host) {
	c.t.Helper()
	if doctor := c.unseat("doctor").succeeded(); strings.Contains(string(doctor.Findings), "Inventory") {
		c.t.Errorf("the doctor finds drift\n%s", doctor.process)
	}
	before := c.starts(hosts)
	c.must(c.Apply())
	if after := c.starts(hosts); after != before {
		c.t.Errorf("k0sctl has restarted a service. Before:\n%sAfter:\n%s", before, after)
	}
}

func TestK0sctlRestartsNothingOnceTheInventoryIsUpdated(t *testing.T) {
	c := newK0sctlCluster(t)
	target := c.Host("cp2")
	staying := realhost.Without(c.Hosts, target)
	before, longest := c.starts(staying), c.timeSilences()

	c.remove(target, "--reset", "--update-inventory").removed()
	c.applyRestartsNothing(staying)

	t.Log("the API's longest silence:", longest())
	c.isGone(target)
	if after := c.starts(staying); after != before {
		t.Errorf("a service has restarted. Before:\n%sAfter:\n%s", before, after)
	}
}

func TestK0sctlRestartsNothingAfterAReplacement(t *testing.T) {
	c := newK0sctlCluster(t)
	cp1, cp2, cp3, cp4, cp5 := c.Host("cp1"), c.Host("cp2"), c.Host("cp3"), c.Host("cp4"), c.Host("cp5")
	staying := []*realhost.Host{cp1, c.Worker(), cp4}
	c.must(cp4.Reimage())
	c.unseat(replacement(cp2, cp4, "--reset", "--update-inventory")...).is("Replaced")
	c.applyRestartsNothing(append(staying, cp3))

	c.must(cp5.Reimage())
	c.must(cp3.PowerOff())
	c.unseat(replacement(cp3, cp5, "--gone", "--update-inventory")...).is("Replaced")
	c.applyRestartsNothing(append(staying, cp5))

	// A join without the flag says how to make up for it.
	joined := c.unseat("join", cp2.Address(), "--yes").is("Joined")
	c.follow(joined.advice("restarts all controllers"), "--update-inventory").is("AlreadyJoined")
	c.applyRestartsNothing(append(staying, cp5, cp2))
	c.hasMembers([]*realhost.Host{cp1, cp2, cp4, cp5})
}

// advice returns the follow-up that has these words.
func (r result) advice(words string) string {
	r.t.Helper()
	for _, followUp := range r.FollowUps {
		if strings.Contains(followUp, words) {
			return followUp
		}
	}
	r.t.Fatalf("no follow-up says %q\n%s", words, r.process)
	return ""
}

func TestK0sctlDoesWhatARemovalSaysOfAHostThatStaysListed(t *testing.T) {
	c := newK0sctlCluster(t)
	target := c.Host("cp3")
	staying := realhost.Without(c.Hosts, target)
	removed := c.remove(target).removed()

	said, err := removed.advice("from the inventory"), c.Apply()
	if err == nil || !strings.Contains(err.Error(), "start the service") || !strings.Contains(said, "fails") {
		t.Fatalf("unseat said %q, and k0sctl ended with %v", said, err)
	}

	// The patch alone leaves the controllers' own lists behind, which both the removal and the doctor say.
	listed := c.inventory()
	patch := c.Command("patch", c.Inventory())
	patch.Stdin = strings.NewReader(removed.InventoryPatch)
	c.must(patch.Run())
	patched := c.inventory()
	c.unseat("doctor").succeeded().says("InventoryDrift", "restarts cp1")
	printed, _ := c.Command(k0sctlBinary, "apply", "--dry-run").CombinedOutput() // a failure shows in that
	if !strings.Contains(string(printed), "restart the k0s") {
		t.Errorf("k0sctl would restart nothing:\n%s", printed)
	}
	c.must(os.WriteFile(c.Inventory(), []byte(listed), 0o644))

	c.follow(removed.advice("restarts all controllers"), "--update-inventory").succeeded()
	if updated := c.inventory(); updated != patched || updated == listed {
		t.Errorf("the inventory is\n%s\nand the patch made it\n%s", updated, patched)
	}
	c.applyRestartsNothing(staying)
}

func TestK0sctlJoinsAWipedHostThatStaysListed(t *testing.T) {
	c := newK0sctlCluster(t)
	target := c.Host("cp3")
	c.remove(target, "--reset").removed().advice("joins it to the cluster again")
	c.unseat("doctor").succeeded().says("InventoryDrift", "was removed and is blank")

	c.on(target, "stage-k0s controller")
	c.must(c.Apply())
	c.hasMembers(c.Controllers())
}
