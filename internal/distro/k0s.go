package distro

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/cluster"
)

const (
	k0sDataDir = "/var/lib/k0s"
	k0sConfig  = "/etc/k0s/k0s.yaml"
)

// k0s is also what MKE 4 runs.
var k0s = Distribution{
	Name:     "k0s",
	Services: []string{"k0scontroller", "k0sworker"},
	DataDir:  k0sDataDir,

	Authority:  "$data/pki/ca.crt",
	WAL:        "$data/etcd/member/wal",
	EtcdCA:     "$data/pki/etcd/ca.crt",
	EtcdCert:   "$data/pki/apiserver-etcd-client.crt",
	EtcdKey:    "$data/pki/apiserver-etcd-client.key",
	Kubeconfig: "$data/pki/admin.conf",

	// With node-local load balancing the kubelet has a kubeconfig of its own.
	Probe: `config=${2:-` + k0sConfig + `}
item config-path && printf %s "$config"
file config "$config"
item kubelet-server && grep -h '^ *server:' /run/k0s/nllb/kubeconfig.yaml "$data/kubelet.conf" 2>/dev/null`,
	read: readK0s,

	// Given a wrong data dir, k0s reset succeeds and deletes nothing. It only unmounts a disk of etcd's own,
	// and behind a link it finds none of the kubelet's mounts.
	Wipe: `rm -rf "$data/etcd/member" || return
pods=${kubelet:-$data/kubelet}
[ "$(resolved "$pods")" = "$pods" ] || mounts_in "$pods" | while IFS= read -r mount; do umount -l "$mount"; done
"${binary:-k0s}" reset --data-dir="$data" ${kubelet:+--kubelet-root-dir="$kubelet"} ${socket:+--cri-socket="$socket"}`,
	Remains: []string{"$data/pki", "$data/etcd/member", "$data/kubelet.conf"},
	Secrets: []string{"$data/pki", "$data/kubelet.conf", "$data/kubelet/pki", "$data/manifests"},
	Store:   "$data/etcd",
	Wiper:   "k0s reset",
	Folders: []string{"$data", "$kubelet"},

	// k0s sets its own label at once, and the usual one up to a minute later.
	Marks: Marks{
		Labels: []string{controlPlaneLabel, "node.k0sproject.io/role=control-plane"},
		Companions: []Companion{
			{Resource: Resource{Kind: "ControlNode", Group: "autopilot.k0sproject.io", Version: "v1beta2", Plural: "controlnodes"}},
			{Resource: Leases, Namespace: nodeLeases, Prefix: "k0s-ctrl-"},
		},
	},
}

// EtcdMembers is the resource in which k0s records each member.
var EtcdMembers = Resource{Kind: "EtcdMember", Group: "etcd.k0sproject.io", Version: "v1beta1", Plural: "etcdmembers"}

// k0sClusterConfig is the part of k0s.yaml that we need. The rest can hold passwords.
type k0sClusterConfig struct {
	Spec struct {
		API struct {
			ExternalAddress string `yaml:"externalAddress"`
		}
		Storage struct {
			Type string
			Etcd struct {
				PeerAddress     string    `yaml:"peerAddress"`
				ExternalCluster *struct{} `yaml:"externalCluster"`
			}
		}
		Network struct {
			NodeLocal struct{ Enabled bool } `yaml:"nodeLocalLoadBalancing"`
			Balancing struct {
				Keepalived struct {
					Instances []struct {
						VirtualIPs []string `yaml:"virtualIPs"`
					} `yaml:"vrrpInstances"`
				}
			} `yaml:"controlPlaneLoadBalancing"`
		}
	}
}

func readK0s(reading *Reading, found items) error {
	host, args := &reading.Host, serviceCommand(found["unit"])
	if host.Service != nil {
		actual := Hints{
			DataDir: path.Join("/", cmp.Or(args.value("--data-dir"), k0sDataDir)),
			Config:  path.Join("/", cmp.Or(args.value("--config", "-c"), k0sConfig)),
		}
		if actual != (Hints{DataDir: host.DataDir, Config: found.line("config-path")}) {
			reading.Better = &actual
			return nil
		}
		host.Worker = host.Service.Name == "k0sworker"
	}
	host.KubeletDir, host.Wipe.CRISocket = args.value("--kubelet-root-dir"), args.value("--cri-socket")
	if len(args) > 0 && path.IsAbs(args[0]) && path.Base(args[0]) == "k0s" {
		host.Wipe.Binary = args[0]
	}
	if host.Worker || args.on("--enable-worker") || args.on("--single") {
		override := words(args.value("--kubelet-extra-args")).value("--hostname-override")
		nameNode(host, override, "its kubelet runs with --hostname-override="+override)
		host.KubeletServer = found.serverIn("kubelet-server")
	}
	if host.Worker {
		return nil
	}

	reading.API = &APIServer{}
	var config k0sClusterConfig
	if yaml.Unmarshal([]byte(found["config"]), &config) != nil {
		// The parser's error quotes the file.
		return errors.New(found.line("config-path") + " is not a valid k0s configuration")
	}
	spec := config.Spec
	host.APIAddress, host.PeerAddress = cluster.Canonical(spec.API.ExternalAddress), cluster.Canonical(spec.Storage.Etcd.PeerAddress)
	for _, instance := range spec.Network.Balancing.Keepalived.Instances {
		for _, virtual := range instance.VirtualIPs {
			address, _, _ := strings.Cut(virtual, "/")
			host.Floating = host.Floating.With(address)
		}
	}
	host.TiesKubelets = host.APIAddress == "" && !spec.Network.NodeLocal.Enabled
	switch {
	case spec.Storage.Etcd.ExternalCluster != nil:
		host.Storage = externalEtcd
	case spec.Storage.Type == "kine", args.on("--single") && host.Logged.MemberID == 0:
		host.Storage = "kine"
	default:
		reading.Member.Address = "127.0.0.1:2379"
		noteEtcd(host, found, "--data-dir", host.DataDir+"/etcd")
	}
	return nil
}
