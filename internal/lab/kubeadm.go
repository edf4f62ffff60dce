//go:build linux

package lab

import (
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/lab/guest"
)

// Kubeadm has stacked etcd, and a control plane that outlives the kubelet. Its kubeconfigs point
// at a balancer that does not exist. DataDir is that of etcd.
var Kubeadm = &Flavour{
	Name:    "kubeadm",
	dataDir: "/var/lib/etcd",
	command: "kubelet",
	service: byRole("kubelet", "kubelet"),
	etcdDir: func(spec HostSpec) string { return spec.DataDir },
	install: installKubeadm,
	objects: nodeObjects,
}

func installKubeadm(i *installation) {
	const pki, kubeconfig = "/etc/kubernetes/pki", "/etc/kubernetes/kubelet.conf"
	balancer := endpoint{"kubernetes", "api.lab.invalid"}
	kubelet := i.kubelet(map[string]string{})
	service := guest.StandIn{Kubelet: kubelet}
	i.unit("kubelet.service", unitRunning("/usr/local/bin/kubelet --kubeconfig="+kubeconfig, kubeletSettings))
	i.write(pki+"/ca.crt", 0o644, i.cluster.kubernetes.certPEM)
	i.kubeletCredentials(kubeconfig, "/var/lib/kubelet/pki", balancer)
	i.write("/var/lib/kubelet/instance-config.yaml", 0o644, "containerRuntimeEndpoint: \"unix:///run/containerd/containerd.sock\"\n")

	if i.spec.isController() {
		etcdCA := i.keys("", pki+"/etcd/ca", i.cluster.etcd).Cert
		health := i.keys(etcdCA, pki+"/etcd/healthcheck-client", i.cluster.etcdClient)
		kubelet.Member, kubelet.Labels[controlPlaneLabel] = &health, ""
		i.write("/etc/kubernetes/admin.conf", 0o600, i.cluster.kubeconfig(i.cluster.admin, balancer))
		i.mkdir(0o700, i.host.EtcdDir())
		serving := i.servingKeys(pki+"/ca.crt", pki+"/apiserver", "kubernetes", "kubernetes.default.svc")
		client := i.keys(etcdCA, pki+"/apiserver-etcd-client", i.cluster.etcdClient)
		controlPlane := i.controlPlane(serving, client, guest.ControlPlaneFiles{
			SigningKey: pki + "/sa.key", ControllerKubeconfig: "/etc/kubernetes/controller-manager.conf",
			VerifyingKey: pki + "/sa.pub", SchedulerKubeconfig: "/etc/kubernetes/scheduler.conf",
		})
		etcd := i.etcdCommand(i.etcdKeys(etcdCA, pki+"/etcd/server"), i.etcdKeys(etcdCA, pki+"/etcd/peer"))
		service.StaticPods = append(controlPlane, etcd)
	}
	for _, command := range service.StaticPods {
		name := path.Base(command[0])
		command = append([]string{name}, command[1:]...)
		i.write("/etc/kubernetes/manifests/"+name+".yaml", 0o600, string(infallible(yaml.Marshal(corev1.Pod{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "kube-system"},
			Spec: corev1.PodSpec{
				HostNetwork: true,
				Containers:  []corev1.Container{{Name: name, Command: command, VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: i.host.EtcdDir()}}}},
				Volumes:     []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: i.host.EtcdDir()}}}},
			},
		}))))
	}
	i.program("/usr/local/bin/kubelet", service)
	i.program("/usr/local/bin/kubeadm", guest.StandIn{Script: fmt.Sprintf(kubeadmReset, i.host.EtcdDir())})
}

// kubeadmReset leaves the kubelet's unit, and the member's data if the phase that owns it is skipped.
const kubeadmReset = `[ "$1 $2" = "reset --force" ] || exit 1
case $* in *--skip-phases=remove-etcd-member*) ;; *) rm -rf '%s/member' ;; esac
systemctl stop kubelet
rm -rf /etc/kubernetes/manifests/* /etc/kubernetes/pki/* /etc/kubernetes/*.conf /var/lib/kubelet/*`
