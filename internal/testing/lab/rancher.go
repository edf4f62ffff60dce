//go:build linux

package lab

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// K3s and RKE2 have their own etcd timings and HTTP port, and remove the member of a deleted Node.
// RKE2's control plane outlives its service.
var (
	K3s  = rancher{name: "k3s", server: "k3s", agent: "k3s-agent", bin: "/usr/local/bin"}.flavour()
	RKE2 = rancher{name: "rke2", server: "rke2-server", agent: "rke2-agent", bin: "/opt/rke2/bin", staticPods: true}.flavour()
)

type rancher struct {
	name, server, agent, bin string
	staticPods               bool
}

func (r rancher) flavour() *Flavour {
	return &Flavour{
		Name:     r.name,
		dataDir:  "/var/lib/rancher/" + r.name,
		command:  r.name + " server",
		suffixed: true,
		service:  byRole(r.server, r.agent),
		etcdDir:  func(spec HostSpec) string { return spec.DataDir + "/server/db/etcd" },
		install:  r.install,
		objects: func(spec HostSpec) []objectRef {
			if !spec.isWorker() {
				return nil
			}
			return append(nodeObjects(spec), objectRef{secrets, "kube-system", r.password(spec)})
		},
	}
}

func (r rancher) password(spec HostSpec) string { return spec.NodeName + ".node-password." + r.name }

func (r rancher) install(i *installation) {
	spec, etc, program := i.spec, "/etc/rancher/"+r.name, r.bin+"/"+r.name
	role := byRole("server", "agent")(spec)
	i.unit(i.host.Service(), unitRunning(program+" \\\n    "+role+" \\\n"))
	uninstaller := r.bin + "/" + strings.TrimSuffix(i.host.Service(), ".service") + "-uninstall.sh"
	if r.staticPods {
		// Both units are installed, whichever is used.
		i.write(guest.UnitDir+"/"+r.server+".service", 0o644, unitRunning(program+" server"))
		i.write(guest.UnitDir+"/"+r.agent+".service", 0o644, unitRunning(program+" agent"))
		uninstaller = r.bin + "/rke2-uninstall.sh"
	}
	i.program(uninstaller, guest.StandIn{Script: fmt.Sprintf(rancherUninstaller, r.name, strings.ToUpper(r.name), i.host.Service(), r.bin)})
	i.write(etc+"/config.yaml", 0o600, fmt.Sprintf("token: lab-join-token\nnode-name: %s\ndisable-etcd: %t\ndisable-apiserver: %t\ndisable-agent: %t\n",
		spec.NodeName, spec.NoEtcd, spec.EtcdOnly, !spec.isWorker()))
	if spec.DataDir != i.host.lab.Flavour().dataDir {
		i.write(etc+"/config.yaml.d/50-data.yaml", 0o600, "data-dir: "+spec.DataDir+"\n")
	}

	var service guest.StandIn
	kubelet, client := i.kubelet(map[string]string{})
	if spec.isWorker() {
		service.Kubelet = kubelet
		kubelet.Annotations[r.name+".io/node-args"] = `["` + role + `"]`
		kubelet.Secrets = []string{"kube-system/" + r.password(spec)}
		i.write(spec.DataDir+"/agent/server-ca.crt", 0o600, i.cluster.kubernetes.certPEM)
		i.keys("", spec.DataDir+"/agent/client-kubelet", client)
	}
	if spec.isController() {
		service.Children = r.installServer(i, kubelet)
	}
	if r.staticPods {
		service.StaticPods, service.Children = service.Children, nil
	}
	i.program(program, service)
}

func (r rancher) installServer(i *installation, kubelet *guest.Kubelet) [][]string {
	tls := i.spec.DataDir + "/server/tls"
	ca, server := i.keys("", tls+"/server-ca", i.cluster.kubernetes).Cert, i.etcdKeys(tls+"/etcd", "server-ca")
	client := i.keys(server.CA, tls+"/etcd/client", i.cluster.etcdClient)
	i.write(i.spec.DataDir+"/server/token", 0o600, "lab-join-token\n")
	i.write(fmt.Sprintf("/etc/rancher/%[1]s/%[1]s.yaml", r.name), 0o600, i.cluster.kubeconfig(i.cluster.admin, endpoint{"default", "127.0.0.1"}))
	commands := i.controlPlane(tls, ca, client, "127.0.0.1")
	if !i.spec.EtcdOnly {
		kubelet.Labels[controlPlaneLabel] = "true"
	}
	if i.spec.NoEtcd {
		return commands
	}

	record := "etcd." + r.name + ".cattle.io/"
	kubelet.Member, kubelet.Reaps, kubelet.Finalizers = &client, record, []string{"wrangler.cattle.io/managed-etcd-controller"}
	kubelet.Labels["node-role.kubernetes.io/etcd"] = "true"
	kubelet.Annotations[record+"node-name"], kubelet.Annotations[record+"node-address"] = i.host.MemberName(), i.address

	security := map[string]any{"cert-file": server.Cert, "key-file": server.Key, "trusted-ca-file": server.CA, "client-cert-auth": true}
	config := map[string]any{
		"election-timeout": 5000, "heartbeat-interval": 500, "listen-client-http-urls": "https://127.0.0.1:2382",
		"client-transport-security": security, "peer-transport-security": security,
	}
	for _, flag := range i.etcdCommand(server)[1:] {
		if name, value, _ := strings.Cut(flag[2:], "="); security[strings.TrimPrefix(name, "peer-")] == nil {
			config[name] = value
		}
	}
	i.mkdir(0o700, i.host.EtcdDir())
	i.write(i.host.EtcdDir()+"/name", 0o600, i.host.MemberName())
	i.write(i.host.EtcdDir()+"/config", 0o600, string(infallible(yaml.Marshal(config))))
	return append(commands, []string{"/usr/local/bin/etcd", "--config-file=" + i.host.EtcdDir() + "/config"})
}

// rancherUninstaller deletes itself however it ends, and believes its environment about the data
// dir. Like that of k3s, it gives up if another unit's name begins with k3s.
const rancherUninstaller = `trap 'rm -f "$0"' EXIT
systemctl disable --now %[3]s
rm -f /etc/systemd/system/%[3]s /etc/systemd/system/rke2-*.service
! ls /etc/systemd/system/k3s*.service || exit 0
rm -rf /etc/rancher/%[1]s /var/lib/kubelet "${%[2]s_DATA_DIR:-/var/lib/rancher/%[1]s}" %[4]s/%[1]s`
