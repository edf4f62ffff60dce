//go:build lab

package e2e

import (
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestARenamedHostIsStillDrained(t *testing.T) {
	s := newScene(t, lab.Spec{Controllers: true})
	dropBudget := s.budgetedPod("cp3")
	s.sh("cp3", "hostname renamed")
	address := s.Host("cp3").Address().String()

	s.remove(address, "--reset", "--drain-timeout", "1s").refused(codes.DrainBlocked, "node cp3", "default/keep-db")
	s.wantUntouched("cp3")

	s.must(dropBudget())
	s.remove(address, "--reset").is(op.Removed, s.id("cp3"))
	s.wantNoObjects("cp3")
}

func TestAWorkerWithNoCAFileIsRemovedAndWiped(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: append(lab.Hosts(1), lab.HostSpec{Name: "w1", Role: lab.Worker})})
	s.sh("w1", "rm -rf /var/lib/k0s/pki")

	s.remove("w1", "--reset").is(op.Removed, 0)
	s.wantNoObjects("w1")
	s.sh("w1", "test ! -e /var/lib/k0s")
}

func TestAWipeFollowsTheSettingsThatMoveThings(t *testing.T) {
	const volume = "/srv/kubelet/pods/a/volumes/kubernetes.io~csi/data/mount"
	s := newScene(t, lab.Spec{})
	s.remove("cp3").is(op.Removed, s.id("cp3"))
	s.sh("cp3", `set -e
		mkdir -p /srv/kubelet/pki /srv/volume `+volume+`
		touch /srv/kubelet/mine /srv/volume/precious /srv/token
		mount --bind /srv/volume `+volume+`
		mv /var/lib/k0s/etcd/member/wal /srv/wal && touch /srv/wal/mine
		echo H4sIAAAAAAAC/2xV >/etc/k0s/first-token
		sed -i 's,^    etcd:,&\n      extraArgs: {wal-dir: /srv/wal},' /etc/k0s/k0s.yaml
		sed -i 's,--kubelet-extra-args=,&--root-dir=/srv/kubelet\\x20,; s,--token-file=[^ ]*,--token-file=/srv/token,' \
			/etc/systemd/system/k0scontroller.service`)

	s.remove("cp3", "--reset").refused(codes.VolumeMounted, volume)
	s.sh("cp3", "test -f /srv/volume/precious && umount "+volume)

	s.remove("cp3", "--reset").is(op.AlreadyRemoved, s.id("cp3"))
	const want = "/srv/kubelet/mine /srv/volume/precious /srv/wal/mine /etc/k0s/k0s.yaml"
	if left := s.sh("cp3", "echo $(find /srv -type f | sort) $(find /etc/k0s -type f ! -name k0stoken)"); left != want {
		t.Errorf("the wipe left %s, want %s", left, want)
	}
}
