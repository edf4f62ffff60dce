package distro

import (
	"cmp"
	"errors"
	"net"
	"path"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
)

const (
	kubeletDir = "/var/lib/kubelet"
	kubeadmPKI = "/etc/kubernetes/pki"
	// anyKubernetesShim is containerd's namespace k8s.io, and the start of CRI-O's names for containers.
	anyKubernetesShim = " k8s"
	// kubeadmBackups has a copy of etcd's data from each upgrade, which kubeadm reset leaves.
	kubeadmBackups = "/etc/kubernetes/tmp"
)

// kubeadm has no data dir of its own. Its member's stands in, or on a host without one the kubelet's.
var kubeadm = Distribution{
	Name:       "kubeadm",
	Services:   []string{"kubelet"},
	Present:    "[ -e /etc/kubernetes/pki/ca.crt ] || [ -e /etc/kubernetes/admin.conf ]",
	StaticPods: "=/etc/kubernetes/",
	Shim:       anyKubernetesShim,
	DataDir:    "/var/lib/etcd",

	Authority:  "/etc/kubernetes/pki/ca.crt",
	WAL:        "$data/member/wal",
	EtcdCA:     "/etc/kubernetes/pki/etcd/ca.crt",
	EtcdCert:   "/etc/kubernetes/pki/etcd/healthcheck-client.crt",
	EtcdKey:    "/etc/kubernetes/pki/etcd/healthcheck-client.key",
	Kubeconfig: "/etc/kubernetes/admin.conf",

	Probe: `file etcd-pod /etc/kubernetes/manifests/etcd.yaml
file api-pod /etc/kubernetes/manifests/kube-apiserver.yaml
item pki && readlink -f ` + kubeadmPKI + `
item snapshots && ls -d ` + kubeadmBackups + `/kubeadm-backup-etcd* 2>/dev/null
file kubelet-flags /var/lib/kubelet/kubeadm-flags.env
item kubelet-settings && grep -hs 'root.dir' /etc/default/kubelet /etc/sysconfig/kubelet /etc/kubernetes/kubelet.env
kubelet_items kubelet /etc/kubernetes/kubelet.conf
item api-address && setting_in /etc/kubernetes/admin.conf server`,
	read: readKubeadm,

	// The skipped phase would remove whichever member now has this host's address, and is also the
	// one that deletes the member's data. A kubelet with no keys is left enabled, as its package
	// leaves it: kubeadm join starts it, and would not enable it.
	Wipe: `socket=$(grep -ho 'unix://[^" ]*' /var/lib/kubelet/instance-config.yaml /var/lib/kubelet/kubeadm-flags.env 2>/dev/null | head -n 1)
rm -rf "$data/member" ` + kubeadmBackups + ` &&
	kubeadm reset --force --skip-phases=remove-etcd-member ${socket:+--cri-socket="$socket"} &&
	[ -z "$(remains)" ] && service_enable kubelet`,
	Remains: []string{"$data/member", "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/admin.conf", "/etc/kubernetes/kubelet.conf"},
	Wiper:   "kubeadm reset",
	Folders: []string{"/etc/kubernetes", "$kubelet", "$data"},

	Marks: Marks{Labels: []string{controlPlaneLabel}},
}

func readKubeadm(reading *Reading, found items) error {
	host := &reading.Host
	etcd, badEtcd := readStaticPod(found["etcd-pod"], "etcd")
	api, badAPI := readStaticPod(found["api-pod"], "kube-apiserver")
	if badEtcd != nil || badAPI != nil {
		return errors.New("a manifest in /etc/kubernetes/manifests is not a valid pod")
	}
	// People stop etcd by moving its manifest away. That leaves its keys and its data, and no process.
	setAside := found.has("etcd-cert") && host.Stamp.Log != "" && found.line("running etcd") == ""
	dataDir, stacked := kubeletDir, found.has("etcd-pod") || setAside
	if stacked {
		dataDir = cmp.Or(etcd.onHost(etcd.args.value("--data-dir")), host.DataDir)
	}
	if dataDir != host.DataDir {
		reading.Better = &Hints{DataDir: dataDir}
		return nil
	}

	if found.line("snapshots") != "" {
		host.SnapshotDir = kubeadmBackups
	}
	override := words(serviceEnvironment("", found["kubelet-flags"])["KUBELET_KUBEADM_ARGS"]).value("--hostname-override")
	nameNode(host, cmp.Or(kubeletName(found["kubelet-cert"]), override), "it joined under that node name")
	host.KubeletDir, host.KubeletServer = kubeletDir, found.kubeletServer()
	settings := strings.Join([]string{found["unit"], found["kubelet-flags"], found["kubelet-settings"]}, "\n")
	noteKubeletRoot(host, found.running("kubelet", mentioning("kubelet")), settings, kubeletDir)
	if host.Worker = !stacked && !found.has("api-pod"); host.Worker {
		return nil
	}

	// admin.conf leads to the balancer. The API server's certificate lacks the loopback, and always has this name.
	host.APIAddress = netname.URLHost(found.line("api-address"))
	listen := "https://" + net.JoinHostPort(cmp.Or(api.args.value("--bind-address"), "0.0.0.0"), cmp.Or(api.args.value("--secure-port"), "6443"))
	reading.API = &APIServer{URL: "https://" + localAddress(listen), TLSName: "kubernetes.default.svc"}
	if !stacked {
		host.Storage = externalEtcd
		return nil
	}
	// The keys are read and wiped in their usual place, and the static pods are known by it. Kubespray
	// keeps them in another folder of /etc/kubernetes, with a link in that place.
	if certificate := etcd.args.value("--cert-file"); certificate != "" {
		pki := path.Dir(path.Dir(certificate))
		if linked := pki == found.line("pki") && strings.HasPrefix(pki, "/etc/kubernetes/"); pki != kubeadmPKI && !linked {
			host.Unsupported = "its certificatesDir is " + pki + ", and not " + kubeadmPKI
		}
	}
	reading.configureEtcd(func(name string) string { return etcd.args.value("--" + name) })
	host.WALDir = etcd.onHost(cmp.Or(host.WALDir, etcd.env["ETCD_WAL_DIR"]))
	noteEtcd(host, found, having("--data-dir", etcd.args.value("--data-dir")))
	return nil
}
