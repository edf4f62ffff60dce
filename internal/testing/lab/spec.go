//go:build linux

package lab

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Spec describes a lab. The zero value is cp1, cp2 and cp3, each a controller and a worker, with an
// API server on cp1.
type Spec struct {
	// Flavour is the distribution on every host: [K0s] by default.
	Flavour *Flavour
	// Hosts get the addresses .11, .12 and so on. The first controller leads etcd.
	Hosts []HostSpec
	// NoKubernetes leaves out the API server and all objects, which makes a lab much cheaper.
	NoKubernetes bool
	// RBAC makes the API servers authorize requests. Without it they allow every known user everything.
	RBAC bool
	// Controllers runs the real kube-controller-manager and kube-scheduler beside each API server.
	Controllers bool
}

// Role is what a host does, in k0sctl's words.
type Role string

// The roles.
const (
	ControllerWorker Role = "controller+worker"
	Controller       Role = "controller"
	Worker           Role = "worker"
)

// OwnAddress is the NodeName that names a Node by its host's IP address.
const OwnAddress = "(own address)"

// HostSpec describes a host. Only Name is required.
type HostSpec struct {
	// Name is what [Lab.Host] takes. It is unique in a lab.
	Name string
	// Hostname is what the host calls itself, in any case. The default is Name.
	Hostname string
	// MemberName is the name of its etcd member. The default is Hostname. k3s and RKE2 add a suffix.
	MemberName string
	// NodeName is the kubelet's --hostname-override. The default is Hostname, in lower case.
	NodeName string
	// Role is ControllerWorker by default.
	Role Role
	// Octet is the last number of the host's address, from 1 to 253.
	Octet byte
	// DataDir and KubeletRootDir appear in the service's flags, and not in the inventory.
	DataDir, KubeletRootDir string
	// NoEtcd makes a controller an API server without a member, and EtcdOnly the reverse. Only k3s and RKE2 have them.
	NoEtcd, EtcdOnly bool
	// APIServer runs a kube-apiserver here. If no host asks for one, the first controller has it.
	APIServer bool
	// OwnDisk gives it a file system to itself, which a test can fill.
	OwnDisk bool
	// User is the login in the inventory: root by default. Any other needs [OpenSSH].
	User string
	// SSHDOptions are lines for sshd_config. The built-in server knows only "AllowTcpForwarding no".
	SSHDOptions []string
}

// Hosts returns n default hosts, cp1 to cpN, to adjust and put in a Spec.
func Hosts(n int) []HostSpec {
	hosts := make([]HostSpec, n)
	for i := range hosts {
		hosts[i].Name = fmt.Sprintf("cp%d", i+1)
	}
	return hosts
}

// WithAPIServers returns hosts with an API server on every controller, for cases that need fail-over.
func WithAPIServers(hosts []HostSpec) []HostSpec {
	hosts = slices.Clone(hosts)
	for i := range hosts {
		hosts[i].APIServer = hosts[i].isController() && !hosts[i].EtcdOnly
	}
	return hosts
}

func (s HostSpec) isController() bool { return s.Role != Worker }
func (s HostSpec) hasMember() bool    { return s.isController() && !s.NoEtcd }
func (s HostSpec) isWorker() bool     { return s.Role != Controller }

func (s Spec) withDefaults() (Spec, error) {
	if s.Hosts = slices.Clone(s.Hosts); len(s.Hosts) == 0 {
		s.Hosts = Hosts(3)
	}
	s.Flavour = cmp.Or(s.Flavour, K0s)
	first := slices.IndexFunc(s.Hosts, HostSpec.hasMember)
	if first < 0 {
		return s, errors.New("a lab needs a controller")
	}
	if !s.NoKubernetes && !slices.ContainsFunc(s.Hosts, func(h HostSpec) bool { return h.APIServer }) {
		s.Hosts[first].APIServer = true
	}
	return s, nil
}

func (s HostSpec) withDefaults(flavour *Flavour, address netip.Addr) HostSpec {
	s.Hostname = cmp.Or(s.Hostname, s.Name)
	s.MemberName = cmp.Or(s.MemberName, s.Hostname)
	if s.NodeName == OwnAddress {
		s.NodeName = address.String()
	}
	s.NodeName = strings.ToLower(cmp.Or(s.NodeName, s.Hostname))
	s.Role = cmp.Or(s.Role, ControllerWorker)
	s.DataDir = cmp.Or(s.DataDir, flavour.dataDir)
	s.User = cmp.Or(s.User, "root")
	return s
}

func (s HostSpec) check(openSSH bool) error {
	builtIn := s.User == "root" && !slices.ContainsFunc(s.SSHDOptions,
		func(o string) bool { return o != "AllowTcpForwarding no" })
	switch {
	case s.Name == "":
		return errors.New("a host needs a name")
	case !slices.Contains([]Role{ControllerWorker, Controller, Worker}, s.Role):
		return fmt.Errorf("host %s: unknown role %q", s.Name, s.Role)
	case s.APIServer && !s.isController():
		return fmt.Errorf("host %s: a worker has no API server", s.Name)
	case !openSSH && !builtIn:
		return fmt.Errorf("host %s: its user or sshd options need root and OpenSSH's sshd; ask lab.OpenSSH first", s.Name)
	}
	return nil
}
