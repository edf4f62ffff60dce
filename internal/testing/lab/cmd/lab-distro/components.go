//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

func (o options) programs() string { return filepath.Join(o.dataDir, "bin") }

func (c *controller) etcdArgs() []string {
	peerURL := "https://" + c.peerAddress + ":2380"
	args := []string{
		c.programs() + "/etcd",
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
	if c.electionTimeout != "" {
		args = append(args, "--election-timeout="+c.electionTimeout)
	}
	if _, err := os.Stat(filepath.Join(c.dataDir, "etcd/member/wal")); err != nil {
		args = append(args, c.EtcdFlags...)
	}
	return args
}

func (c *controller) controlPlane() guest.ControlPlane {
	return guest.ControlPlane{
		Bootstrap: c.Bootstrap, Programs: c.programs(), Address: c.peerAddress,
		EtcdServer: "https://127.0.0.1:2379", Etcd: *k0sMemberKeys(c.pki(".")),
		Serving:           guest.Keys{CA: c.pki("ca.crt"), Cert: c.pki("server.crt"), Key: c.pki("server.key")},
		ControlPlaneFiles: guest.K0sControlPlaneFiles(c.dataDir),
	}
}

func (o options) kubeletKubeconfig() string { return filepath.Join(o.dataDir, "kubelet.conf") }

// directKubeconfig is the copy by which a controller's kubelet goes to its own API server.
const directKubeconfig = runDir + "/kubelet-direct.conf"

func (c *controller) writeDirectKubeconfig() error {
	config, err := clientcmd.LoadFromFile(c.kubeletKubeconfig())
	if err != nil {
		return err
	}
	for _, cluster := range config.Clusters {
		cluster.Server = "https://127.0.0.1:6443"
	}
	return clientcmd.WriteToFile(*config, directKubeconfig)
}

func (o options) kubeletArgs(kubeconfig string, more ...string) []string {
	args := []string{
		o.programs() + "/kubelet",
		"--root-dir=" + o.kubeletRootDir,
		"--cert-dir=" + filepath.Join(o.kubeletRootDir, "pki"),
		"--kubeconfig=" + kubeconfig,
		"--hostname-override=" + o.nodeName(),
	}
	for arg := range strings.FieldsSeq(o.kubeletExtraArgs) {
		if !strings.HasPrefix(arg, "--hostname-override=") {
			args = append(args, arg)
		}
	}
	return append(args, more...)
}
