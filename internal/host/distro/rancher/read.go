package rancher

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

func (r product) read(reading *distro.Reading, found distro.Items) error {
	host, command := &reading.Host, found.Command()
	args := r.settings(host, found, command)
	if service := host.Service; service != nil {
		defaults := r.defaults()
		actual := distro.Hints{
			DataDir:    path.Join("/", cmp.Or(args.Value("--data-dir", "-d"), defaults.DataDir)),
			Config:     path.Join("/", cmp.Or(args.Value("--config", "-c"), defaults.Config)),
			Kubeconfig: path.Join("/", cmp.Or(args.Value("--write-kubeconfig", "-o"), defaults.Kubeconfig)),
		}
		looked := distro.Hints{
			DataDir: host.DataDir, Config: found.Line("config-path"), Kubeconfig: found.Line("kubeconfig-path"),
		}
		// A masked unit or a broken file does not say that the data is in the usual place.
		if (len(command) == 0 || host.Has(hostinfo.BrokenConfiguration)) && args.Value("--data-dir", "-d") == "" {
			actual.DataDir = looked.DataDir
		}
		if actual != looked {
			reading.Better = &actual
			return nil
		}
		// RKE2 installs both units. With neither in use, only the data tells which was.
		if r.staticPods && !service.Active && !service.Enabled && !found.Has("server") && host.Authority != "" {
			service.Name = r.agent
		}
		host.Worker = service.Name == r.agent || slices.Contains(command[:min(2, len(command))], "agent")
	}
	// Stopping the wrong one would leave the member running.
	if units := netname.NamesOf(strings.Fields(found["units"])...); len(units) > 1 {
		host.Unsupported = "several of its services run " + r.name + ": " + units.String()
	}
	if host.Service != nil && !found.Has("uninstaller") {
		host.Wipe.Program = "rm (there is no uninstaller, so the kubelet's folder stays, " +
			"and containers run on until a reboot)"
	}
	if found.Has("snapshots") {
		host.SnapshotDir = host.DataDir + "/server/db/snapshots"
	}
	host.KubeletDir, host.JoinAddress = distro.KubeletDir, netname.URLHost(args.Value("--server", "-s"))
	// k3s has no kubelet process, and RKE2's has its folder on the command line.
	kubelet := found.Running("kubelet", distro.Mentioning(host.DataDir+"/"))
	distro.NoteKubeletRoot(host, kubelet, strings.Join(args, "\n"), distro.KubeletDir)
	host.Wipe.Files = []string{args.Value("--token-file"), args.Value("--agent-token-file"), found.Line("kubeconfig-path")}
	if name := distro.KubeletName(found["kubelet-cert"]); name != "" && !args.On("--disable-agent") {
		distro.NameNode(host, name, "it joined under that node-name")
	}
	if !host.Worker {
		r.readServer(reading, found, args)
	}
	return nil
}

func (r product) readServer(reading *distro.Reading, found distro.Items, args distro.Flags) {
	host := &reading.Host
	if !args.On("--disable-apiserver") {
		reading.API = &distro.APIServer{}
	}

	switch endpoint := args.Value("--datastore-endpoint"); {
	case host.Logged.MemberID != 0 && !args.On("--disable-etcd"):
		// Its own etcd's data outranks any other setting.
	case args.On("--disable-etcd"):
		host.Worker, host.ServesAPI = true, reading.API != nil
		return
	case strings.HasPrefix(endpoint, "http"):
		host.Storage = distro.ExternalEtcd
		return
	case endpoint != "":
		host.Storage = "an SQL database, through kine"
		return
	case found.Has("sqlite") && !found.Has("etcd-config"):
		host.Storage = "SQLite"
		return
	}
	var etcd map[string]yaml.Node
	_ = yaml.Unmarshal([]byte(found["etcd-config"]), &etcd) // each start writes it anew; until then the defaults do
	reading.ConfigureEtcd(func(name string) string { return etcd[name].Value })
	if !r.staticPods {
		host.EtcdRunning = host.Service != nil && host.Service.Active
	} else {
		pod, _ := distro.ReadStaticPod(found["etcd-pod"], "etcd") // without it, paths are taken to be the host's
		host.WALDir = cmp.Or(pod.OnHost(host.WALDir), host.WALDir)
		distro.NoteEtcd(host, found, distro.Having("--config-file", host.DataDir+"/server/db/etcd/config"))
	}
}

// settings returns all settings as flags, weakest first: the environment, the configuration file,
// its drop-ins by name, and the command line.
func (r product) settings(host *hostinfo.Host, found distro.Items, command distro.Flags) distro.Flags {
	var args distro.Flags
	environment := found.Environment()
	maps.Copy(environment, distro.ServiceEnvironment("", found["environment"]))
	for variable, flag := range map[string]string{
		"_DATA_DIR": "--data-dir", "_CONFIG_FILE": "--config", "_DATASTORE_ENDPOINT": "--datastore-endpoint",
		"_KUBECONFIG_OUTPUT": "--write-kubeconfig",
		"_URL":               "--server", "_TOKEN_FILE": "--token-file", "_AGENT_TOKEN_FILE": "--agent-token-file",
	} {
		if value := environment[strings.ToUpper(r.name)+variable]; value != "" {
			args = append(args, flag+"="+value)
		}
	}
	for _, file := range found.Under("config ") {
		flags, valid := flagsIn(found["config "+file])
		if args = append(args, flags...); valid {
			continue
		}
		// Most settings take one line, and a typing error spoils only its own.
		distro.NoteBroken(host, file)
		for line := range strings.Lines(found["config "+file]) {
			flags, _ := flagsIn(line)
			args = append(args, flags...)
		}
	}
	return append(args, command...)
}

func flagsIn(text string) (args distro.Flags, valid bool) {
	var config yaml.Node
	if yaml.Unmarshal([]byte(text), &config) != nil {
		return nil, false
	}
	return flagsOf(config), true
}

// flagsOf turns a configuration file into flags, as k3s does. It lets a key repeat, and takes yes for true.
func flagsOf(document yaml.Node) (args distro.Flags) {
	for _, settings := range document.Content {
		for i := 0; settings.Kind == yaml.MappingNode && i+1 < len(settings.Content); i += 2 {
			key, value := settings.Content[i].Value, settings.Content[i+1]
			var on bool
			switch {
			case value.Decode(&on) == nil && on:
				args = append(args, "--"+key+"=true")
			case value.Kind == yaml.SequenceNode:
				for _, entry := range value.Content {
					args = append(args, "--"+key+"="+entry.Value)
				}
			default:
				args = append(args, "--"+key+"="+value.Value)
			}
		}
	}
	return args
}
