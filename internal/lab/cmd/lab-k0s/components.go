//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
)

const binDir = "/usr/local/bin/"

func (c *controller) etcdArgs() []string {
	peerURL := "https://" + c.peerAddress + ":2380"
	args := []string{
		binDir + "etcd",
		"--tls-min-version=TLS1.2",
		"--peer-trusted-ca-file=" + c.pki("etcd/ca.crt"),
		"--peer-key-file=" + c.pki("etcd/peer.key"),
		"--log-level=info",
		"--client-cert-auth=true",
		"--listen-peer-urls=" + peerURL,
		"--key-file=" + c.pki("etcd/server.key"),
		"--advertise-client-urls=https://127.0.0.1:2379",
		"--peer-client-cert-auth=true",
		"--name=" + c.memberName,
		"--trusted-ca-file=" + c.pki("etcd/ca.crt"),
		"--cert-file=" + c.pki("etcd/server.crt"),
		"--listen-client-urls=https://127.0.0.1:2379",
		"--enable-pprof=false",
		"--data-dir=" + filepath.Join(c.dataDir, "etcd"),
		"--initial-advertise-peer-urls=" + peerURL,
		"--peer-cert-file=" + c.pki("etcd/peer.crt"),
	}
	if _, err := os.Stat(filepath.Join(c.dataDir, "etcd/member/wal")); err != nil {
		args = append(args, c.EtcdFlags...)
	}
	return args
}

func (c *controller) apiServerArgs() []string {
	args := []string{
		binDir + "kube-apiserver",
		"--advertise-address=" + c.peerAddress,
		"--etcd-servers=https://127.0.0.1:2379",
		"--etcd-cafile=" + c.pki("etcd/ca.crt"),
		"--etcd-certfile=" + c.pki("apiserver-etcd-client.crt"),
		"--etcd-keyfile=" + c.pki("apiserver-etcd-client.key"),
		"--client-ca-file=" + c.pki("ca.crt"),
		"--tls-cert-file=" + c.pki("server.crt"),
		"--tls-private-key-file=" + c.pki("server.key"),
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.pki("sa.key"),
		"--service-account-signing-key-file=" + c.pki("sa.key"),
		"--service-cluster-ip-range=10.96.0.0/24",
		"--allow-privileged=true",
		"--profiling=false",
		"--enable-priority-and-fairness=false",
		"--watch-cache=false",
	}
	// These plug-ins wait for work that only the controller manager does.
	plugins := "ServiceAccount"
	if !c.Controllers {
		plugins += ",TaintNodesByCondition,StorageObjectInUseProtection"
	}
	groups := "flowcontrol.apiserver.k8s.io/v1=false"
	if c.RBAC {
		args = append(args, "--authorization-mode=Node,RBAC")
	} else {
		groups += ",rbac.authorization.k8s.io/v1=false"
	}
	return append(args, "--disable-admission-plugins="+plugins, "--runtime-config="+groups)
}

func (c *controller) controllerManagerArgs() []string {
	return append(c.clientArgs("kube-controller-manager"), "--controllers="+
		"deployment,replicaset,statefulset,daemonset,job,disruption,garbagecollector,podgc,namespace,"+
		"nodelifecycle,taint-eviction-controller,persistentvolume-binder,pvc-protection,pv-protection")
}

func (c *controller) schedulerArgs() []string {
	return c.clientArgs("kube-scheduler")
}

func (c *controller) clientArgs(program string) []string {
	return []string{binDir + program, "--kubeconfig=" + c.pki("admin.conf"), "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000"}
}

func (o options) kubeletArgs(more ...string) []string {
	args := []string{
		binDir + "kubelet",
		"--root-dir=" + o.kubeletRootDir,
		"--cert-dir=" + filepath.Join(o.kubeletRootDir, "pki"),
		"--kubeconfig=" + filepath.Join(o.dataDir, "kubelet.conf"),
		"--hostname-override=" + o.nodeName(),
	}
	for arg := range strings.FieldsSeq(o.kubeletExtraArgs) {
		if !strings.HasPrefix(arg, "--hostname-override=") {
			args = append(args, arg)
		}
	}
	return append(args, more...)
}
