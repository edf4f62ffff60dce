//go:build linux

package lab

import (
	"path"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const (
	microK8sDaemon = "snap.microk8s.daemon-"
	microK8sData   = "/var/snap/microk8s/current"
	microK8sCommon = "/var/snap/microk8s/common"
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
	const certs = microK8sData + "/certs"
	role := byRole("microk8s-controlplane", "microk8s-worker")(i.spec)
	kubelet, _ := i.kubelet(map[string]string{"microk8s.io/cluster": "true", "node.kubernetes.io/" + role: role})
	kubelite := guest.StandIn{Kubelet: kubelet}
	args := "# The kubelet's flags\n--root-dir=${SNAP_COMMON}/var/lib/kubelet\n"
	if !strings.EqualFold(i.spec.NodeName, i.spec.Hostname) {
		args += "--hostname-override " + i.spec.NodeName + "\n"
	}
	i.write(microK8sData+"/args/kubelet", 0o660, args)
	i.mkdir(0o770, microK8sCommon, microK8sData+"/credentials")

	if i.spec.isController() {
		ca := i.keys("", certs+"/ca", i.cluster.kubernetes).Cert
		// One CA signs everything, and the API server's pair is etcd's too.
		server := i.keys(ca, certs+"/server", i.cluster.kubernetes.issue("127.0.0.1", "Canonical", "127.0.0.1", i.address))
		i.write(microK8sData+"/credentials/client.config", 0o660, i.cluster.kubeconfig(i.cluster.admin, endpoint{"microk8s", "127.0.0.1"}))
		kubelite.Children = i.controlPlane(certs, ca, server, "127.0.0.1")
		installMicroK8sStore(i, server)
	} else {
		// What is left of the one-node cluster that every installation begins as.
		i.keys("", certs+"/ca", newAuthority("10.152.183.1"))
		i.write(microK8sData+"/var/kubernetes/backend/info.yaml", 0o660, "Address: 127.0.0.1:19001\nID: 3297041220608546238\nRole: 0\n")
		i.write(certs+"/ca.remote.crt", 0o660, i.cluster.kubernetes.certPEM)
		i.write(microK8sData+"/var/lock/clustered.lock", 0o660, "")
	}
	i.daemon("kubelite", kubelite)
	i.daemon("apiserver-kicker", guest.StandIn{})
	i.program("/usr/local/bin/snap", guest.StandIn{Script: snapRemove})
}

func (i *installation) daemon(name string, does guest.StandIn) {
	program := "/snap/microk8s/current/" + name
	i.program(program, does)
	i.unit(microK8sDaemon+name+".service", unitRunning(program))
}

func installMicroK8sStore(i *installation, keys guest.Keys) {
	ha, dir := i.host.lab.Flavour().dqlite, i.host.EtcdDir()
	if i.host == i.host.lab.controllers()[0] {
		listen := "--listen-client-urls=https://0.0.0.0:12379"
		etcd := []string{
			"/usr/local/bin/etcd", "--data-dir=" + microK8sCommon + "/var/run/etcd", listen + ",https://0.0.0.0:2379", "--advertise-client-urls=https://" + i.address + ":12379",
			"--client-cert-auth", "--trusted-ca-file=" + keys.CA, "--cert-file=" + keys.Cert, "--key-file=" + keys.Key,
		}
		i.write(microK8sData+"/args/etcd", 0o660, listen+"\n")
		i.unit(microK8sDaemon+"etcd.service", unitRunning(strings.Join(etcd, " ")))
	}
	if !ha {
		i.write(microK8sData+"/args/kube-apiserver", 0o660, "--etcd-servers=https://127.0.0.1:12379\n")
		return
	}
	i.write(microK8sData+"/args/kube-apiserver", 0o660, `--etcd-servers="unix://${SNAP_DATA}/var/kubernetes/backend/kine.sock:12379"`+"\n")
	i.write(microK8sData+"/var/lock/ha-cluster", 0o660, "")
	i.keys("", dir+"/cluster", i.cluster.etcd)
	// The server keeps its data in a folder named for its address.
	i.link(path.Dir(dir)+"/"+i.host.dqliteAddress(), dir)
	server := append([]string{"/usr/bin/" + dqliteServer, "--api=" + dqliteReady, "--db=" + i.host.dqliteAddress(), "--dir=" + path.Dir(dir)}, i.etcdFlags...)
	i.unit(microK8sDaemon+"k8s-dqlite.service", unitRunning(strings.Join(server, " ")))
	i.write("/snap/microk8s/current/bin/dqlite", 0o755, dqliteWithoutTLS)
	i.program("/snap/bin/microk8s", guest.StandIn{Script: `[ "$1 $2 $3" = "dbctl backup -o" ] && mkdir "$4" &&
printf /registry/namespaces/default >"$4/0.key" && printf k8s >"$4/0.data" && tar -czf "$4.tar.gz" "$4" && rm -r "$4"`})
}

const dqliteWithoutTLS = `#!/bin/sh
[ "$1 $3" = "-c -k" ] && [ -f "$2" ] && [ -f "$4" ] || { echo "Error: no certificate and key" && exit 1; }
shift 4
exec /usr/bin/dqlite "$@"
`

const snapRemove = `[ "$*" != "refresh --hold microk8s" ] || exit 0
[ "$*" = "remove --purge microk8s" ] || exit 1
cd /etc/systemd/system && systemctl disable --now snap.microk8s.* && rm -rf snap.microk8s.* /var/snap/microk8s /snap/microk8s`
