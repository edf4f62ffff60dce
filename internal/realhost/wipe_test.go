//go:build real

package realhost_test

import (
	"testing"

	"github.com/unseat/unseat/internal/realhost"
)

func TestWipeAWorkerThatWasStoppedByHand(t *testing.T) {
	onlyOnK0s(t)
	c := newCluster(t)
	worker := c.Worker()
	c.on(worker, "k0s stop")
	c.awaitOn(c.Host("cp1"), `k0s kubectl wait --for condition=Ready=Unknown node "$1"`, worker.Name)

	c.remove(worker, "--reset").removed()

	c.isGone(worker)
	c.isWiped(worker)
}

// reconfigure runs a shell text on a host while its service is stopped.
func (c cluster) reconfigure(h *realhost.Host, text string, args ...string) {
	c.t.Helper()
	c.on(h, `systemctl stop "$1"`, h.Service())
	c.on(h, text, args...)
	c.on(h, `systemctl daemon-reload && systemctl start "$1"`, h.Service())
	c.must(c.AwaitReady())
}

func TestWipeALogThatIsKeptElsewhere(t *testing.T) {
	onlyOnK0s(t)
	c := newCluster(t)
	target := c.follower()
	const folder = "/var/lib/etcd-log"
	c.reconfigure(target, `mv /var/lib/k0s/etcd/member/wal "$1"
		sed -i "/peerAddress:/a\\      extraArgs: {wal-dir: $1}" /etc/k0s/k0s.yaml`, folder)
	c.on(target, `pgrep -f -- "^[^ ]*etcd .*--wal-dir=$1"`, folder)

	c.remove(target, "--reset").removed()

	c.isGone(target)
	c.isWiped(target, folder)
}

func TestAVolumeOfAKubeletThatIsKeptElsewhereRefusesTheWipe(t *testing.T) {
	onlyOnK0s(t)
	c := newCluster(t)
	target := c.follower()
	const (
		disk   = "/var/lib/disk"
		folder = "/var/lib/other-kubelet"
		volume = folder + "/plugins/kubernetes.io/csi/disks.example/data/globalmount"
	)
	c.reconfigure(target, `sed -i "s,--kubelet-extra-args=,&--root-dir=$1\\\\x20," "/etc/systemd/system/$2.service"`,
		folder, target.Service())
	c.on(target, `pgrep -f -- "^[^ ]*kubelet .*--root-dir=$1"`, folder)
	c.on(target, `mkdir -p "$1" "$2" && touch "$1/data" && mount --bind "$1" "$2"`, disk, volume)

	c.remove(target, "--reset").refused("VolumeMounted", volume)
	c.on(target, `[ -e "$1/data" ] && umount "$2"`, disk, volume)

	c.remove(target, "--reset").succeeded()
	c.isGone(target)
	c.isWiped(target, folder)
}
