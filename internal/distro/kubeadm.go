package distro

import (
	"cmp"
	"errors"
	"net"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/cluster"
)

const kubeletDir = "/var/lib/kubelet"

// kubeadm has no data dir of its own. Its member's stands in, or on a host without one the kubelet's.
var kubeadm = Distribution{
	Name:       "kubeadm",
	Services:   []string{"kubelet"},
	Present:    "[ -e /etc/kubernetes/pki/ca.crt ] || [ -e /etc/kubernetes/admin.conf ]",
	StaticPods: "=/etc/kubernetes/",
	DataDir:    "/var/lib/etcd",

	Authority:  "/etc/kubernetes/pki/ca.crt",
	WAL:        "$data/member/wal",
	EtcdCA:     "/etc/kubernetes/pki/etcd/ca.crt",
	EtcdCert:   "/etc/kubernetes/pki/etcd/healthcheck-client.crt",
	EtcdKey:    "/etc/kubernetes/pki/etcd/healthcheck-client.key",
	Kubeconfig: "/etc/kubernetes/admin.conf",

	Probe: `file etcd-pod /etc/kubernetes/manifests/etcd.yaml
file api-pod /etc/kubernetes/manifests/kube-apiserver.yaml
file kubelet-flags /var/lib/kubelet/kubeadm-flags.env
item kubelet-cert && sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' /var/lib/kubelet/pki/kubelet-client-current.pem 2>/dev/null
item kubelet-server && grep '^ *server:' /etc/kubernetes/kubelet.conf 2>/dev/null
item api-address && grep '^ *server:' /etc/kubernetes/admin.conf 2>/dev/null`,
	read: readKubeadm,

	// The skipped phase would remove whichever member now has this host's address, and is also the
	// one that deletes the member's data. A kubelet with no keys is left enabled, as its package
	// leaves it: kubeadm join starts it, and would not enable it.
	Wipe: `socket=$(grep -ho 'unix://[^" ]*' /var/lib/kubelet/instance-config.yaml /var/lib/kubelet/kubeadm-flags.env 2>/dev/null | head -n 1)
rm -rf "$data/member" &&
	kubeadm reset --force --skip-phases=remove-etcd-member ${socket:+--cri-socket="$socket"} &&
	[ -z "$(remains)" ] && service_enable kubelet`,
	Remains: []string{"$data/member", "/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/admin.conf", "/etc/kubernetes/kubelet.conf"},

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
	setAside := found.has("etcd-cert") && host.Stamp.Log != "" && found.line("etcd") == ""
	dataDir, stacked := kubeletDir, found.has("etcd-pod") || setAside
	if stacked {
		dataDir = cmp.Or(etcd.onHost(etcd.args.value("--data-dir")), host.DataDir)
	}
	if dataDir != host.DataDir {
		reading.Better = &Hints{DataDir: dataDir}
		return nil
	}

	override := words(serviceEnvironment("", found["kubelet-flags"])["KUBELET_KUBEADM_ARGS"]).value("--hostname-override")
	nameNode(host, cmp.Or(kubeletName(found["kubelet-cert"]), override), "it joined under that node name")
	host.KubeletDir, host.KubeletServer = kubeletDir, found.serverIn("kubelet-server")
	if host.Worker = !stacked && !found.has("api-pod"); host.Worker {
		return nil
	}

	// admin.conf leads to the balancer. The API server's certificate lacks the loopback, and always has this name.
	host.APIAddress = cluster.URLHost(found.serverIn("api-address"))
	listen := "https://" + net.JoinHostPort(cmp.Or(api.args.value("--bind-address"), "0.0.0.0"), cmp.Or(api.args.value("--secure-port"), "6443"))
	reading.API = &APIServer{URL: "https://" + localAddress(listen), TLSName: "kubernetes.default.svc"}
	if !stacked {
		host.Storage = externalEtcd
		return nil
	}
	reading.configureEtcd(func(name string) string { return etcd.args.value("--" + name) })
	noteEtcd(host, found, "--data-dir", etcd.args.value("--data-dir"))
	return nil
}

// staticPod is one container of a manifest.
type staticPod struct {
	args flags
	env  map[string]string
	// hostPaths maps each of its mount points to the folder on the host.
	hostPaths map[string]string
}

func readStaticPod(manifest, name string) (staticPod, error) {
	var pod struct {
		Spec struct {
			Containers []struct {
				Name          string
				Command, Args []string
				Env           []struct{ Name, Value string }
				Mounts        []struct {
					Name string
					Path string `yaml:"mountPath"`
				} `yaml:"volumeMounts"`
			}
			Volumes []struct {
				Name     string
				HostPath struct{ Path string } `yaml:"hostPath"`
			}
		}
	}
	found := staticPod{env: map[string]string{}, hostPaths: map[string]string{}}
	err := yaml.Unmarshal([]byte(manifest), &pod)
	for _, container := range pod.Spec.Containers {
		if container.Name != name {
			continue
		}
		found.args = slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			found.env[variable.Name] = variable.Value
		}
		for _, mount := range container.Mounts {
			for _, volume := range pod.Spec.Volumes {
				if volume.Name == mount.Name {
					found.hostPaths[path.Clean(mount.Path)] = volume.HostPath.Path
				}
			}
		}
	}
	return found, err
}

// onHost returns where a path of the container is on the host, or nothing.
func (p staticPod) onHost(inside string) string {
	inside = path.Clean(inside)
	for mount := inside; path.IsAbs(mount) && mount != "/"; mount = path.Dir(mount) {
		if folder := p.hostPaths[mount]; folder != "" {
			return path.Join("/", folder, inside[len(mount):])
		}
	}
	return ""
}
