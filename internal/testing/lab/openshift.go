//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// OpenShift has masters alone, with their files, Secrets and etcd-endpoints as installed. It has no
// operator, so nothing keeps that map current, and no Machines.
var OpenShift = &Flavour{
	Name:    "openshift",
	dataDir: "/var/lib/etcd",
	command: "kubelet",
	service: byRole("kubelet", "kubelet"),
	etcdDir: func(spec HostSpec) string { return spec.DataDir },
	install: installOpenShift,
	prepare: prepareOpenShift,
	objects: func(spec HostSpec) []objectRef {
		objects := nodeObjects(spec)
		for _, name := range etcdSecrets(spec) {
			objects = append(objects, objectRef{secrets, openShiftEtcd, name})
		}
		return objects
	},
}

const openShiftEtcd = "openshift-etcd"

func etcdSecrets(spec HostSpec) []string {
	return []string{"etcd-peer-" + spec.NodeName, "etcd-serving-" + spec.NodeName, "etcd-serving-metrics-" + spec.NodeName}
}

func installOpenShift(i *installation) {
	const (
		resources = "/etc/kubernetes/static-pod-resources"
		apiCerts  = resources + "/kube-apiserver-certs"
		mounted   = "/etc/kubernetes/static-pod-certs" // where the pod sees etcd-certs
		ca        = "/configmaps/etcd-all-bundles/server-ca-bundle.crt"
	)
	peer := "/secrets/etcd-all-certs/etcd-peer-" + i.spec.NodeName
	i.write(resources+"/etcd-certs"+ca, 0o600, i.cluster.etcd.certPEM)
	i.keys("", resources+"/etcd-certs"+peer, i.cluster.etcd.issue("etcd", "etcd", "localhost", "127.0.0.1", i.address))
	i.link(mounted, resources+"/etcd-certs")
	etcdKeys := guest.Keys{CA: mounted + ca, Cert: mounted + peer + ".crt", Key: mounted + peer + ".key"}
	etcd := i.etcdCommand(etcdKeys)
	i.mkdir(0o700, i.host.EtcdDir())

	script := "set -euo pipefail\nexec etcd \\\n  " + strings.ReplaceAll(strings.Join(etcd[3:], " \\\n  "), i.address, "${NODE_IP}") + "\n"
	i.write("/etc/kubernetes/manifests/etcd-pod.yaml", 0o600, string(infallible(json.Marshal(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "etcd", Namespace: openShiftEtcd},
		Spec: corev1.PodSpec{HostNetwork: true, Containers: []corev1.Container{{
			Name: "etcd", Command: []string{"/bin/sh", "-c", script}, Env: []corev1.EnvVar{{Name: "NODE_IP", Value: i.address}},
		}}},
	}))))
	i.write(apiCerts+"/ca.crt", 0o600, i.cluster.kubernetes.certPEM)
	i.write(apiCerts+"/secrets/node-kubeconfigs/localhost.kubeconfig", 0o600, i.cluster.kubeconfig(i.cluster.admin, endpoint{"localhost", "localhost"}))

	kubelet, client := i.kubelet(map[string]string{"node-role.kubernetes.io/master": ""})
	kubelet.Member, kubelet.Annotations["machineconfiguration.openshift.io/currentConfig"] = &etcdKeys, "rendered-master-0"
	for _, name := range etcdSecrets(i.spec) {
		kubelet.Secrets = append(kubelet.Secrets, openShiftEtcd+"/"+name)
	}
	i.write("/var/lib/kubelet/kubeconfig", 0o600, i.cluster.kubeconfig(client, endpoint{"default", "api-int.lab.invalid"}))
	i.write("/var/lib/kubelet/pki/kubelet-client-current.pem", 0o600, client.certPEM+client.keyPEM)
	i.unit("kubelet.service", unitRunning("/usr/local/bin/kubelet"))
	i.program("/usr/local/bin/kubelet", guest.StandIn{Kubelet: kubelet, StaticPods: append(i.controlPlane(apiCerts, apiCerts+"/ca.crt", etcdKeys), etcd)})
	i.program("/usr/local/bin/crictl", guest.StandIn{Script: "true"})
}

func prepareOpenShift(l *Lab) error {
	endpoints := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "etcd-endpoints"}, Data: map[string]string{}}
	for _, h := range l.controllers() {
		endpoints.Data[strconv.FormatUint(h.MemberID(), 16)] = h.Address().String()
	}
	return Await("the objects of "+openShiftEtcd, func(ctx context.Context) error {
		// It exists after an earlier try, and if it is missing the next call says so.
		_, _ = l.typed.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: openShiftEtcd}}, metav1.CreateOptions{})
		_, err := l.typed.CoreV1().ConfigMaps(openShiftEtcd).Create(ctx, endpoints, metav1.CreateOptions{})
		return err
	})
}
