// Package remote reaches hosts over SSH. It checks host keys, keeps one
// connection per host, runs scripts as root, and opens TCP connections from
// the host, whatever its login shell and however hardened its sshd.
package remote

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Endpoint says how to log in to a host. A zero Port is 22 and an empty User is root.
type Endpoint struct {
	Address string
	Port    int
	User    string
	KeyPath string
	Bastion *Endpoint
	// Local is the machine that we run on, reached without SSH.
	Local bool
	// Settings is nil unless the SSH config or the inventory says more.
	Settings *Settings `json:",omitempty"`
	Sudo     Sudo      `json:",omitzero"`
}

// Settings are the OpenSSH client options of the same names.
type Settings struct {
	IdentityFiles    []string
	CertificateFiles []string
	IdentitiesOnly   bool
	IdentityAgent    string
	UserKnownHosts   []string
	GlobalKnownHosts []string
	HashKnownHosts   bool
	HostKeyAlias     string
	ProxyCommand     string
	ConnectTimeout   time.Duration `json:",omitempty"`
	// HostKey, in authorized_keys form, is trusted in place of known_hosts.
	HostKey string
	// MissingConfig is the SSH config file that should describe the host, if it does not exist.
	MissingConfig string
}

// String returns user@address:port.
func (e Endpoint) String() string {
	if e.Local {
		return "localhost"
	}
	return e.user() + "@" + e.hostPort()
}

// At returns the same login, key, port and bastion, aimed at another address.
// Whatever vouches for the first host's key is left behind.
func (e Endpoint) At(address string) Endpoint {
	e.Address, e.Local = address, false
	if e.Settings != nil {
		settings := *e.Settings
		settings.HostKeyAlias, settings.HostKey = "", ""
		e.Settings = &settings
	}
	return e
}

// Validate refuses an endpoint that names no host. Addresses also come from
// the cluster, and may end up in a ProxyCommand or in known_hosts.
func (e Endpoint) Validate() error {
	switch {
	case e.Local:
		return nil
	case !validAddress(e.Address):
		return fmt.Errorf("address %.80q is neither a host name nor an IP address", e.Address)
	case e.Port < 0 || e.Port > 65535:
		return fmt.Errorf("port %d is not between 1 and 65535", e.Port)
	case strings.ContainsFunc(e.User, unicode.IsControl) || strings.HasPrefix(e.User, "-"):
		return fmt.Errorf("user %.80q is not a login name", e.User)
	}
	return nil
}

func validAddress(address string) bool {
	if strings.Contains(address, ":") {
		ip, err := netip.ParseAddr(address)
		return err == nil && (ip.Zone() == "" || validName(ip.Zone()))
	}
	return validName(address)
}

func validName(name string) bool {
	return name != "" && len(name) <= 253 && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".-_", r)
	})
}

func (e Endpoint) user() string { return cmp.Or(e.User, "root") }

func (e Endpoint) port() string { return strconv.Itoa(cmp.Or(e.Port, 22)) }

func (e Endpoint) hostPort() string { return net.JoinHostPort(e.Address, e.port()) }

func (e Endpoint) settings() Settings {
	if e.Settings == nil {
		return Settings{}
	}
	return *e.Settings
}

// poolKey is equal for two endpoints only if they may share a connection.
func (e Endpoint) poolKey() string {
	key := fmt.Sprintf("%s %q %#v %q", e, e.KeyPath, e.settings(), e.Sudo)
	if e.Bastion != nil {
		key += " via " + e.Bastion.poolKey()
	}
	return key
}
