//go:build linux

package lab

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const (
	k0sVersion = "v1.34.3+k0s.0"
	k0sDataDir = "/var/lib/k0s"
	k0sConfig  = "/etc/k0s/k0s.yaml"
	k0sToken   = "/etc/k0s/k0stoken"
)

// K0s is the default flavour.
var K0s = &Flavour{
	Name:    "k0s",
	dataDir: k0sDataDir,
	command: "k0s controller",
	service: byRole("k0scontroller", "k0sworker"),
	etcdDir: func(spec HostSpec) string { return spec.DataDir + "/etcd" },
	install: installK0s,
	objects: k0sObjects,
	prepare: (*Lab).defineK0sResources,
}

// installK0s leaves the files that `k0sctl apply` would.
func installK0s(i *installation) {
	h, f, spec, cluster := i.host, i.files, i.spec, i.cluster
	i.standIn("/usr/local/bin/k0s")
	f.write(k0sToken, 0o600, "# overwritten by k0sctl after join\n")
	i.unit(h.Service(), guest.K0sUnit(h.k0sArguments()))
	f.writeJSON(guest.BootstrapFile, guest.Bootstrap{
		EtcdFlags: i.etcdFlags, APIServer: spec.APIServer, RBAC: h.lab.spec.RBAC, Controllers: h.lab.spec.Controllers,
	})

	if spec.isController() {
		f.write(k0sConfig, 0o600, h.k0sConfig())
		h.writeControllerKeys(f, cluster)
		i.writeControlPlaneFiles(guest.K0sControlPlaneFiles(spec.DataDir))
		for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"} {
			f.link(spec.DataDir+"/bin/"+name, guest.BinDir+"/"+name)
		}
	}
	if spec.isWorker() {
		installK0sKubelet(i)
	}
}

func (h *Host) k0sArguments() []string {
	spec := h.Spec()
	args := []string{"worker"}
	if spec.isController() {
		args = []string{"controller", "--config=" + k0sConfig}
	}
	args = append(args, "--data-dir="+spec.DataDir)
	if spec.Role == ControllerWorker {
		args = append(args, "--enable-worker=true")
	}
	var kubelet []string
	if spec.isWorker() {
		kubelet = append(kubelet, "--node-ip="+h.Address().String())
	}
	if !strings.EqualFold(spec.NodeName, spec.Hostname) {
		kubelet = append(kubelet, "--hostname-override="+spec.NodeName)
	}
	if len(kubelet) > 0 {
		args = append(args, "--kubelet-extra-args="+strings.Join(kubelet, " "))
	}
	if spec.KubeletRootDir != "" {
		args = append(args, "--kubelet-root-dir="+spec.KubeletRootDir)
	}
	return append(args, "--token-file="+k0sToken)
}

func (h *Host) k0sConfig() string {
	spec := h.Spec()
	text := "apiVersion: k0s.k0sproject.io/v1beta1\nkind: ClusterConfig\nmetadata:\n  name: k0s\n" +
		"spec:\n  api:\n    sans:\n"
	for _, controller := range h.lab.controllers() {
		text += fmt.Sprintf("    - %s\n", controller.Address())
	}
	text += fmt.Sprintf("  storage:\n    etcd:\n      peerAddress: %s\n", h.Address())
	if spec.MemberName != spec.Hostname {
		text += fmt.Sprintf("      extraArgs:\n        name: %q\n", spec.MemberName)
	}
	return text + "  telemetry:\n    enabled: false\n"
}

func (h *Host) writeControllerKeys(f *files, cluster *authorities) {
	pki, address := h.Spec().DataDir+"/pki/", h.Address().String()
	f.mkdir(0o751, pki)
	f.mkdir(0o711, pki+"etcd")
	f.mkdir(0o700, h.EtcdDir())
	for name, pair := range map[string]keyPair{
		"ca":                    cluster.kubernetes,
		"admin":                 cluster.admin,
		"server":                cluster.kubernetes.issue("kubernetes", "kubernetes", "localhost", "127.0.0.1", address),
		"apiserver-etcd-client": cluster.etcdClient,
		"etcd/ca":               cluster.etcd,
		"etcd/server":           cluster.etcd.issue("etcd-server", "etcd-server", "localhost", "127.0.0.1"),
		"etcd/peer":             cluster.etcd.issue(address, "etcd-peer", address),
	} {
		f.write(pki+name+".crt", 0o644, pair.certPEM)
		f.write(pki+name+".key", 0o640, pair.keyPEM)
	}
	f.write(pki+"etcd/ca.crt", 0o640, cluster.etcd.certPEM)
	f.write(pki+"admin.conf", 0o600, cluster.kubeconfig(cluster.admin, endpoint{"Default", "localhost"}))
}

func installK0sKubelet(i *installation) {
	spec, server := i.spec, "localhost"
	if servers := i.host.lab.apiServers(); !spec.isController() && len(servers) > 0 {
		server = servers[0].Address().String()
	}
	root := cmp.Or(spec.KubeletRootDir, path.Join(spec.DataDir, "kubelet"))
	i.standIn(spec.DataDir + "/bin/kubelet")
	i.mkdir(0o750, root+"/pods")
	i.kubeletCredentials(spec.DataDir+"/kubelet.conf", root+"/pki", endpoint{"default-context", server})
}
