package k0s

import (
	"cmp"
	"net"
	"path"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// clusterConfig is the part of k0s.yaml that we need. The rest can hold passwords.
type clusterConfig struct {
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
			Balancing struct {
				Keepalived struct {
					Instances []struct {
						VirtualIPs   []string `yaml:"virtualIPs"`
						UnicastPeers []string `yaml:"unicastPeers"`
					} `yaml:"vrrpInstances"`
				}
			} `yaml:"controlPlaneLoadBalancing"`
		}
	}
}

// passwordSetting finds a setting of k0s.yaml that holds a password.
var passwordSetting = regexp.MustCompile(`(?m)^[^#\n]*\b(authPass|password|dataSource)"?\s*:`)

func read(reading *distro.Reading, found distro.Items) error {
	// The unit may have been edited since k0s started, or take its flags from elsewhere.
	host, args := &reading.Host, found.Running("k0s", isNode)
	if args == nil {
		args = found.Command()
	}
	if host.Service != nil {
		actual := distro.Hints{
			DataDir: distro.Absolute(cmp.Or(args.Value("--data-dir"), usualDataDir)),
			Config:  distro.Absolute(cmp.Or(args.Value("--config", "-c"), usualConfig)),
		}
		looked := distro.Hints{DataDir: host.DataDir, Config: found.Line("config-path")}
		// A unit that is masked, or runs a script, does not say that the data is in the usual place.
		if !isNode(args) && args.Value("--data-dir") == "" {
			actual.DataDir = looked.DataDir
		}
		if actual != looked {
			reading.Better = &actual
			return nil
		}
		host.Worker = host.Service.Name == "k0sworker"
	}
	if found.Has("both-services") {
		host.Unsupported = "both k0scontroller and k0sworker are in use there"
	}
	host.KubeletDir, host.Wipe.CRISocket = args.Value("--kubelet-root-dir"), args.Value("--cri-socket")
	if len(args) > 0 && path.IsAbs(args[0]) && path.Base(args[0]) == "k0s" {
		host.Wipe.Binary = args[0]
	}
	host.Wipe.Files = []string{distro.Absolute(args.Value("--token-file"))}
	if passwordSetting.MatchString(found["config"]) {
		host.Wipe.Files = append(host.Wipe.Files, found.Line("config-path"))
	}
	host.KubeletKubeconfig = path.Join(host.DataDir, "kubelet.conf")
	readKubelet(host, found, args)
	if host.Worker {
		return nil
	}
	readController(reading, found, args)
	return nil
}

// isNode tells the service's own process from commands such as `k0s api` and `k0s install controller`.
func isNode(args distro.Flags) bool {
	return len(args) > 1 && slices.Contains([]string{"controller", "server", "worker"}, args[1])
}

func readKubelet(host *hostinfo.Host, found distro.Items, args distro.Flags) {
	running, extra := found.Running("kubelet", distro.Mentioning(host.DataDir+"/")), args.Value("--kubelet-extra-args")
	credited := distro.KubeletName(found["kubelet-cert"])
	// A masked unit shows no flags, and then only the kubelet's credentials tell that there was one.
	enabled := args.On("--enable-worker") || args.On("--single") || !isNode(args) && credited != ""
	if running == nil && !host.Worker && !enabled {
		return
	}
	override, cause := distro.Words(extra).Value("--hostname-override"), "it joined under that name"
	if override != "" {
		cause = "its kubelet runs with --hostname-override=" + override
	}
	name := cmp.Or(credited, running.Value("--hostname-override"), override)
	distro.NameNode(host, name, cause)
	host.KubeletServer = found.KubeletServer()
	distro.NoteKubeletRoot(host, running, extra, cmp.Or(host.KubeletDir, host.DataDir+"/kubelet"))
}

func readController(reading *distro.Reading, found distro.Items, args distro.Flags) {
	host := &reading.Host
	reading.API = &distro.APIServer{}
	var config clusterConfig
	if yaml.Unmarshal([]byte(found["config"]), &config) != nil {
		distro.NoteBroken(host, found.Line("config-path"))
	}
	spec := config.Spec
	host.APIAddress, host.APIAddressKey = netname.Canonical(spec.API.ExternalAddress), "spec.api.externalAddress"
	host.SANs = readSANs(found, args)
	host.PeerAddress = netname.Canonical(spec.Storage.Etcd.PeerAddress)
	if address, _, err := net.SplitHostPort(spec.API.ExternalAddress); err == nil {
		host.APIAddress = netname.Canonical(address)
	}
	for _, instance := range spec.Network.Balancing.Keepalived.Instances {
		host.Floating = host.Floating.With(distro.AddressesIn(instance.VirtualIPs)...)
	}
	etcd := distro.NoteEtcd(host, found, distro.Mentioning("="+host.DataDir+"/"))
	switch {
	case etcd != nil:
		// What runs outranks a file that was edited since.
	case spec.Storage.Etcd.ExternalCluster != nil:
		host.Storage = distro.ExternalEtcd
		return
	case spec.Storage.Type == "kine", args.On("--single") && host.Logged.MemberID == 0:
		host.Storage = "kine"
		return
	}

	reading.Member.Address = "127.0.0.1:2379"
	if etcd == nil {
		for name, value := range spec.Storage.Etcd.ExtraArgs {
			etcd = append(etcd, "--"+name+"="+value)
		}
		etcd = append(etcd, spec.Storage.Etcd.RawArgs...)
	}
	reading.Member.SetTimings(distro.EtcdSettings(etcd, found.Environment()))
	host.WALDir = distro.Absolute(etcd.Value("--wal-dir"))
	if dir := distro.Absolute(etcd.Value("--data-dir")); dir != "" && dir != host.DataDir+"/etcd" {
		host.Wipe.EtcdDir, host.WALDir = dir, cmp.Or(host.WALDir, dir+"/member/wal")
	}
}
