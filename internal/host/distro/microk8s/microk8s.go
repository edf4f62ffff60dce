// Package microk8s describes MicroK8s, which keeps its membership in dqlite. Without high availability,
// its first node runs the only etcd.
package microk8s

import (
	_ "embed" // for the shell scripts

	"github.com/unseat/unseat/internal/host/distro"
)

const (
	snapData   = "/var/snap/microk8s/current"
	snapCommon = "/var/snap/microk8s/common"
	backendDir = "/var/kubernetes/backend"
)

var (
	//go:embed layout.sh
	layout string
	//go:embed probe.sh
	probe string
	//go:embed remove.sh
	remove string

	// BackupScript prints the archive that `microk8s dbctl restore` takes.
	//go:embed backup.sh
	BackupScript string
)

// Distribution is MicroK8s.
var Distribution = distro.Distribution{
	Name:    "microk8s",
	DataDir: snapData,
	Shell:   distro.Shell{Layout: layout, Probe: probe, Remove: remove},
	Read:    read,

	Renewal: "`microk8s refresh-certs --check` lists them, and `microk8s refresh-certs --cert NAME` renews one",

	Wiper:   "snap remove --purge",
	Folders: []string{"/var/snap/microk8s"},

	FollowsServers: true,
	Misnames:       true,
	Recovery:       recovery,
	Procedure: []string{
		"On $controller, run: microk8s add-node",
		"On the new host, install the same channel of MicroK8s, and run the microk8s join command that this prints.",
	},
	Afterwards: "On each node that stays, delete the removed node's lines from known_tokens.csv and " +
		"callback-tokens.txt in " + snapData + "/credentials. Until then its tokens are valid.",

	Marks: distro.Marks{Labels: []string{"node.kubernetes.io/microk8s-controlplane"}},
}
