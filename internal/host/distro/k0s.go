package distro

import (
	"cmp"
	"errors"
	"net"
	"path"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

const (
	k0sDataDir = "/var/lib/k0s"
	k0sConfig  = "/etc/k0s/k0s.yaml"
)

// k0s is also what MKE 4 runs.
var k0s = Distribution{
	Name:     "k0s",
	Services: []string{"k0scontroller", "k0sworker"},
	// Its unit has KillMode=process, so all that it started outlives a crash.
	Mark:    "_K0S_MANAGED=yes",
	Shim:    `$([ -n "$socket" ] && echo ' k8s' || echo /run/k0s/)`,
	DataDir: k0sDataDir,

	Authority:   "$data/pki/ca.crt",
	AuthorityIn: "$data/kubelet.conf",
	WAL:         "$data/etcd/member/wal",
	EtcdCA:      "$data/pki/etcd/ca.crt",
	EtcdCert:    "$data/pki/apiserver-etcd-client.crt",
	EtcdKey:     "$data/pki/apiserver-etcd-client.key",
	Kubeconfig:  "$data/pki/admin.conf",

	// With node-local load balancing the kubelet has a kubeconfig of its own. A join token is gzip in base64.
	Probe: `config=${2:-` + k0sConfig + `}
item config-path && printf %s "$config"
file config "$config"
kubelet_items "$data/" /run/k0s/nllb/kubeconfig.yaml "$data/kubelet.conf"
item credential-files && grep -ls '^H4sI' /etc/k0s/*
[ "$service" != k0scontroller ] || ! in_use k0sworker || item both-services`,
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
				PeerAddress     string            `yaml:"peerAddress"`
				ExtraArgs       map[string]string `yaml:"extraArgs"`
				RawArgs         []string          `yaml:"rawArgs"`
				ExternalCluster *struct{}         `yaml:"externalCluster"`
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

// k0sPassword finds a setting of k0s.yaml that holds a password.
var k0sPassword = regexp.MustCompile(`(?m)^[^#\n]*\b(authPass|password|dataSource)"?\s*:`)

func readK0s(reading *Reading, found items) error {
	// The unit may have been edited since k0s started, or take its flags from elsewhere.
	host, args := &reading.Host, found.running("k0s", isK0sNode)
	if args == nil {
		args = serviceCommand(found["unit"])
	}
	if host.Service != nil {
		actual := Hints{
			DataDir: absolute(cmp.Or(args.value("--data-dir"), k0sDataDir)),
			Config:  absolute(cmp.Or(args.value("--config", "-c"), k0sConfig)),
		}
		if actual != (Hints{DataDir: host.DataDir, Config: found.line("config-path")}) {
			reading.Better = &actual
			return nil
		}
		host.Worker = host.Service.Name == "k0sworker"
	}
	if found.has("both-services") {
		host.Unsupported = "both k0scontroller and k0sworker are in use there"
	}
	host.KubeletDir, host.Wipe.CRISocket = args.value("--kubelet-root-dir"), args.value("--cri-socket")
	if len(args) > 0 && path.IsAbs(args[0]) && path.Base(args[0]) == "k0s" {
		host.Wipe.Binary = args[0]
	}
	host.Wipe.Files = []string{absolute(args.value("--token-file"))}
	if k0sPassword.MatchString(found["config"]) {
		host.Wipe.Files = append(host.Wipe.Files, found.line("config-path"))
	}
	readK0sKubelet(host, found, args)
	if host.Worker {
		return nil
	}
	return readK0sController(reading, found, args)
}

// isK0sNode tells the service's own process from commands such as `k0s api` and `k0s install controller`.
func isK0sNode(args flags) bool {
	return len(args) > 1 && slices.Contains([]string{"controller", "server", "worker"}, args[1])
}

func readK0sKubelet(host *hostinfo.Host, found items, args flags) {
	running, extra := found.running("kubelet", mentioning(host.DataDir+"/")), args.value("--kubelet-extra-args")
	if running == nil && !host.Worker && !args.on("--enable-worker") && !args.on("--single") {
		return
	}
	override, cause := words(extra).value("--hostname-override"), "it joined under that name"
	if override != "" {
		cause = "its kubelet runs with --hostname-override=" + override
	}
	nameNode(host, cmp.Or(kubeletName(found["kubelet-cert"]), running.value("--hostname-override"), override), cause)
	host.KubeletServer = found.kubeletServer()
	noteKubeletRoot(host, running, extra, cmp.Or(host.KubeletDir, host.DataDir+"/kubelet"))
}

func readK0sController(reading *Reading, found items, args flags) error {
	host := &reading.Host
	reading.API = &APIServer{}
	var config k0sClusterConfig
	if yaml.Unmarshal([]byte(found["config"]), &config) != nil {
		// The parser's error quotes the file.
		return errors.New(found.line("config-path") + " is not a valid k0s configuration")
	}
	spec := config.Spec
	host.APIAddress, host.PeerAddress = netname.Canonical(spec.API.ExternalAddress), netname.Canonical(spec.Storage.Etcd.PeerAddress)
	if address, _, err := net.SplitHostPort(spec.API.ExternalAddress); err == nil {
		host.APIAddress = netname.Canonical(address)
	}
	for _, instance := range spec.Network.Balancing.Keepalived.Instances {
		host.Floating = host.Floating.With(addressesIn(instance.VirtualIPs)...)
	}
	host.TiesKubelets = host.APIAddress == "" && !spec.Network.NodeLocal.Enabled
	switch {
	case spec.Storage.Etcd.ExternalCluster != nil:
		host.Storage = externalEtcd
		return nil
	case spec.Storage.Type == "kine", args.on("--single") && host.Logged.MemberID == 0:
		host.Storage = "kine"
		return nil
	}

	reading.Member.Address = "127.0.0.1:2379"
	etcd := noteEtcd(host, found, mentioning("="+host.DataDir+"/"))
	if etcd == nil {
		for name, value := range spec.Storage.Etcd.ExtraArgs {
			etcd = append(etcd, "--"+name+"="+value)
		}
		etcd = append(etcd, spec.Storage.Etcd.RawArgs...)
	}
	host.WALDir = absolute(etcd.value("--wal-dir"))
	if dir := absolute(etcd.value("--data-dir")); dir != "" && dir != host.DataDir+"/etcd" {
		host.Wipe.EtcdDir, host.WALDir = dir, cmp.Or(host.WALDir, dir+"/member/wal")
	}
	return nil
}
