//go:build real

package realhost_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// holdUnit delays the stop of a service for as long as /run/hold exists, and shows that with /run/held.
const holdUnit = `[Unit]
PartOf=%[1]s.service
After=%[1]s.service

[Service]
RemainAfterExit=yes
ExecStart=/bin/true
ExecStop=/bin/sh -c 'touch /run/held; while [ -e /run/hold ]; do sleep 0.1; done'
`

// killDuringStop starts a removal, and kills unseat while systemd stops the target's service.
// The stop then runs to its end on the host.
func (c cluster) killDuringStop(target *realhost.Host) {
	c.t.Helper()
	c.must(target.WriteFile("/run/systemd/system/hold.service", fmt.Sprintf(holdUnit, target.Service())))
	c.on(target, "touch /run/hold && systemctl start hold")
	p := c.start(removal(target)...)
	c.await("the stop to begin", func(context.Context) (err error) {
		if !p.ended() {
			_, err = target.Run("rm /run/held")
		}
		return err
	})
	p.kill()
	if p.cmd.ProcessState.Exited() {
		c.t.Fatalf("unseat ended before it had stopped the host\n%s", p)
	}
	c.on(target, "rm /run/hold")
	c.awaitOn(target, "! pgrep -x etcd")
}

func TestAnUndoPutsTheHolderBack(t *testing.T) {
	c := newCluster(t)
	target := c.holder()
	w := c.deploy(target, target)
	keptServing := w.watch(target)

	c.killDuringStop(target)
	c.unseat("cancel").succeeded()

	c.isBack(target)
	w.isWell(nil)
	keptServing()
	w.delete()
	c.handOn()
}

// isBack checks that an undo has left the target able to serve the API and to hold the floating address.
func (c cluster) isBack(target *realhost.Host) {
	c.t.Helper()
	c.isUntouched(target)
	if !onK0s() {
		c.on(target, "systemctl is-enabled keepalived && systemctl is-active keepalived")
	}
	c.awaitOn(target, "pgrep -x keepalived")
	c.must(c.AwaitReady())
}

// systemctl disable deletes the link by which systemd knows such a unit.
func TestAnUndoPutsALinkedUnitBack(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	unit := c.on(target, `systemctl show --value --property FragmentPath "$1"`, target.Service())
	linked := "/opt/" + target.Service() + ".service"
	c.on(target, `systemctl disable "$1" && mv "$2" "$3" && systemctl enable "$3"`, target.Service(), unit, linked)

	c.killDuringStop(target)
	c.unseat("cancel").succeeded()

	c.isBack(target)
	c.on(target, `[ "$(readlink "/etc/systemd/system/$1.service")" = "$2" ]`, target.Service(), linked)
	c.on(target, `systemctl disable "$1" && mv "$3" "$2" && systemctl enable "$1"`, target.Service(), unit, linked)
	c.handOn()
}

func TestAKilledRemovalResumes(t *testing.T) {
	c := newCluster(t)
	target := c.holder()
	w := c.deploy(target, target)
	keptServing := w.watch(target)

	c.killDuringStop(target)
	c.remove(target).removed()

	c.isGone(target)
	w.isWell(target)
	keptServing()
}
