package microk8s

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

func read(reading *distro.Reading, found distro.Items) error {
	host := &reading.Host
	if host.DataDir != snapData {
		reading.Better = &distro.Hints{DataDir: snapData}
		return nil
	}
	host.KubeletDir, host.KubeletServer = snapCommon+distro.KubeletDir, found.KubeletServer()
	distro.NoteKubeletRoot(host, nil, found["kubelet-args"], host.KubeletDir)
	host.Worker = found.Has("clustered.lock")
	override := argsFile(found["kubelet-args"]).Value("--hostname-override")
	distro.NameNode(host, override, "its kubelet runs with --hostname-override="+override)
	if host.Worker && netname.IsIP(override) {
		host.NodeNameCause = "the first node could not resolve " + host.Hostname +
			" when it joined, and handed it --hostname-override=" + override
		host.NodeNameCure = "Editing this host does not help. Give the first node a DNS record " +
			"or a line in /etc/hosts that leads " + host.Hostname + " to " + override +
			", then remove this host and join it again."
	}
	if host.Worker {
		return nil
	}

	reading.API = &distro.APIServer{}
	switch store := argsFile(found["kube-apiserver-args"]).Value("--etcd-servers"); {
	case store != "" && !strings.Contains(store, "kine.sock") && !strings.HasSuffix(store, "//127.0.0.1:12379"):
		host.Storage, host.Logged = distro.ExternalEtcd, raft.Identity{}
	case found.Has("ha-cluster"):
		host.EtcdRunning = found.Has("k8s-dqlite-active") || found.Has("apiserver-active")
		readDqlite(reading, found)
	default:
		args := argsFile(found["etcd-args"])
		reading.ConfigureEtcd(func(name string) string { return args.Value("--" + name) })
		host.WALDir = strings.NewReplacer("/${SNAP_COMMON}", snapCommon, "/${SNAP_DATA}", snapData).Replace(host.WALDir)
		host.EtcdRunning = found.Has("etcd-active")
	}
	return nil
}

func readDqlite(reading *distro.Reading, found distro.Items) {
	host := &reading.Host
	dqlite := &distro.Dqlite{
		Program: "/snap/microk8s/current/bin/dqlite", Dir: host.DataDir + backendDir, Backup: BackupScript,
	}
	var own distro.DqliteMember
	if yaml.Unmarshal([]byte(found["info.yaml"]), &own) != nil {
		distro.NoteBroken(host, dqlite.Dir+"/info.yaml")
	}
	_ = yaml.Unmarshal([]byte(found["cluster.yaml"]), &dqlite.Listed) // only a copy: the leader has the list
	for _, member := range dqlite.Listed {
		if own.ID == 0 && host.Sick() && host.Addresses.Has(netname.URLHost("//"+member.Address)) {
			own.Address = member.Address // without its ID, only the address can tie the host to its member
		}
	}
	// dqlite has no cluster ID. The certificate that all members of a cluster share stands for one.
	clusterID, _ := raft.ParseID(cmp.Or(distro.Fingerprint(found["cluster.crt"]), host.Authority))
	if own.ID != 0 {
		host.Logged = raft.Identity{ClusterID: clusterID, MemberID: raft.ID(own.ID)}
	}
	host.Stamp.Log, host.PeerAddress = found.Line("wal"), netname.URLHost("//"+own.Address)
	reading.Member.Address, reading.Dqlite = own.Address, dqlite
}

// argsFile reads a file of flags with comments.
func argsFile(text string) (args distro.Flags) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			args = append(args, distro.Words(line)...)
		}
	}
	return args
}
