//go:build linux

package lab

import (
	"fmt"
	"path"
	"time"

	"github.com/unseat/unseat/internal/lab/guest"
)

// Flavour is a distribution as the lab plays it: its files, units and objects around a real etcd
// and API server. Each is one file.
type Flavour struct {
	// Name is the distribution's, as unseat reports it.
	Name    string
	dataDir string
	// command is words of the command line of a controller's service.
	command string
	// suffixed means that a member's name ends in random digits, new at each join.
	suffixed bool
	service  func(HostSpec) string
	etcdDir  func(HostSpec) string
	install  func(*installation)
	objects  func(HostSpec) []objectRef
	// dqlite means that the members are dqlite's, and not etcd's.
	dqlite bool
	// oneCA means that Kubernetes' CA signs etcd's certificates too.
	oneCA bool
	// prepare, if set, readies the API before any host is awaited.
	prepare func(*Lab) error
}

func byRole(controller, worker string) func(HostSpec) string {
	return func(spec HostSpec) string {
		if spec.isController() {
			return controller
		}
		return worker
	}
}

// Flavour returns the lab's distribution.
func (l *Lab) Flavour() *Flavour { return l.spec.Flavour }

// Service returns the name of the systemd unit that runs the host's distribution.
func (h *Host) Service() string { return h.lab.spec.Flavour.service(h.Spec()) + ".service" }

// EtcdDir returns the path, on the host, of its member's data.
func (h *Host) EtcdDir() string { return h.lab.spec.Flavour.etcdDir(h.Spec()) }

// MemberName returns the name of the host's latest member.
func (h *Host) MemberName() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.memberName
}

// installation is a distribution being put on a host.
type installation struct {
	*files
	host    *Host
	spec    HostSpec
	address string
	cluster *authorities
	// etcdFlags tell a member with no data which cluster to form or join.
	etcdFlags []string
}

// install puts the lab's distribution on the host, with its service enabled.
func (h *Host) install(cluster *authorities, etcdFlags []string) error {
	h.mu.Lock()
	h.cluster = cluster
	h.mu.Unlock()
	i := &installation{files: h.files(), host: h, spec: h.Spec(), address: h.Address().String(), cluster: cluster, etcdFlags: etcdFlags}
	h.lab.spec.Flavour.install(i)
	return i.err
}

// standIn makes lab-distro answer for programs.
func (i *installation) standIn(programs ...string) {
	for _, program := range programs {
		i.link(program, guest.BinDir+"/lab-distro")
	}
}

// program installs a stand-in that does as described.
func (i *installation) program(file string, does guest.StandIn) {
	i.standIn(file)
	i.writeJSON(guest.StandInFile(file), does)
}

// unit installs and enables a systemd unit.
func (i *installation) unit(name, text string) {
	i.write(guest.UnitDir+"/"+name, 0o644, text)
	i.link(guest.WantsDir+"/"+name, guest.UnitDir+"/"+name)
}

// unitRunning returns a unit with the given lines of settings.
func unitRunning(command, settings string) string {
	return fmt.Sprintf("[Install]\nWantedBy=multi-user.target\n\n[Service]\n%s\nExecStart=%s\n", settings, command)
}

// embed makes each command run under the name of the process that holds it on a real host.
func (i *installation) embed(process string, commands ...[]string) [][]string {
	for _, command := range commands {
		embedded := guest.Embedded(path.Base(command[0]), process)
		i.link(embedded, command[0])
		command[0] = embedded
	}
	return commands
}

// keys writes a pair as NAME.crt and NAME.key. ca is the file of the certificate that goes with it.
func (i *installation) keys(ca, name string, pair keyPair) guest.Keys {
	i.write(name+".crt", 0o644, pair.certPEM)
	i.write(name+".key", 0o600, pair.keyPEM)
	return guest.Keys{CA: ca, Cert: name + ".crt", Key: name + ".key"}
}

// etcdKeys writes a pair for the host's member, to serve its clients or its peers.
func (i *installation) etcdKeys(ca, name string) guest.Keys {
	return i.keys(ca, name, i.cluster.etcd.issue("etcd", "etcd", "localhost", "127.0.0.1", i.address))
}

// etcdCommand returns the command line of the host's member, with the client port on its address too.
func (i *installation) etcdCommand(serverKeys, peerKeys guest.Keys) []string {
	client, peer := "https://"+i.address+":2379", peerURL(i.host.Address())
	args := []string{
		guest.BinDir + "/etcd", "--name=" + i.host.MemberName(), "--data-dir=" + i.host.EtcdDir(),
		"--listen-client-urls=" + etcdEndpoint + "," + client, "--advertise-client-urls=" + client,
		"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
	}
	for side, keys := range map[string]guest.Keys{"--": serverKeys, "--peer-": peerKeys} {
		args = append(args, side+"client-cert-auth=true", side+"trusted-ca-file="+keys.CA, side+"cert-file="+keys.Cert, side+"key-file="+keys.Key)
	}
	return append(args, i.etcdFlags...)
}

func (i *installation) writeControlPlaneFiles(at guest.ControlPlaneFiles) {
	// Some distributions have one file for both, so the private key comes last.
	i.write(at.VerifyingKey, 0o600, i.cluster.serviceAccounts.publicKeyPEM())
	i.write(at.SigningKey, 0o600, i.cluster.serviceAccounts.keyPEM)
	for _, name := range []string{at.ControllerKubeconfig, at.SchedulerKubeconfig} {
		i.write(name, 0o600, i.cluster.kubeconfig(i.cluster.admin, endpoint{"default", "localhost"}))
	}
}

// servingKeys writes the pair of an API server that is valid for names and the host's address.
func (i *installation) servingKeys(ca, name string, names ...string) guest.Keys {
	names = append(names, "localhost", i.address)
	return i.keys(ca, name, i.cluster.kubernetes.issue("kube-apiserver", "kubernetes", names...))
}

// controlPlane writes the files of the control plane, and returns its commands.
func (i *installation) controlPlane(serving, etcd guest.Keys, at guest.ControlPlaneFiles) [][]string {
	lab, store := i.host.lab, etcdEndpoint
	if !i.spec.hasMember() || lab.spec.Flavour.dqlite {
		store = "https://" + lab.controllers()[0].Address().String() + ":2379"
	}
	i.writeControlPlaneFiles(at)
	return guest.ControlPlane{
		Bootstrap: guest.Bootstrap{APIServer: i.spec.APIServer, RBAC: lab.spec.RBAC, Controllers: lab.spec.Controllers},
		Programs:  guest.BinDir, Address: i.address, EtcdServer: store, Etcd: etcd,
		Serving: serving, ControlPlaneFiles: at,
	}.Commands()
}

// kubeletCredentials writes what a kubelet has once its certificate was issued: the pair in a dated
// file, a link to that, and a kubeconfig that names the link.
func (i *installation) kubeletCredentials(kubeconfig, certDir string, server endpoint) {
	client := i.kubeletPair()
	dated := certDir + "/kubelet-client-" + time.Now().Format("2006-01-02-15-04-05") + ".pem"
	current := certDir + "/kubelet-client-current.pem"
	i.write(dated, 0o600, client.certPEM+client.keyPEM)
	i.link(current, dated)
	i.write(kubeconfig, 0o600, i.cluster.kubeconfigNaming(current, current, server))
}

func (i *installation) kubeletPair() keyPair {
	return i.cluster.kubernetes.issue("system:node:"+i.spec.NodeName, "system:nodes")
}

// kubelet describes the host's Node. The stand-in logs in as an administrator, since it also does
// the work of the distribution's controllers.
func (i *installation) kubelet(labels map[string]string) *guest.Kubelet {
	const kubeconfig = guest.Dir + "/kubelet.conf"
	i.write(kubeconfig, 0o600, i.cluster.kubeconfig(i.cluster.admin, endpoint{"default", "localhost"}))
	return &guest.Kubelet{
		Name: i.spec.NodeName, Address: i.address, Kubeconfig: kubeconfig,
		Labels: labels, Annotations: map[string]string{},
	}
}

const (
	controlPlaneLabel = "node-role.kubernetes.io/control-plane"
	// kubeletSettings are those of the kubelet's own unit. Its pods outlive it in cgroups of their own.
	kubeletSettings = "Restart=always\nRestartSec=10"
)
