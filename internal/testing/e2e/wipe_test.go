//go:build lab

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// TestAWipeReachesDataThatPeopleHaveMoved rearranges a removed controller as hosts are in the field.
func TestAWipeReachesDataThatPeopleHaveMoved(t *testing.T) {
	slow(t)
	t.Parallel()
	const (
		link = "mv %[1]s /srv/real && ln -s /srv/real %[1]s && touch /srv/real/mine"
		disk = "mv %[1]s /srv/real && mkdir %[1]s && mount --bind /srv/real %[1]s"
	)
	for _, test := range []struct {
		name    string
		flavour *lab.Flavour
		change  string
		// gone and kept are lists of paths, and says is part of the plan.
		gone, kept, says string
	}{
		{"k0s behind a link", lab.K0s, fmt.Sprintf(link, "/var/lib/k0s") +
			" && mkdir -p /srv/real/kubelet && mount --bind /srv/real/kubelet /srv/real/kubelet",
			"/srv/real/pki /srv/real/etcd/member /var/lib/k0s", "/srv/real/mine", ""},
		{"k0s with a disk for etcd, and off the PATH", lab.K0s, fmt.Sprintf(disk, "/var/lib/k0s/etcd") +
			" && mkdir /opt/k0s && sed -i s,$(command -v k0s),/opt/k0s/k0s, /etc/systemd/system/k0scontroller.service && " +
			"mv $(command -v k0s) /opt/k0s",
			"/srv/real/member /var/lib/k0s", "", ""},
		{"RKE2 with a disk for etcd", lab.RKE2, fmt.Sprintf(disk, "/var/lib/rancher/rke2/server/db"),
			"/srv/real/etcd /var/lib/rancher/rke2/server/tls", "", ""},
		{"k3s behind a link, with no uninstaller", lab.K3s, fmt.Sprintf(link, "/var/lib/rancher/k3s") +
			" && mkdir /srv/real/storage && rm /usr/local/bin/k3s-uninstall.sh",
			"/srv/real/server/tls /srv/real/server/db/etcd/member /srv/real/storage " +
				"/srv/real/agent/client-kubelet.key /var/lib/rancher/k3s", "/srv/real/mine", "there is no uninstaller"},
		{
			"RKE2 with its server folder behind a link", lab.RKE2, fmt.Sprintf(link, "/var/lib/rancher/rke2/server"),
			"/srv/real/tls /srv/real/db/etcd/member", "/srv/real/mine", "",
		},
		{"kubeadm after an upgrade", lab.Kubeadm, "mkdir -p /etc/kubernetes/tmp/kubeadm-backup-etcd-1",
			"/etc/kubernetes/tmp /var/lib/etcd/member", "", "has kept in /etc/kubernetes/tmp"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := scene{lab.New(t, lab.Spec{Flavour: test.flavour}), t}
			s.remove("cp3").is(op.Removed, s.id("cp3"))
			s.sh("cp3", "mkdir -p /srv && "+test.change)

			s.remove("cp3", "--reset").is(op.AlreadyRemoved, s.id("cp3")).says(test.says, "wiped ")
			for path := range strings.FieldsSeq(test.gone) {
				s.sh("cp3", "test ! -e "+path)
			}
			s.sh("cp3", "ls "+test.kept)
		})
	}
}

func TestAWipeSparesAShareBehindALink(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.K3s})
	s.remove("cp3").is(op.Removed, s.id("cp3"))
	s.sh("cp3", "cd /var/lib/rancher/k3s/server && mkdir -p /srv && mv db /srv && ln -s /srv/db db && "+
		"mkdir db/snapshots && mount -t tmpfs none db/snapshots && touch db/snapshots/theirs")
	s.remove("cp3", "--reset").refused(codes.VolumeMounted, "/srv/db/snapshots")
	s.sh("cp3", "test -f /srv/db/snapshots/theirs")
}
