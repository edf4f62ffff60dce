// Package rancher describes RKE2 and k3s. RKE2 is built on the server code of k3s. It runs the control plane as
// static pods, where k3s has all of it in the service's own process.
package rancher

import (
	_ "embed" // for the shell scripts

	"github.com/unseat/unseat/internal/host/distro"
)

var (
	//go:embed rke2.sh
	rke2Shell string
	//go:embed k3s.sh
	k3sShell string
	//go:embed layout.sh
	layout string
	//go:embed probe.sh
	probe string
	//go:embed remove.sh
	remove string
)

// The two distributions.
var (
	RKE2 = product{name: "rke2", agent: "rke2-agent", shell: rke2Shell, staticPods: true}.distribution()
	K3s  = product{name: "k3s", agent: "k3s-agent", shell: k3sShell}.distribution()
)

// product is what sets one of the two apart.
type product struct {
	name string
	// agent is the usual name of a worker's service.
	agent      string
	shell      string
	staticPods bool
}

func (r product) defaults() distro.Hints {
	etc := "/etc/rancher/" + r.name
	return distro.Hints{
		DataDir:    "/var/lib/rancher/" + r.name,
		Config:     etc + "/config.yaml",
		Kubeconfig: etc + "/" + r.name + ".yaml",
	}
}

func (r product) joinPort() string {
	if r.name == "rke2" {
		return "9345"
	}
	return "6443"
}

func (r product) distribution() distro.Distribution {
	return distro.Distribution{
		Name:    r.name,
		DataDir: r.defaults().DataDir,
		Shell:   distro.Shell{Layout: r.shell + layout, Probe: probe, Remove: remove},
		Read:    r.read,

		Renewal: "restart the service of " + r.name + ", which replaces expired ones as it starts",

		Wiper:   "the uninstaller of " + r.name,
		Folders: []string{"$data", "/etc/rancher/" + r.name, "$kubelet"},
		Store:   "$data/server/db",

		StaticPods:     r.staticPods,
		FollowsServers: true,
		Rejoins:        true,

		Recovery: r.recovery(),
		Procedure: []string{
			"Copy /etc/rancher/" + r.name + "/config.yaml from $controller to the new host, " +
				"with that host's own name and addresses.",
			"In it, set server to https://$controller:" + r.joinPort() + " or to your balancer, and token to the text of " +
				r.defaults().DataDir + "/server/token on $controller. Delete cluster-init.",
			"Install the same version of " + r.name + " on the new host as a server, and start it.",
		},

		Marks: distro.Marks{
			Sign: r.name + ".io/node-args",
			// A server with the control-plane label and without etcd's has no member.
			Labels: []string{"node-role.kubernetes.io/etcd"},
			Record: "etcd." + r.name + ".cattle.io/",
			Companions: []distro.Companion{
				{Resource: distro.Secrets, Namespace: "kube-system", Suffix: ".node-password." + r.name, OfNode: true},
			},
		},
	}
}
