package kubeadm

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
)

const etcdPod = `spec:
  containers:
  - name: etcd
    command: [etcd, --data-dir=/var/lib/etcd, "--listen-client-urls=https://127.0.0.1:2379,https://192.0.2.3:2379",
      "--initial-advertise-peer-urls=https://192.0.2.3:2380"]
    volumeMounts: [{name: etcd-data, mountPath: /var/lib/etcd}]
  volumes: [{name: etcd-data, hostPath: {path: /mnt/etcd}}]`

var usual = distrotest.Host{Distribution: Distribution, Items: distro.Items{
	"data":         "/mnt/etcd",
	"service":      "kubelet",
	"active":       "",
	"etcd-pod":     etcdPod,
	"api-pod":      "spec: {containers: [{name: kube-apiserver, command: [kube-apiserver, --secure-port=8443]}]}",
	"api-address":  "https://API.example:6443\n",
	"running etcd": distrotest.Process("etcd", "--data-dir=/var/lib/etcd"),
}}

func TestRead(t *testing.T) {
	keysIn := func(folder, link string) distro.Items {
		pod := strings.Replace(etcdPod, "[etcd,", "[etcd, --cert-file="+folder+"/etcd/server.crt,", 1)
		return distro.Items{"pki": link, "etcd-pod": pod}
	}
	usual.Check(t, []distrotest.Case{
		{
			Name:  "its own API server, not the balancer",
			Field: func(r distro.Reading) any { return r.API.URL + " " + r.Host.APIAddress },
			Want:  "https://127.0.0.1:8443 api.example",
		},
		{
			Name:    "the data is where the volume is",
			Changes: distro.Items{"data": "/var/lib/etcd"},
			Field:   distrotest.BetterData,
			Want:    "/mnt/etcd",
		},
		{
			Name:  "a wipe takes more than the member's data",
			Field: distrotest.Wipe,
			Want:  "kubeadm reset: /etc/kubernetes, /var/lib/kubelet, /mnt/etcd",
		},
		{Name: "keys in their usual place", Changes: keysIn(usualPKI, "/mnt/pki"), Field: distrotest.Unsupported, Want: ""},
		{
			Name:    "keys as Kubespray links them",
			Changes: keysIn("/etc/kubernetes/ssl", "/etc/kubernetes/ssl"),
			Field:   distrotest.Unsupported,
			Want:    "",
		},
		{
			Name:    "keys beside stale ones",
			Changes: keysIn("/etc/kubernetes/ssl", usualPKI),
			Field:   distrotest.Unsupported,
			Want:    "its certificatesDir is /etc/kubernetes/ssl, and not " + usualPKI,
		},
		{
			Name:    "keys that hide its static pods",
			Changes: keysIn("/srv/pki", "/srv/pki"),
			Field:   distrotest.Unsupported,
			Want:    "its certificatesDir is /srv/pki, and not " + usualPKI,
		},
		{
			Name:    "the log is where its volume is",
			Changes: distro.Items{"etcd-pod": strings.Replace(etcdPod, "[etcd,", "[etcd, --wal-dir=/var/lib/etcd/log,", 1)},
			Field:   distrotest.BetterWALDir,
			Want:    "/mnt/etcd/log",
		},
		{
			Name: "a stopped kubelet's folder",
			Changes: distro.Items{
				"kubelet-settings": "#KUBELET_EXTRA_ARGS=--root-dir=/old\nKUBELET_EXTRA_ARGS=\"--root-dir=/srv/pods\"",
			},
			Field: func(r distro.Reading) any { return r.Host.Wipe.KubeletRoot },
			Want:  "/srv/pods",
		},
		{Name: "its static pod runs", Field: distrotest.EtcdRunning, Want: true},
		{
			Name:    "a node name from the flags",
			Changes: distro.Items{"kubelet-flags": `KUBELET_KUBEADM_ARGS="--v=2 --hostname-override=edge"`},
			Field:   distrotest.NodeName,
			Want:    "edge",
		},
	})
}

func TestAHostWithNoManifests(t *testing.T) {
	distrotest.Host{Distribution: Distribution}.Check(t, []distrotest.Case{
		{
			Name:    "a worker's /var/lib/etcd is not ours to wipe",
			Changes: distro.Items{"data": "/var/lib/etcd", "wal": "00"},
			Field:   distrotest.BetterData,
			Want:    distro.KubeletDir,
		},
		{
			Name:    "a manifest set aside",
			Changes: distro.Items{"data": "/var/lib/etcd", "wal": "00", "etcd-cert": ""},
			Field:   distrotest.Role,
			Want:    "worker false, member true, API true",
		},
	})
}

func TestABrokenFileIsNamedAndNotQuoted(t *testing.T) {
	usual.CheckBroken(t, "etcd-pod", "/etc/kubernetes/manifests")
}

func FuzzRead(f *testing.F) { usual.Fuzz(f) }
