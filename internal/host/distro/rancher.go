package distro

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/model/netname"
)

// RKE2 is built on the server code of k3s. It runs the control plane as static pods, where k3s has
// all of it in the service's own process.
var (
	rke2 = rancher{
		name: "rke2", server: "rke2-server", agent: "rke2-agent",
		uninstaller: "rke2-uninstall.sh", folders: "/usr/local/bin /opt/rke2/bin /usr/bin", staticPods: "$data/",
	}.distribution()
	k3s = rancher{
		name: "k3s", server: "k3s", agent: "k3s-agent",
		uninstaller: "$service-uninstall.sh", folders: "/usr/local/bin /opt/bin /usr/bin", renamed: k3sUnits, volumes: []string{"$data/storage"},
	}.distribution()
)

// k3sUnits lists the units and OpenRC scripts that run a server or an agent, whatever INSTALL_K3S_NAME
// made of their names. Others, as for snapshots, run k3s too.
const k3sUnits = `$(for unit in $(grep -ls /k3s /etc/systemd/system/*.service /etc/init.d/*); do
	tr -d '\\\n' <"$unit" | grep -qE '/k3s("command_args=")?[[:space:]]*(server|agent)' && basename "$unit" .service
done)`

type rancher struct {
	name, server, agent  string
	uninstaller, folders string
	staticPods, renamed  string
	volumes              []string // of its own storage class
}

func (r rancher) defaults() Hints {
	etc := "/etc/rancher/" + r.name
	return Hints{DataDir: "/var/lib/rancher/" + r.name, Config: etc + "/config.yaml", Kubeconfig: etc + "/" + r.name + ".yaml"}
}

func (r rancher) distribution() Distribution {
	defaults := r.defaults()
	expand := strings.NewReplacer(
		"{name}", r.name, "{NAME}", strings.ToUpper(r.name), "{config}", defaults.Config, "{kubeconfig}", defaults.Kubeconfig,
		"{uninstaller}", r.uninstaller, "{folders}", r.folders).Replace
	return Distribution{
		Name:       r.name,
		Services:   []string{r.server, r.agent},
		Renamed:    r.renamed,
		Agents:     []string{"rancher-system-agent", "elemental-system-agent"},
		Shim:       "/run/k3s/", // RKE2's too
		StaticPods: r.staticPods,
		DataDir:    defaults.DataDir,

		Authority:  `$(first_of "$data/server/tls/server-ca.crt" "$data/agent/server-ca.crt")`,
		WAL:        "$data/server/db/etcd/member/wal",
		EtcdCA:     "$data/server/tls/etcd/server-ca.crt",
		EtcdCert:   "$data/server/tls/etcd/client.crt",
		EtcdKey:    "$data/server/tls/etcd/client.key",
		Kubeconfig: expand("${3:-{kubeconfig}}"),

		Probe: expand(`config=${2:-{config}}
item config-path && printf %s "$config"
item kubeconfig-path && printf %s "${3:-{kubeconfig}}"
for part in "$config" "$config".d/*.yaml "$config".d/*.yml; do file "config $part" "$part"; done
set -- "/etc/default/$service" "/etc/sysconfig/$service" "/etc/systemd/system/$service.service.env" \
	"/usr/lib/systemd/system/$service.env" "/usr/local/lib/systemd/system/$service.env" "/etc/rancher/{name}/$service.env"
item environment && grep -hsE '^(export +)?{NAME}_(DATA_DIR|CONFIG_FILE|DATASTORE_ENDPOINT|KUBECONFIG_OUTPUT|URL|(AGENT_)?TOKEN_FILE)=' "$@"
item credential-files && grep -lsE '^(export +)?{NAME}_(AGENT_)?TOKEN=' "$@"
grep -lsE '^[^#]*(token|secret-key)"?:' "$config" "$config".d/*
ls /var/lib/rancher/agent/rancher2_connection_info.json /etc/rancher/rancherd/config.yaml 2>/dev/null
file etcd-pod "$data/agent/pod-manifests/etcd.yaml"
file etcd-config "$data/server/db/etcd/config"
file kubelet-cert "$data/agent/client-kubelet.crt"
[ ! -d "$data/server/tls" ] || item server
[ -z "$(ls "$data/server/db/snapshots" 2>/dev/null)" ] || item snapshots
[ ! -f "$data/server/db/state.db" ] || item sqlite
for folder in {folders}; do [ ! -x "$folder/{uninstaller}" ] || item uninstaller; done
item units
for other in ` + r.renamed + `; do if in_use "$other"; then echo "$other"; fi; done`),
		read: r.read,

		// An uninstaller deletes itself even if it fails, and k3s's gives up beside any other unit
		// named k3s*. So the data is deleted here too, and first the member's, which may be behind a link.
		Wipe: expand(`: "${service:={name}}"
rm -rf "$data/server/db/etcd/member" "$data/server/db/"etcd-old-* "$data/server/db/snapshots" || return
for folder in {folders}; do
	[ ! -x "$folder/{uninstaller}" ] || { {NAME}_DATA_DIR=$data "$folder/{uninstaller}"; break; }
done
rm -rf /etc/rancher/{name} /etc/rancher/node /var/lib/rancher/agent/applied "$data/server/db" ` + quoted(append([]string{"$data/agent", "$data/server"}, r.volumes...)) + `
[ ! -L "$data" ] || rm "$data"`),
		Remains: []string{"$data/server/db/etcd/member", "$data/server/tls", "$data/server/token", "$data/agent/server-ca.crt"},
		Secrets: append([]string{"$data/server/tls", "$data/server/cred", "$data/server/token", "$data/server/manifests", `$data/agent/"*".key`}, r.volumes...),
		Store:   "$data/server/db",
		Wiper:   "the uninstaller of " + r.name,
		Folders: []string{"$data", "/etc/rancher/" + r.name, "$kubelet"},

		// A server with the control-plane label and without etcd's has no member.
		Marks: Marks{
			Sign:       r.name + ".io/node-args",
			Labels:     []string{"node-role.kubernetes.io/etcd"},
			Record:     "etcd." + r.name + ".cattle.io/",
			Companions: []Companion{{Resource: Secrets, Namespace: "kube-system", Suffix: ".node-password." + r.name, OfNode: true}},
		},
	}
}

func (r rancher) read(reading *Reading, found items) error {
	host, command := &reading.Host, serviceCommand(found["unit"])
	args, err := r.settings(found, command)
	if err != nil {
		return err
	}
	if service := host.Service; service != nil {
		defaults := r.defaults()
		actual := Hints{
			DataDir:    path.Join("/", cmp.Or(args.value("--data-dir", "-d"), defaults.DataDir)),
			Config:     path.Join("/", cmp.Or(args.value("--config", "-c"), defaults.Config)),
			Kubeconfig: path.Join("/", cmp.Or(args.value("--write-kubeconfig", "-o"), defaults.Kubeconfig)),
		}
		if actual != (Hints{DataDir: host.DataDir, Config: found.line("config-path"), Kubeconfig: found.line("kubeconfig-path")}) {
			reading.Better = &actual
			return nil
		}
		// RKE2 installs both units. With neither in use, only the data tells which was.
		if r.staticPods != "" && !service.Active && !service.Enabled && !found.has("server") && host.Authority != "" {
			service.Name = r.agent
		}
		host.Worker = service.Name == r.agent || slices.Contains(command[:min(2, len(command))], "agent")
	}
	// Stopping the wrong one would leave the member running.
	if units := netname.NamesOf(strings.Fields(found["units"])...); len(units) > 1 {
		host.Unsupported = "several of its services run " + r.name + ": " + units.String()
	}
	if host.Service != nil && !found.has("uninstaller") {
		host.Wipe.Program = "rm (there is no uninstaller, so the kubelet's folder stays, and containers run on until a reboot)"
	}
	if found.has("snapshots") {
		host.SnapshotDir = host.DataDir + "/server/db/snapshots"
	}
	host.KubeletDir, host.JoinAddress = kubeletDir, netname.URLHost(args.value("--server", "-s"))
	// k3s has no kubelet process, and RKE2's has its folder on the command line.
	noteKubeletRoot(host, found.running("kubelet", mentioning(host.DataDir+"/")), strings.Join(args, "\n"), kubeletDir)
	host.Wipe.Files = []string{args.value("--token-file"), args.value("--agent-token-file"), found.line("kubeconfig-path")}
	if name := kubeletName(found["kubelet-cert"]); name != "" && !args.on("--disable-agent") {
		nameNode(host, name, "it joined under that node-name")
	}
	if host.Worker {
		return nil
	}
	if !args.on("--disable-apiserver") {
		reading.API = &APIServer{}
	}

	switch endpoint := args.value("--datastore-endpoint"); {
	case host.Logged.MemberID != 0 && !args.on("--disable-etcd"):
		// Its own etcd's data outranks any other setting.
	case args.on("--disable-etcd"):
		host.Worker, host.ServesAPI = true, reading.API != nil
		return nil
	case strings.HasPrefix(endpoint, "http"):
		host.Storage = externalEtcd
		return nil
	case endpoint != "":
		host.Storage = "an SQL database, through kine"
		return nil
	case found.has("sqlite") && !found.has("etcd-config"):
		host.Storage = "SQLite"
		return nil
	}
	var etcd map[string]yaml.Node
	_ = yaml.Unmarshal([]byte(found["etcd-config"]), &etcd) // each start writes it anew; until then the defaults do
	reading.configureEtcd(func(name string) string { return etcd[name].Value })
	if r.staticPods == "" {
		host.EtcdRunning = host.Service != nil && host.Service.Active
	} else {
		pod, _ := readStaticPod(found["etcd-pod"], "etcd") // without it, paths are taken to be the host's
		host.WALDir = cmp.Or(pod.onHost(host.WALDir), host.WALDir)
		noteEtcd(host, found, having("--config-file", host.DataDir+"/server/db/etcd/config"))
	}
	return nil
}

// settings returns all settings as flags, weakest first: the environment, the configuration file,
// its drop-ins by name, and the command line.
func (r rancher) settings(found items, command flags) (flags, error) {
	var args flags
	environment := serviceEnvironment(found["unit"], found["environment"])
	for variable, flag := range map[string]string{
		"_DATA_DIR": "--data-dir", "_CONFIG_FILE": "--config", "_DATASTORE_ENDPOINT": "--datastore-endpoint", "_KUBECONFIG_OUTPUT": "--write-kubeconfig",
		"_URL": "--server", "_TOKEN_FILE": "--token-file", "_AGENT_TOKEN_FILE": "--agent-token-file",
	} {
		if value := environment[strings.ToUpper(r.name)+variable]; value != "" {
			args = append(args, flag+"="+value)
		}
	}
	for _, file := range found.under("config ") {
		var config yaml.Node
		if yaml.Unmarshal([]byte(found["config "+file]), &config) != nil {
			// The parser's error quotes the file, which holds the join token.
			return nil, errors.New(file + " is not a valid " + r.name + " configuration")
		}
		args = append(args, flagsOf(config)...)
	}
	return append(args, command...), nil
}

// flagsOf turns a configuration file into flags, as k3s does. It lets a key repeat, and takes yes for true.
func flagsOf(document yaml.Node) (args flags) {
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
