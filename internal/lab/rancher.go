//go:build linux

package lab

import (
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/lab/guest"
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

const (
	rancherSettings = "KillMode=process\nRestart=always\nRestartSec=5s"
	rancherToken    = "lab-join-token"
)

func (r rancher) install(i *installation) {
	spec, program := i.spec, r.bin+"/"+r.name
	role := byRole("server", "agent")(spec)
	r.installService(i, program, role)
	r.configure(i)

	var service guest.StandIn
	kubelet := i.kubelet(map[string]string{})
	if spec.isWorker() {
		service.Kubelet = kubelet
		kubelet.Annotations[r.name+".io/node-args"] = `["` + role + `"]`
		kubelet.Secrets = []string{"kube-system/" + r.password(spec)}
		agent := spec.DataDir + "/agent"
		client := i.keys("", agent+"/client-kubelet", i.kubeletPair())
		i.write(agent+"/server-ca.crt", 0o600, i.cluster.kubernetes.certPEM)
		// On an agent, that address is a balancer inside the service.
		i.write(agent+"/kubelet.kubeconfig", 0o600,
			i.cluster.kubeconfigNaming(client.Cert, client.Key, endpoint{"Default", "127.0.0.1"}))
		i.write("/etc/rancher/node/password", 0o600, "lab-node-password\n")
	}
	switch {
	case spec.isController() && r.staticPods:
		service.StaticPods = r.installServer(i, kubelet)
	case spec.isController():
		service.Children = i.embed("k3s-server", r.installServer(i, kubelet)...)
	}
	i.program(program, service)
}

func (r rancher) installService(i *installation, program, role string) {
	unit := i.host.Service()
	if !r.staticPods {
		// The installer keeps the variables that it was given beside the unit.
		environment := guest.UnitDir + "/" + unit + ".env"
		i.write(environment, 0o600, "K3S_TOKEN='"+rancherToken+"'\n")
		i.unit(unit, unitRunning(program+" \\\n    "+role+" \\\n", "EnvironmentFile=-"+environment+"\n"+rancherSettings))
		uninstaller := r.bin + "/" + strings.TrimSuffix(unit, ".service") + "-uninstall.sh"
		i.program(uninstaller, guest.StandIn{Script: fmt.Sprintf(k3sUninstaller, unit, program)})
		return
	}
	// Both units are installed, whichever is used.
	i.write(guest.UnitDir+"/"+r.server+".service", 0o644, unitRunning(program+" server", rancherSettings))
	i.write(guest.UnitDir+"/"+r.agent+".service", 0o644, unitRunning(program+" agent", rancherSettings))
	i.unit(unit, unitRunning(program+" "+role, rancherSettings))
	i.program(r.bin+"/rke2-uninstall.sh", guest.StandIn{Script: fmt.Sprintf(rke2Uninstaller, program)})
}

func (r rancher) configure(i *installation) {
	spec, file := i.spec, "/etc/rancher/"+r.name+"/config.yaml"
	config := map[string]any{"node-name": spec.NodeName}
	if r.staticPods {
		config["token"] = rancherToken
	}
	for key, set := range map[string]bool{
		"disable-etcd": spec.NoEtcd, "disable-apiserver": spec.EtcdOnly, "disable-agent": !spec.isWorker(),
	} {
		if set {
			config[key] = true
		}
	}
	i.write(file, 0o600, string(infallible(yaml.Marshal(config))))
	if spec.DataDir != i.host.lab.Flavour().dataDir {
		i.write(file+".d/50-data.yaml", 0o600, "data-dir: "+spec.DataDir+"\n")
	}
}

func (r rancher) installServer(i *installation, kubelet *guest.Kubelet) [][]string {
	tls := i.spec.DataDir + "/server/tls"
	ca := i.keys("", tls+"/server-ca", i.cluster.kubernetes).Cert
	server := i.etcdKeys(i.keys("", tls+"/etcd/server-ca", i.cluster.etcd).Cert, tls+"/etcd/server-client")
	client := i.keys(server.CA, tls+"/etcd/client", i.cluster.etcdClient)
	i.write(i.spec.DataDir+"/server/token", 0o600, rancherToken+"\n")
	i.write(fmt.Sprintf("/etc/rancher/%[1]s/%[1]s.yaml", r.name), 0o600, i.cluster.kubeconfig(i.cluster.admin, endpoint{"default", "127.0.0.1"}))
	serving, cred := i.servingKeys(ca, tls+"/serving-kube-apiserver", "127.0.0.1"), i.spec.DataDir+"/server/cred"
	commands := i.controlPlane(serving, client, guest.ControlPlaneFiles{
		SigningKey: tls + "/service.key", ControllerKubeconfig: cred + "/controller.kubeconfig",
		VerifyingKey: tls + "/service.key", SchedulerKubeconfig: cred + "/scheduler.kubeconfig",
	})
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
	for _, flag := range i.etcdCommand(server, server)[1:] {
		if name, value, _ := strings.Cut(flag[2:], "="); security[strings.TrimPrefix(name, "peer-")] == nil {
			config[name] = value
		}
	}
	i.mkdir(0o700, i.host.EtcdDir())
	i.write(i.host.EtcdDir()+"/name", 0o600, i.host.MemberName())
	i.write(i.host.EtcdDir()+"/config", 0o600, string(infallible(yaml.Marshal(config))))
	return append(commands, []string{guest.BinDir + "/etcd", "--config-file=" + i.host.EtcdDir() + "/config"})
}

// Each uninstaller deletes itself however it ends, and believes its environment about the data dir.
// That of k3s gives up if another unit's name begins with k3s, and always leaves the node's password.
const (
	k3sUninstaller = `trap 'rm -f "$0"' EXIT
systemctl disable --now %[1]s
rm -f /etc/systemd/system/%[1]s /etc/systemd/system/%[1]s.env
! ls /etc/systemd/system/k3s*.service || exit 0
rm -rf /etc/rancher/k3s /var/lib/kubelet "${K3S_DATA_DIR:-/var/lib/rancher/k3s}" %[2]s`
	rke2Uninstaller = `trap 'rm -f "$0"' EXIT
systemctl disable --now rke2-server rke2-agent
rm -f /etc/systemd/system/rke2-*.service
rm -rf /etc/rancher/rke2 /etc/rancher/node /var/lib/kubelet "${RKE2_DATA_DIR:-/var/lib/rancher/rke2}" %s`
)
