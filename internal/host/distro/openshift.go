package distro

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
)

const (
	openShiftResources = "/etc/kubernetes/static-pod-resources"
	openShiftEtcdPod   = "/etc/kubernetes/manifests/etcd-pod.yaml"
	openShiftEtcd      = "openshift-etcd"

	// Older releases have the second bundle. Both are the same on every master.
	openShiftCA = "$(first_of " + openShiftResources + "/etcd-certs/configmaps/etcd-all-bundles/server-ca-bundle.crt " +
		openShiftResources + "/etcd-certs/configmaps/etcd-serving-ca/ca-bundle.crt)"
	// Each master has the keys of all, and its manifest names its own.
	openShiftPeer = openShiftResources + "/etcd-certs/secrets/etcd-all-certs/$(grep -so 'etcd-peer-[a-zA-Z0-9.-]*[.]crt' " + openShiftEtcdPod +
		" | sed 's/[.]crt$//;q' | grep . || echo etcd-peer-$(uname -n))"
)

// openShift knows only masters and arbiters. A worker is its Machine's to remove.
//
// Stopping the kubelet first freezes the status of the etcd pod. The etcd operator adds a member back
// only for a pod that it sees running and not ready.
var openShift = Distribution{
	Name:       "openshift",
	Services:   []string{"kubelet"},
	Present:    "[ -d " + openShiftResources + "/etcd-certs ]",
	StaticPods: "=/etc/kubernetes/static-pod-",
	Shim:       anyKubernetesShim,
	Restarted:  true, // by the machine config daemon
	DataDir:    "/var/lib/etcd",

	Authority:  openShiftCA,
	WAL:        "$data/member/wal",
	EtcdCA:     openShiftCA,
	EtcdCert:   openShiftPeer + ".crt",
	EtcdKey:    openShiftPeer + ".key",
	Kubeconfig: openShiftResources + "/kube-apiserver-certs/secrets/node-kubeconfigs/localhost.kubeconfig",

	Probe: `file etcd-pod ` + openShiftEtcdPod + `
kubelet_items kubelet /var/lib/kubelet/kubeconfig
item credential-files && ls -d /var/lib/kubelet/config.json /etc/mcs-machine-config-content.json \
	/etc/machine-config-daemon/currentconfig /etc/mco/internal-registry-pull-secret.json 2>/dev/null`,
	read: readOpenShift,

	// OpenShift has no uninstaller. This takes the member's data and the keys to the cluster.
	Wipe: `crictl rmp --all --force
rm -rf "$data/member" /etc/kubernetes/manifests/* /etc/kubernetes/kubeconfig /var/lib/kubelet/kubeconfig /var/lib/kubelet/pki &&
	rm -rf /var/lib/etcd-backup /var/lib/etcd-auto-backup /etc/kubernetes/cluster-backup ` + openShiftResources,
	Remains: []string{"$data/member", openShiftResources, "/var/lib/kubelet/pki"},
	Wiper:   "crictl and rm",
	Folders: []string{"/etc/kubernetes", "$kubelet/pki", "$data", "/var/lib/etcd-backup", "/var/lib/etcd-auto-backup"},

	Marks: Marks{
		Sign:   "machineconfiguration.openshift.io/currentConfig",
		Labels: []string{controlPlaneLabel, "node-role.kubernetes.io/master", "node-role.kubernetes.io/arbiter"},
		Roster: Roster{Namespace: openShiftEtcd, Name: "etcd-endpoints"},
		// The longest prefix comes first, since the last one fits its names too.
		Companions: []Companion{
			{Resource: Secrets, Namespace: openShiftEtcd, Prefix: "etcd-serving-metrics-", OfNode: true},
			{Resource: Secrets, Namespace: openShiftEtcd, Prefix: "etcd-peer-", OfNode: true},
			{Resource: Secrets, Namespace: openShiftEtcd, Prefix: "etcd-serving-", OfNode: true},
		},
	},
}

func readOpenShift(reading *Reading, found items) error {
	host := &reading.Host
	etcd, err := readStaticPod(found["etcd-pod"], "etcd")
	if err != nil {
		return errors.New(openShiftEtcdPod + " is not a valid pod")
	}
	nameNode(host, kubeletName(found["kubelet-cert"]), "its kubelet's certificate has that name")
	host.KubeletDir, host.KubeletServer = kubeletDir, found.kubeletServer()
	host.APIAddress = netname.URLHost(host.KubeletServer)
	if found["kubeconfig"] != "" { // an arbiter has no API server
		reading.API = &APIServer{}
	}
	if found.has("etcd-pod") && len(etcd.args) == 0 {
		host.Storage = "an etcd that Pacemaker runs"
		return nil
	}

	// The container's command is a script that ends by running etcd, whose other settings are variables.
	script := strings.Fields(os.Expand(strings.Join(etcd.args, " "), func(name string) string { return etcd.env[name] }))
	args := flags(slices.DeleteFunc(script, func(word string) bool { return !strings.HasPrefix(word, "--") }))
	reading.configureEtcd(func(name string) string {
		return cmp.Or(args.value("--"+name), etcd.env["ETCD_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))])
	})
	noteEtcd(host, found, having("--peer-cert-file", "/etc/kubernetes/static-pod-certs/secrets/etcd-all-certs/etcd-peer-"+host.NodeName+".crt"))
	return nil
}
