//go:build linux

package lab

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Files in the operator's home folder.
const (
	keyFile        = ".ssh/id_ed25519"
	knownHostsFile = ".ssh/known_hosts"
	inventoryFile  = "k0sctl.yaml"
	kubeconfigFile = "kubeconfig"
)

// operator is the machine from which a person would run unseat.
type operator struct {
	key sshKey

	writing    sync.Mutex
	knownHosts map[netip.Addr]string
}

// Home returns the operator's home folder, which holds the inventory.
func (l *Lab) Home() string { return filepath.Join(l.dir, "home") }

// Inventory returns the path of a k0sctl.yaml that lists every host at its present address.
// In a lab of another flavour, the file is a bare list of hosts.
func (l *Lab) Inventory() string { return filepath.Join(l.Home(), inventoryFile) }

// KeyPath returns the path of the private key that every host accepts.
func (l *Lab) KeyPath() string { return filepath.Join(l.Home(), keyFile) }

// KnownHosts returns the path of the operator's known_hosts.
func (l *Lab) KnownHosts() string { return filepath.Join(l.Home(), knownHostsFile) }

// Kubeconfig returns the path of an administrator's kubeconfig. It has a context for each host
// with an API server, named as the host, and the first is current.
func (l *Lab) Kubeconfig() string { return filepath.Join(l.Home(), kubeconfigFile) }

// Env returns the whole environment of the operator's programs. Of the caller's it keeps only PATH,
// so no SSH agent, kubeconfig or Temporal setting leaks in.
func (l *Lab) Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + l.Home(), "XDG_STATE_HOME=" + filepath.Join(l.Home(), "state"), "LANG=C.UTF-8",
	}
}

// Command prepares a program from PATH to run as the operator, in [Lab.Home].
func (l *Lab) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = l.Env(), l.Home()
	return cmd
}

// Entry is a host as a k0sctl.yaml lists it.
type Entry struct {
	SSH            EntrySSH `json:"ssh"`
	Role           Role     `json:"role"`
	Hostname       string   `json:"hostname,omitempty"`
	PrivateAddress string   `json:"privateAddress,omitempty"`
	DataDir        string   `json:"dataDir,omitempty"`
}

// EntrySSH is how an Entry is reached.
type EntrySSH struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
	User    string `json:"user"`
	KeyPath string `json:"keyPath"`
}

// Entry returns the host as [Lab.Inventory] lists it, to adjust for [Lab.WriteInventory].
// As in k0sctl, its Hostname is the Node's name.
func (h *Host) Entry() Entry {
	spec := h.Spec()
	return Entry{
		SSH:      EntrySSH{Address: h.Address().String(), Port: 22, User: spec.User, KeyPath: h.lab.KeyPath()},
		Role:     spec.Role,
		Hostname: spec.NodeName,
	}
}

// WriteInventory writes a new k0sctl.yaml with just these entries, and returns its path.
func (l *Lab) WriteInventory(entries ...Entry) (string, error) {
	name := "k0sctl-" + strings.ToLower(rand.Text()[:8]) + ".yaml"
	f := l.files()
	f.write(name, 0o644, l.inventory(entries))
	return f.path(name), f.err
}

func (l *Lab) inventory(entries []Entry) string {
	if l.spec.Flavour != K0s {
		// The least that a person would write: how to log in, with no roles and no names.
		var hosts []map[string]EntrySSH
		for _, entry := range entries {
			hosts = append(hosts, map[string]EntrySSH{"ssh": entry.SSH})
		}
		return "hosts:\n" + string(infallible(yaml.Marshal(hosts)))
	}
	text := "apiVersion: k0sctl.k0sproject.io/v1beta1\nkind: Cluster\nmetadata:\n  name: lab\nspec:\n  hosts:\n"
	for line := range strings.Lines(string(infallible(yaml.Marshal(entries)))) {
		text += "  " + line
	}
	return text + "  k0s:\n    version: " + k0sVersion + "\n"
}

func (l *Lab) createOperator() error {
	l.key, l.knownHosts = newSSHKey(), map[netip.Addr]string{}
	f := l.files()
	f.mkdir(0o700, ".", ".ssh")
	f.write(keyFile, 0o600, l.key.private)
	f.write(keyFile+".pub", 0o644, l.key.public)
	return f.err
}

// trust puts a key in known_hosts, in place of the address's last.
func (l *Lab) trust(address netip.Addr, key string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.knownHosts[address] = key
	var text strings.Builder
	for _, address := range slices.SortedFunc(maps.Keys(l.knownHosts), netip.Addr.Compare) {
		fmt.Fprintf(&text, "%s %s", address, l.knownHosts[address])
	}
	f := l.files()
	f.write(knownHostsFile, 0o600, text.String())
	return f.err
}

// publish rewrites the files that list the lab's hosts.
func (l *Lab) publish() error {
	hosts, servers := l.Hosts(), l.apiServers()
	l.writing.Lock()
	defer l.writing.Unlock()
	f := l.files()
	var entries []Entry
	for _, h := range hosts {
		entries = append(entries, h.Entry())
	}
	f.write(inventoryFile, 0o644, l.inventory(entries))

	var addresses []netip.Addr
	var endpoints []endpoint
	for _, h := range servers {
		addresses = append(addresses, h.Address())
		endpoints = append(endpoints, endpoint{h.Name(), h.Address().String()})
	}
	f.write(kubeconfigFile, 0o600, l.cluster.kubeconfig(l.cluster.admin, endpoints...))
	for _, h := range hosts {
		if cluster := h.authorities(); cluster == nil || cluster == l.cluster {
			own := h.files()
			own.writeJSON(guest.APIServersFile, addresses)
			f.note(own.err)
		}
	}
	return f.err
}
