//go:build real

package realhost_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// removeInService removes a host that runs both replicas of a Deployment, and checks all that must follow.
func (c cluster) removeInService(target *realhost.Host, flags ...string) result {
	c.t.Helper()
	w := c.deploy(target, target)
	keptServing := w.watch(target)
	r := c.remove(target, flags...).removed()
	c.isGone(target)
	w.isWell(target)
	keptServing()
	return r
}

func TestRemoveTheLeaderThatHoldsTheAddress(t *testing.T) {
	c := newCluster(t)
	target := c.holder()
	c.must(target.Lead())
	c.removeInService(target).plannedTheAddress()
	c.staysOutAfterReboot(target)
}

// plannedTheAddress looks at the plan that a person reads, since the JSON lists every address of the host anyway.
func (r result) plannedTheAddress() {
	r.t.Helper()
	_, plan, _ := strings.Cut(r.stderr.String(), "Plan:")
	plan, _, _ = strings.Cut(plan, " Claim ")
	if !strings.Contains(plan, realhost.FloatingAddress) {
		r.t.Errorf("the plan does not name the floating address\n%s", r.process)
	}
}

func TestRemoveAndWipeAFollower(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	if !onK0s() { // kubeadm reset leaves this folder
		c.on(target, "mkdir /var/lib/etcd/unseat-backups && echo secrets >/var/lib/etcd/unseat-backups/old.db")
	}
	c.removeInService(target, "--reset")
	c.isWiped(target)
}

func TestRemoveAndWipeAWorker(t *testing.T) {
	c := newCluster(t)
	c.removeInService(c.Worker(), "--reset")
	c.isWiped(c.Worker())
}

func TestRemoveADeadHost(t *testing.T) {
	c := newCluster(t)
	target := c.follower()
	w := c.deploy(target, c.Worker())
	keptServing := w.watch(target)
	c.must(target.PowerOff())

	c.remove(target, "--gone").removed()

	c.isGone(target)
	w.isWell(target)
	keptServing()
}

// systemd starts a service again at once for as long as an active unit upholds it.
func TestRemoveAHostWhoseServiceIsUpheld(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	c.must(target.WriteFile("/etc/systemd/system/node.target",
		"[Unit]\nUpholds="+target.Service()+".service\n[Install]\nWantedBy=multi-user.target\n"))
	c.on(target, "systemctl enable --now node.target")

	c.remove(target).removed()

	c.isGone(target)
	c.staysOutAfterReboot(target)
}

func TestRemoveTheHolderOfKubeVIP(t *testing.T) {
	needKubeVIP(t)
	c := newCluster(t)
	c.useKubeVIP()
	c.removeInService(c.holder()).plannedTheAddress()
}

// k0s's unit has KillMode=process, so its keepalived outlives it and keeps an address where nothing answers.
func TestRemoveTheHolderAfterK0sCrashed(t *testing.T) {
	onlyOnK0s(t)
	c := newCluster(t)
	target := c.holder()
	w := c.deploy(c.otherThan(target))
	keptServing := w.watch(target)
	// k0s stays down for the whole run, as it does for the first ten seconds.
	c.must(target.WriteFile("/run/systemd/system/k0scontroller.service.d/late.conf", "[Service]\nRestartSec=1h\n"))
	c.on(target, `systemctl daemon-reload && systemctl kill --kill-whom main --signal KILL "$1"`, target.Service())
	// Its child "k0s api" has the same name, and may live on.
	c.awaitOn(target, `! pgrep -f "k0s [c]ontroller" && pgrep -x keepalived`)

	c.remove(target).removed()

	c.isGone(target)
	w.isWell(target)
	keptServing()
}
