//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/lab/guest"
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

const (
	openShiftResources = "/etc/kubernetes/static-pod-resources"
	openShiftEtcdCerts = openShiftResources + "/etcd-certs"
	// openShiftPodCerts is where etcd's pod sees those. The host has no such folder.
	openShiftPodCerts = "/etc/kubernetes/static-pod-certs"
)

func installOpenShift(i *installation) {
	const (
		apiCerts   = openShiftResources + "/kube-apiserver-certs"
		clientCA   = apiCerts + "/configmaps/client-ca/ca-bundle.crt"
		signingKey = apiCerts + "/secrets/bound-service-account-signing-key/service-account.key"
		admin      = apiCerts + "/secrets/node-kubeconfigs/localhost.kubeconfig"
		kubeconfig = "/var/lib/kubelet/kubeconfig"
	)
	etcdKeys := openShiftEtcdKeys(openShiftEtcdCerts, i.spec)
	i.write(etcdKeys.CA, 0o600, i.cluster.etcd.certPEM)
	i.etcdKeys(etcdKeys.CA, strings.TrimSuffix(etcdKeys.Cert, ".crt"))
	i.write(clientCA, 0o600, i.cluster.kubernetes.certPEM)
	serving := i.servingKeys(clientCA, apiCerts+"/secrets/localhost-serving-cert-certkey/tls")
	controlPlane := i.controlPlane(serving, etcdKeys, guest.ControlPlaneFiles{
		SigningKey: signingKey, VerifyingKey: signingKey, ControllerKubeconfig: admin, SchedulerKubeconfig: admin,
	})

	kubelet := i.kubelet(map[string]string{"node-role.kubernetes.io/master": ""})
	kubelet.Member = &etcdKeys
	kubelet.Annotations["machineconfiguration.openshift.io/currentConfig"] = "rendered-master-0"
	for _, name := range etcdSecrets(i.spec) {
		kubelet.Secrets = append(kubelet.Secrets, openShiftEtcd+"/"+name)
	}
	i.kubeletCredentials(kubeconfig, "/var/lib/kubelet/pki", endpoint{"default", "api-int.lab.invalid"})
	i.unit("kubelet.service", unitRunning("/usr/local/bin/kubelet --kubeconfig="+kubeconfig, kubeletSettings))
	pods := append(controlPlane, installOpenShiftEtcd(i))
	i.program("/usr/local/bin/kubelet", guest.StandIn{Kubelet: kubelet, StaticPods: pods})
	i.program("/usr/local/bin/crictl", guest.StandIn{Script: "true"})
}

func openShiftEtcdKeys(dir string, spec HostSpec) guest.Keys {
	peer := dir + "/secrets/etcd-all-certs/etcd-peer-" + spec.NodeName
	ca := dir + "/configmaps/etcd-all-bundles/server-ca-bundle.crt"
	return guest.Keys{CA: ca, Cert: peer + ".crt", Key: peer + ".key"}
}

// installOpenShiftEtcd returns the command of etcd's pod. As in a real one, the member's name, its
// data dir and the cluster to join are variables, and are not on the command line.
func installOpenShiftEtcd(i *installation) []string {
	var flags []string
	var exports string
	keys := openShiftEtcdKeys(openShiftPodCerts, i.spec)
	for _, flag := range i.etcdCommand(keys, keys)[1:] {
		name, value, _ := strings.Cut(flag[2:], "=")
		if name == "name" || name == "data-dir" || strings.HasPrefix(name, "initial-cluster") {
			exports += fmt.Sprintf("export ETCD_%s='%s'\n", strings.ToUpper(strings.ReplaceAll(name, "-", "_")), value)
		} else {
			flags = append(flags, flag)
		}
	}
	const container = guest.Dir + "/containers/etcd"
	i.write(container, 0o755, "#!/bin/sh\n"+exports+openShiftContainer)
	i.mkdir(0o700, i.host.EtcdDir())

	script := "set -euo pipefail\nexec etcd \\\n  " + strings.Join(flags, " \\\n  ") + "\n"
	i.write("/etc/kubernetes/manifests/etcd-pod.yaml", 0o600, string(infallible(json.Marshal(corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "etcd", Namespace: openShiftEtcd},
		Spec: corev1.PodSpec{HostNetwork: true, Containers: []corev1.Container{{
			Name: "etcd", Command: []string{"/bin/sh", "-c", strings.ReplaceAll(script, i.address, "${NODE_IP}")},
			Env: []corev1.EnvVar{{Name: "NODE_IP", Value: i.address}, {Name: "ETCD_DATA_DIR", Value: i.host.EtcdDir()}},
		}}},
	}))))
	return append([]string{container}, flags...)
}

// openShiftContainer runs etcd with mounts of its own. The working folder keeps the keys in reach.
const openShiftContainer = `cd ` + openShiftEtcdCerts + ` && exec unshare --mount sh -c '
	mount -t tmpfs none /etc/kubernetes && ln -s /proc/self/cwd ` + openShiftPodCerts + ` &&
	exec ` + guest.BinDir + `/etcd "$@"' etcd "$@"
`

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
