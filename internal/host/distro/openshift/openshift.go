// Package openshift describes OpenShift's masters and arbiters. A worker is removed through its Machine.
package openshift

import (
	_ "embed" // for the shell scripts

	"github.com/unseat/unseat/internal/host/distro"
)

const (
	etcdManifest  = "/etc/kubernetes/manifests/etcd-pod.yaml"
	etcdNamespace = "openshift-etcd"
)

var (
	//go:embed layout.sh
	layout string
	//go:embed probe.sh
	probe string
	//go:embed remove.sh
	remove string
)

// Distribution is OpenShift.
var Distribution = distro.Distribution{
	Name:    "openshift",
	DataDir: "/var/lib/etcd",
	Shell:   distro.Shell{Layout: layout, Probe: probe, Remove: remove},
	Read:    read,

	Renewal: "follow OpenShift's procedure for recovering from expired control plane certificates",

	Wiper:   "crictl and rm",
	Folders: []string{"/etc/kubernetes", "$kubelet/pki", "$data", "/var/lib/etcd-backup", "/var/lib/etcd-auto-backup"},

	StaticPods: true,

	Recovery: recovery,
	Procedure: []string{
		"Boot the new host with the control plane's Ignition config, or create a control-plane Machine for it.",
		"Approve its two certificate requests: oc get csr, and oc adm certificate approve NAME. The etcd operator adds it.",
	},

	Marks: distro.Marks{
		Sign:   "machineconfiguration.openshift.io/currentConfig",
		Labels: []string{distro.ControlPlaneLabel, "node-role.kubernetes.io/master", "node-role.kubernetes.io/arbiter"},
		Roster: distro.Roster{Namespace: etcdNamespace, Name: "etcd-endpoints"},
		// The longest prefix comes first, since the last one fits its names too.
		Companions: []distro.Companion{
			{Resource: distro.Secrets, Namespace: etcdNamespace, Prefix: "etcd-serving-metrics-", OfNode: true},
			{Resource: distro.Secrets, Namespace: etcdNamespace, Prefix: "etcd-peer-", OfNode: true},
			{Resource: distro.Secrets, Namespace: etcdNamespace, Prefix: "etcd-serving-", OfNode: true},
		},
	},
}
