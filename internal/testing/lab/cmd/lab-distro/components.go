//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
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

func (c *controller) controlPlane() guest.ControlPlane {
	return guest.ControlPlane{
		Bootstrap: c.Bootstrap, Address: c.peerAddress, EtcdServer: "https://127.0.0.1:2379", Etcd: *k0sMemberKeys(c.pki(".")),
		Serving:           guest.Keys{CA: c.pki("ca.crt"), Cert: c.pki("server.crt"), Key: c.pki("server.key")},
		ServiceAccountKey: c.pki("sa.key"), Kubeconfig: c.pki("admin.conf"),
	}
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
