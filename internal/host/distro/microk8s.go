package distro

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

const (
	microK8sDaemon  = "snap.microk8s.daemon-"
	microK8sData    = "/var/snap/microk8s/current"
	microK8sCommon  = "/var/snap/microk8s/common"
	microK8sBackend = "/var/kubernetes/backend"
	// A worker keeps the CA and the data store of the one-node cluster that it was before it joined.
	ifJoinedAsWorker = `if [ -e "$data/var/lock/clustered.lock" ]; then `
)

// microK8s keeps its membership in dqlite. Without high availability, its first node runs the only etcd.
var microK8s = Distribution{
	Name:     "microk8s",
	Services: []string{microK8sDaemon + "kubelite", microK8sDaemon + "kubelet"},
	// The first two restart the others. Before 1.21, dqlite ran inside the API server.
	Alongside: []string{
		microK8sDaemon + "apiserver-kicker", microK8sDaemon + "cluster-agent",
		microK8sDaemon + "k8s-dqlite", microK8sDaemon + "apiserver", microK8sDaemon + "apiserver-proxy",
	},
	Shim:    "/var/snap/microk8s/",
	DataDir: microK8sData,

	Authority: `$(` + ifJoinedAsWorker + `echo "$data/certs/ca.remote.crt"; else echo "$data/certs/ca.crt"; fi)`,
	WAL: `$(` + ifJoinedAsWorker + `echo /dev/null; elif [ -e "$data/var/lock/ha-cluster" ]; then echo "$data` + microK8sBackend + `/info.yaml"; ` +
		`else echo ` + microK8sCommon + `/var/run/etcd/member/wal; fi)`,
	EtcdCA:     "$data/certs/ca.crt",
	EtcdCert:   "$data/certs/server.crt",
	EtcdKey:    "$data/certs/server.key",
	Kubeconfig: "$data/credentials/client.config",

	Probe: `for lock in clustered.lock ha-cluster; do [ ! -e "$data/var/lock/$lock" ] || item "$lock"; done
for name in info.yaml cluster.yaml cluster.crt; do file "$name" "$data` + microK8sBackend + `/$name"; done
for name in kubelet kube-apiserver etcd; do file "$name-args" "$data/args/$name"; done
item kubelet-server && setting_in "$data/credentials/kubelet.config" server
for name in k8s-dqlite apiserver etcd; do
	if service_text "` + microK8sDaemon + `$name" >/dev/null && service_active "` + microK8sDaemon + `$name"; then item "$name-active"; fi
done`,
	read: readMicroK8s,

	// A refresh restarts the services, even disabled ones. snapd before 2.58 cannot hold it.
	KeepDown: `run snap refresh --hold microk8s && changed "held the refreshes of microk8s"`,
	// Without --purge, snapd would keep an archive of the keys.
	Wipe:    "snap remove --purge microk8s",
	Remains: []string{"$data/certs", "$data/credentials", "$data" + microK8sBackend},
	Wiper:   "snap remove --purge",
	Folders: []string{"/var/snap/microk8s"},

	Misnames: true,
	Afterwards: "On each node that stays, delete the removed node's lines from known_tokens.csv and callback-tokens.txt in " +
		microK8sData + "/credentials. Until then its tokens are valid.",

	Marks: Marks{Labels: []string{"node.kubernetes.io/microk8s-controlplane"}},
}

// microK8sBackup prints the archive that `microk8s dbctl restore` takes.
const microK8sBackup = `dir=$(mktemp -d ` + microK8sCommon + `/unseat.XXXXXX) && cd "$dir" || exit 1
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' HUP PIPE TERM
/snap/bin/microk8s dbctl backup -o backup >&2 && gzip -t backup.tar.gz && cat backup.tar.gz`

func readMicroK8s(reading *Reading, found items) error {
	host := &reading.Host
	if host.DataDir != microK8sData {
		reading.Better = &Hints{DataDir: microK8sData}
		return nil
	}
	host.KubeletDir, host.KubeletServer = microK8sCommon+kubeletDir, found.kubeletServer()
	noteKubeletRoot(host, nil, found["kubelet-args"], host.KubeletDir)
	host.Worker = found.has("clustered.lock")
	override := argsFile(found["kubelet-args"]).value("--hostname-override")
	nameNode(host, override, "its kubelet runs with --hostname-override="+override)
	if host.Worker && netname.IsIP(override) {
		host.NodeNameCause = "the first node could not resolve " + host.Hostname + " when it joined, and handed it --hostname-override=" + override
		host.NodeNameCure = "Editing this host does not help. Give the first node a DNS record or a line in /etc/hosts that leads " +
			host.Hostname + " to " + override + ", then remove this host and join it again."
	}
	if host.Worker {
		return nil
	}

	reading.API = &APIServer{}
	switch store := argsFile(found["kube-apiserver-args"]).value("--etcd-servers"); {
	case store != "" && !strings.Contains(store, "kine.sock") && !strings.HasSuffix(store, "//127.0.0.1:12379"):
		host.Storage, host.Logged = externalEtcd, raft.Identity{}
	case found.has("ha-cluster"):
		host.EtcdRunning = found.has("k8s-dqlite-active") || found.has("apiserver-active")
		return readDqlite(reading, found)
	default:
		args := argsFile(found["etcd-args"])
		reading.configureEtcd(func(name string) string { return args.value("--" + name) })
		host.WALDir = strings.NewReplacer("/${SNAP_COMMON}", microK8sCommon, "/${SNAP_DATA}", microK8sData).Replace(host.WALDir)
		host.EtcdRunning = found.has("etcd-active")
	}
	return nil
}

func readDqlite(reading *Reading, found items) error {
	host := &reading.Host
	dqlite := &Dqlite{Program: "/snap/microk8s/current/bin/dqlite", Dir: host.DataDir + microK8sBackend, Backup: microK8sBackup}
	var own DqliteMember
	if yaml.Unmarshal([]byte(found["info.yaml"]), &own) != nil {
		return errors.New(dqlite.Dir + "/info.yaml is damaged")
	}
	_ = yaml.Unmarshal([]byte(found["cluster.yaml"]), &dqlite.Listed) // only a copy: the leader has the list
	// dqlite has no cluster ID. The certificate that all members of a cluster share stands for one.
	clusterID, _ := raft.ParseID(cmp.Or(fingerprint(found["cluster.crt"]), host.Authority))
	if own.ID != 0 {
		host.Logged = raft.Identity{ClusterID: clusterID, MemberID: raft.ID(own.ID)}
	}
	host.Stamp.Log, host.PeerAddress = found.line("wal"), netname.URLHost("//"+own.Address)
	reading.Member.Address, reading.Dqlite = own.Address, dqlite
	return nil
}

// argsFile reads a file of flags with comments.
func argsFile(text string) (args flags) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			args = append(args, words(line)...)
		}
	}
	return args
}
