// Package k0s describes k0s, which is also what MKE 4 runs.
package k0s

import (
	_ "embed" // for the shell scripts

	"github.com/unseat/unseat/internal/host/distro"
)

const (
	usualDataDir = "/var/lib/k0s"
	usualConfig  = "/etc/k0s/k0s.yaml"
	// stack is the label that names the group of manifests from which an object comes.
	stack = "k0s.k0sproject.io/stack"
)

var (
	//go:embed layout.sh
	layout string
	//go:embed probe.sh
	probe string
	//go:embed remove.sh
	remove string
)

// Distribution is k0s.
var Distribution = distro.Distribution{
	Name:    "k0s",
	DataDir: usualDataDir,
	Shell:   distro.Shell{Layout: layout, Probe: probe, Remove: remove},
	Read:    read,
	Joiner:  joiner,

	Renewal: "restart the service k0scontroller, which issues new ones as it starts",

	Wiper:   "k0s reset",
	Folders: []string{"$data", "$kubelet"},
	Store:   "$data/etcd",

	MovesFloating: true,
	Repoints:      true,
	WithSANs:      withSANs,

	Marks: distro.Marks{
		// k0s sets its own label at once, and the usual one up to a minute later.
		Labels: []string{distro.ControlPlaneLabel, "node.k0sproject.io/role=control-plane"},
		Companions: []distro.Companion{
			{Resource: controlNodes},
			{Resource: distro.Leases, Namespace: distro.NodeLeases, Prefix: "k0s-ctrl-"},
		},
		Members:   etcdMembers,
		OwnLeases: "k0s-",
		// Each controller renders these with its own address, unless the cluster has an external one.
		Rewrites:    []string{stack + "=kubeproxy", stack + "=konnectivity", stack + "=calico", stack + "=kuberouter"},
		LastApplied: "k0s.k0sproject.io/last-applied-configuration",
		ConfigHash:  "k0sproject.io/config-hash",
	},
}

var etcdMembers = distro.Resource{
	Kind: "EtcdMember", Group: "etcd.k0sproject.io", Version: "v1beta1", Plural: "etcdmembers",
}

var controlNodes = distro.Resource{
	Kind: "ControlNode", Group: "autopilot.k0sproject.io", Version: "v1beta2", Plural: "controlnodes",
}
