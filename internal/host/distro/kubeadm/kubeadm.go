// Package kubeadm describes kubeadm with a stacked etcd.
package kubeadm

import (
	_ "embed" // for the shell scripts

	"github.com/unseat/unseat/internal/host/distro"
)

const (
	manifests = "/etc/kubernetes/manifests"
	usualPKI  = "/etc/kubernetes/pki"
	// upgradeBackups has a copy of etcd's data from each upgrade, which kubeadm reset leaves.
	upgradeBackups = "/etc/kubernetes/tmp"
)

var (
	//go:embed layout.sh
	layout string
	//go:embed probe.sh
	probe string
	//go:embed remove.sh
	remove string
)

// Distribution is kubeadm. It has no data dir of its own. Its member's stands in, or on a host without one
// the kubelet's.
var Distribution = distro.Distribution{
	Name:    "kubeadm",
	DataDir: "/var/lib/etcd",
	Shell:   distro.Shell{Layout: layout, Probe: probe, Remove: remove},
	Read:    read,

	Renewal: "run `kubeadm certs renew all`, then restart the static pods " +
		"by moving their files out of /etc/kubernetes/manifests for 20 seconds",

	Wiper:   "kubeadm reset",
	Folders: []string{"/etc/kubernetes", "$kubelet", "$data"},

	StaticPods: true,
	Repoints:   true,

	Joiner:    joiner,
	Procedure: procedure,

	Marks: distro.Marks{Labels: []string{distro.ControlPlaneLabel}},
}
