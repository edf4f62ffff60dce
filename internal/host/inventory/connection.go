package inventory

import (
	"cmp"
	"fmt"
	"net"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/remote"
)

// readConnection fills in how a host is reached.
func (l *loader) readConnection(entry node, from origin, h *Host) {
	ssh, openSSH, winRM, local := entry.get("ssh"), entry.get("openSSH"), entry.get("winRM"), entry.get("localhost")
	if local.is(yaml.MappingNode) {
		local = local.get("enabled")
	}
	isLocal, ways := local.boolean(), 0
	for _, given := range []bool{ssh.present(), openSSH.present(), winRM.present(), isLocal} {
		if given {
			ways++
		}
	}
	switch {
	case ways > 1:
		entry.failf("the host has more than one of ssh, openSSH, winRM and localhost; keep one")
	case ssh.present():
		h.Endpoint, h.Alias = l.readSSH(ssh, client{defaultUser: "root", k0sctl: from.k0sctl}, 0)
	case openSSH.present():
		h.Endpoint, h.Alias = l.readSSH(openSSH, client{defaultUser: remote.LocalUser()}, 0)
	case winRM.present():
		// We never log in to it, so its user and password may come from unset variables.
		h.Alias, h.Windows = readAddress(winRM), true
		h.Endpoint = remote.Endpoint{Address: h.Alias, Port: cmp.Or(winRM.get("port").port(), 5985), User: "Administrator"}
		if user := winRM.get("user"); !strings.Contains(user.peek(), unsetStart) {
			h.Endpoint.User = cmp.Or(user.text(), h.Endpoint.User)
		}
	case isLocal:
		h.Endpoint, h.Alias = remote.Endpoint{Address: "127.0.0.1", User: remote.LocalUser(), Local: true}, "localhost"
	default:
		entry.failf("the host has no ssh, openSSH, winRM or localhost section")
	}
}

// client is the SSH client that a section was written for.
type client struct {
	defaultUser string
	k0sctl      bool // k0sctl's built-in one
}

// readSSH reads an ssh, openSSH or bastion section, and applies the SSH config to it.
func (l *loader) readSSH(section node, as client, hops int) (e remote.Endpoint, alias string) {
	if hops > remote.MaxBastions {
		section.failf("more than the limit of %d bastions in a row", remote.MaxBastions)
	}
	alias = readAddress(section)
	e = remote.Endpoint{
		Address: alias,
		Port:    section.get("port").port(),
		User:    section.get("user").text(),
		KeyPath: l.localPath(section.get("keyPath").text()),
	}
	if as.k0sctl {
		// It ignores the SSH config's User, and takes port 22 for no port at all.
		e.User = cmp.Or(e.User, as.defaultUser)
		if e.Port == 22 {
			e.Port = 0
		}
	}
	if hostKey := section.get("hostKey").text(); hostKey != "" {
		e.Settings = &remote.Settings{HostKey: hostKey}
	}
	if next := section.get("bastion"); next.present() {
		bastion, _ := l.readSSH(next, as, hops+1)
		e.Bastion = &bastion
	}
	var overrides []string
	section.get("options").each(func(option node) {
		if remote.UsesOption(option.name) {
			overrides = append(overrides, option.name+" "+option.text())
		}
	})
	config := l.sshConfig(section.get("configPath"))
	if l.err != nil {
		return e, alias
	}
	e, err := config.Resolve(e, as.defaultUser, overrides)
	if err != nil {
		section.get("address").failf("%w", err)
	}
	return e, alias
}

func readAddress(section node) string {
	n := section.get("address")
	address := unbracket(n.text())
	if address == "" {
		n.failf("%s has no address", section.name)
	} else if strings.Contains(address, "@") {
		n.failf("the address holds an @; give the login name as user")
	} else if strings.Contains(address, ":") {
		if _, port, err := net.SplitHostPort(address); err == nil && strings.Trim(port, "0123456789") == "" {
			n.failf("address %.80q holds a port; give it as port", address)
		}
	}
	return address
}

func (l *loader) sshConfig(configPath node) *remote.SSHConfig {
	config, err := l.sshConfigAt(configPath.text())
	if err != nil {
		configPath.failf("%w", err)
	}
	return config
}

func (l *loader) sshConfigAt(path string) (*remote.SSHConfig, error) {
	path = l.localPath(path)
	if l.sshConfigs[path] == nil {
		config, err := remote.LoadSSHConfig(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the SSH config: %w", err)
		}
		l.sshConfigs[path] = config
	}
	return l.sshConfigs[path], nil
}
