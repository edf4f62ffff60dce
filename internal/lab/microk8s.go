//go:build linux

package lab

import (
	"path"
	"strings"

	"github.com/unseat/unseat/internal/lab/guest"
)

const (
	microK8sDaemon = "snap.microk8s.daemon-"
	microK8sData   = "/var/snap/microk8s/current"
	microK8sCommon = "/var/snap/microk8s/common"
	microK8sSnap   = "/snap/microk8s/current"
	// snapSettings are snapd's defaults for a daemon.
	snapSettings = "Restart=on-failure"
)

var (
	// MicroK8s has its members in a real dqlite, without TLS, and needs Debian's go-dqlite. That has no
	// kine, so Kubernetes' objects are in an etcd on the first controller, which must stay.
	MicroK8s = microK8s(true, microK8sData+"/var/kubernetes/backend")
	// MicroK8sWithoutHA takes one controller, which runs etcd, and workers.
	MicroK8sWithoutHA = microK8s(false, microK8sCommon+"/var/run/etcd")
)

func microK8s(ha bool, memberDir string) *Flavour {
	return &Flavour{
		Name:    "microk8s",
		dataDir: microK8sData,
		command: "kubelite",
		dqlite:  ha,
		oneCA:   !ha,
		service: byRole(microK8sDaemon+"kubelite", microK8sDaemon+"kubelite"),
		etcdDir: func(HostSpec) string { return memberDir },
		install: installMicroK8s,
		objects: nodeObjects,
	}
}

func installMicroK8s(i *installation) {
	const certs, credentials = microK8sData + "/certs", microK8sData + "/credentials"
	// The data is in a folder named for the snap's revision.
	i.mkdir(0o755, path.Dir(microK8sData)+"/8612")
	i.link(microK8sData, "8612")
	role := byRole("microk8s-controlplane", "microk8s-worker")(i.spec)
	kubelet := i.kubelet(map[string]string{"microk8s.io/cluster": "true", "node.kubernetes.io/" + role: role})
	kubelite := guest.StandIn{Kubelet: kubelet}
	args := "# The kubelet's flags\n--root-dir=${SNAP_COMMON}/var/lib/kubelet\n"
	if !strings.EqualFold(i.spec.NodeName, i.spec.Hostname) {
		args += "--hostname-override " + i.spec.NodeName + "\n"
	}
	i.write(microK8sData+"/args/kubelet", 0o660, args)
	i.mkdir(0o770, microK8sCommon, credentials)

	// The kubelet of a worker reaches a proxy of the snap's there.
	i.write(credentials+"/kubelet.config", 0o660,
		i.cluster.kubeconfig(i.kubeletPair(), endpoint{"microk8s", "127.0.0.1"}))

	var kicker guest.StandIn
	if i.spec.isController() {
		ca := i.keys("", certs+"/ca", i.cluster.kubernetes).Cert
		// One CA signs everything, and the API server's pair is etcd's too.
		server := i.servingKeys(ca, certs+"/server", "127.0.0.1")
		i.write(credentials+"/client.config", 0o660,
			i.cluster.kubeconfig(i.cluster.admin, endpoint{"microk8s", "127.0.0.1"}))
		kubelite.Children = i.embed("kubelite", i.controlPlane(server, server, guest.ControlPlaneFiles{
			SigningKey: certs + "/serviceaccount.key", ControllerKubeconfig: credentials + "/controller.config",
			VerifyingKey: certs + "/serviceaccount.key", SchedulerKubeconfig: credentials + "/scheduler.config",
		})...)
		if i.host.lab.Flavour().dqlite {
			installDqlite(i, server)
		} else {
			installMicroK8sEtcd(i, server)
		}
	} else {
		// What is left of the one-node cluster that every installation begins as.
		i.keys("", certs+"/ca", newAuthority("10.152.183.1"))
		i.write(microK8sData+"/var/kubernetes/backend/info.yaml", 0o660, "Address: 127.0.0.1:19001\nID: 3297041220608546238\nRole: 0\n")
		i.write(certs+"/ca.remote.crt", 0o660, i.cluster.kubernetes.certPEM)
		i.write(microK8sData+"/var/lock/clustered.lock", 0o660, "")
		kicker.Script = "true" // so its unit is enabled, and not active
	}
	i.program(microK8sSnap+"/kubelite", kubelite)
	i.daemon("kubelite", microK8sSnap+"/kubelite")
	i.program(microK8sSnap+"/apiservice-kicker", kicker)
	i.daemon("apiserver-kicker", microK8sSnap+"/apiservice-kicker")
	i.program("/usr/local/bin/snap", guest.StandIn{Script: snapRemove})
}

func (i *installation) daemon(name string, command ...string) {
	i.unit(microK8sDaemon+name+".service", unitRunning(strings.Join(command, " "), snapSettings))
}

// soleEtcd returns the flags of an etcd that has no peers. The lab's own clients use the usual port.
func (i *installation) soleEtcd(dataDir string, keys guest.Keys) []string {
	return []string{
		"--data-dir=" + dataDir, "--listen-client-urls=https://0.0.0.0:12379,https://0.0.0.0:2379",
		"--advertise-client-urls=https://" + i.address + ":12379",
		"--client-cert-auth", "--trusted-ca-file=" + keys.CA, "--cert-file=" + keys.Cert, "--key-file=" + keys.Key,
	}
}

func installMicroK8sEtcd(i *installation, keys guest.Keys) {
	i.link(microK8sSnap+"/etcd", guest.BinDir+"/etcd")
	i.daemon("etcd", append([]string{microK8sSnap + "/etcd"}, i.soleEtcd(i.host.EtcdDir(), keys)...)...)
	i.write(microK8sData+"/args/etcd", 0o660,
		"--data-dir=${SNAP_COMMON}/var/run/etcd\n--listen-client-urls=https://0.0.0.0:12379\n")
	i.write(microK8sData+"/args/kube-apiserver", 0o660, "--etcd-servers=https://127.0.0.1:12379\n")
}

func installDqlite(i *installation, keys guest.Keys) {
	if i.host == i.host.lab.controllers()[0] {
		etcd := append([]string{guest.BinDir + "/etcd"}, i.soleEtcd("/var/lib/lab-objects", keys)...)
		i.unit("lab-objects.service", unitRunning(strings.Join(i.embed("lab-objects", etcd)[0], " "), snapSettings))
	}
	i.write(microK8sData+"/args/kube-apiserver", 0o660, `--etcd-servers="unix://${SNAP_DATA}/var/kubernetes/backend/kine.sock:12379"`+"\n")
	i.write(microK8sData+"/var/lock/ha-cluster", 0o660, "")
	i.keys("", i.host.EtcdDir()+"/cluster", i.cluster.etcd)
	// The server keeps its data in a folder named for its address.
	const folders = guest.Dir + "/dqlite"
	i.link(folders+"/"+i.host.dqliteAddress(), i.host.EtcdDir())
	server := []string{
		"/usr/bin/" + dqliteServer, "--api=" + dqliteReady, "--db=" + i.host.dqliteAddress(), "--dir=" + folders,
	}
	i.daemon("k8s-dqlite", i.embed("k8s-dqlite", append(server, i.etcdFlags...))[0]...)
	i.write(microK8sSnap+"/bin/dqlite", 0o755, dqliteWithoutTLS)
	i.program("/snap/bin/microk8s", guest.StandIn{Script: dbctlBackup})
}

// dbctlBackup makes an archive of one folder of the archive's name, with two numbered files for each key.
const dbctlBackup = `[ "$1 $2 $3" = "dbctl backup -o" ] && name=${4%.tar.gz} && mkdir "$name" || exit 1
printf /registry/namespaces/default >"$name/0.key" && printf k8s >"$name/0.data" &&
	tar -czf "$name.tar.gz" -C "$(dirname "$name")" "$(basename "$name")" && rm -r "$name"`

const dqliteWithoutTLS = `#!/bin/sh
[ "$1 $3" = "-c -k" ] && [ -f "$2" ] && [ -f "$4" ] || { echo "Error: no certificate and key" && exit 1; }
shift 4
exec /usr/bin/dqlite "$@"
`

const snapRemove = `[ "$*" != "refresh --hold microk8s" ] || exit 0
[ "$*" = "remove --purge microk8s" ] || exit 1
cd /etc/systemd/system && systemctl disable --now snap.microk8s.* && rm -rf snap.microk8s.* /var/snap/microk8s /snap/microk8s`
