package openshift

import (
	"os"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

func read(reading *distro.Reading, found distro.Items) error {
	host := &reading.Host
	etcd := found.StaticPod(host, "etcd-pod", etcdManifest, "etcd")
	distro.NameNode(host, distro.KubeletName(found["kubelet-cert"]), "its kubelet's certificate has that name")
	host.KubeletDir, host.KubeletServer = distro.KubeletDir, found.KubeletServer()
	host.APIAddress = netname.URLHost(host.KubeletServer)
	if found["kubeconfig"] != "" { // an arbiter has no API server
		reading.API = &distro.APIServer{}
	}
	if found.Has("etcd-pod") && len(etcd.Args) == 0 && !host.Has(hostinfo.BrokenConfiguration) {
		host.Storage = "an etcd that Pacemaker runs"
		return nil
	}

	// The container's command is a script that ends by running etcd, whose other settings are variables.
	script := strings.Fields(os.Expand(strings.Join(etcd.Args, " "), func(name string) string { return etcd.Env[name] }))
	args := distro.Flags(slices.DeleteFunc(script, func(word string) bool { return !strings.HasPrefix(word, "--") }))
	reading.ConfigureEtcd(distro.EtcdSettings(args, etcd.Env))
	certificate := "/etc/kubernetes/static-pod-certs/secrets/etcd-all-certs/etcd-peer-" + host.NodeName + ".crt"
	distro.NoteEtcd(host, found, distro.Having("--peer-cert-file", certificate))
	return nil
}
