package kubeadm

import (
	"cmp"
	"net"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/netname"
)

func read(reading *distro.Reading, found distro.Items) error {
	host := &reading.Host
	etcd := found.StaticPod(host, "etcd-pod", manifests+"/etcd.yaml", "etcd")
	api := found.StaticPod(host, "api-pod", manifests+"/kube-apiserver.yaml", "kube-apiserver")
	if yaml.Unmarshal([]byte(found["kubelet-config"]), &struct{}{}) != nil {
		distro.NoteBroken(host, distro.KubeletDir+"/config.yaml")
	}
	running := found.Running("etcd", distro.Mentioning("=/etc/kubernetes/"))
	if len(etcd.Args) == 0 && found.Has("etcd-pod") {
		etcd = distro.PodOf(running)
	}
	// People stop etcd by moving its manifest away. That leaves its keys and its data, and no process.
	setAside := found.Has("etcd-cert") && host.Stamp.Log != "" && found.Line("running etcd") == ""
	dataDir, stacked := distro.KubeletDir, found.Has("etcd-pod") || setAside
	if stacked {
		dataDir = cmp.Or(etcd.OnHost(etcd.Args.Value("--data-dir")), host.DataDir)
	}
	if dataDir != host.DataDir {
		reading.Better = &distro.Hints{DataDir: dataDir}
		return nil
	}

	if found.Line("snapshots") != "" {
		host.SnapshotDir = upgradeBackups
	}
	kubeletArgs := distro.ServiceEnvironment("", found["kubelet-flags"])["KUBELET_KUBEADM_ARGS"]
	override := distro.Words(kubeletArgs).Value("--hostname-override")
	distro.NameNode(host, cmp.Or(distro.KubeletName(found["kubelet-cert"]), override), "it joined under that node name")
	host.KubeletDir, host.KubeletServer = distro.KubeletDir, found.KubeletServer()
	host.KubeletKubeconfig = "/etc/kubernetes/kubelet.conf"
	settings := strings.Join([]string{found["unit"], found["kubelet-flags"], found["kubelet-settings"]}, "\n")
	distro.NoteKubeletRoot(host, found.Running("kubelet", distro.Mentioning("kubelet")), settings, distro.KubeletDir)
	if host.Worker = !stacked && !found.Has("api-pod"); host.Worker {
		return nil
	}

	// admin.conf leads to the balancer. The API server's certificate lacks the loopback, and always has this name.
	host.APIAddress = netname.URLHost(found.Line("api-address"))
	host.APIAddressFile = "/etc/kubernetes/admin.conf"
	address, port := cmp.Or(api.Args.Value("--bind-address"), "0.0.0.0"), cmp.Or(api.Args.Value("--secure-port"), "6443")
	listen := "https://" + net.JoinHostPort(address, port)
	reading.API = &distro.APIServer{URL: "https://" + distro.LocalAddress(listen), TLSName: "kubernetes.default.svc"}
	if !stacked {
		host.Storage = distro.ExternalEtcd
		return nil
	}
	// The keys are read and wiped in their usual place, and the static pods are known by it. Kubespray
	// keeps them in another folder of /etc/kubernetes, with a link in that place.
	if certificate := etcd.Args.Value("--cert-file"); certificate != "" {
		pki := path.Dir(path.Dir(certificate))
		if linked := pki == found.Line("pki") && strings.HasPrefix(pki, "/etc/kubernetes/"); pki != usualPKI && !linked {
			host.Unsupported = "its certificatesDir is " + pki + ", and not " + usualPKI
		}
	}
	reading.ConfigureEtcd(distro.EtcdSettings(slices.Concat(etcd.Args, running), etcd.Env))
	host.WALDir = etcd.OnHost(host.WALDir)
	distro.NoteEtcd(host, found, distro.Having("--data-dir", etcd.Args.Value("--data-dir")))
	return nil
}
