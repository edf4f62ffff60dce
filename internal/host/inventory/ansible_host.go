package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// AnsibleEntry is how an Ansible inventory lists a host.
type AnsibleEntry struct {
	Name string
	// Groups list the host themselves, and not through a child.
	Groups   []string
	Mentions []ansible.Mention
}

// Where a setting has several spellings, the first that is set wins, wherever each is set. So it is in Ansible.
var (
	addressVariables       = []string{"ansible_ssh_host", "ansible_host"}
	portVariables          = []string{"ansible_ssh_port", "ansible_port"}
	userVariables          = []string{"ansible_ssh_user", "ansible_user"}
	keyVariables           = []string{"ansible_ssh_private_key_file", "ansible_private_key_file"}
	privateIPVariables     = []string{"ip", "access_ip"}
	loginPasswordVariables = []string{"ansible_ssh_password", "ansible_ssh_pass", "ansible_password"}
	sudoPasswordVariables  = []string{"ansible_sudo_pass", "ansible_become_pass", "ansible_become_password"}
	// strayVariables are our own settings, which would guard nothing as variables.
	strayVariables = []string{"unseat", "requireApproval", "forbid"}
)

const (
	connectionVariable   = "ansible_connection"
	shellVariable        = "ansible_shell_type"
	becomeMethodVariable = "ansible_become_method"
	sshArgsVariable      = "ansible_ssh_args"
	commonArgsVariable   = "ansible_ssh_common_args"
	extraArgsVariable    = "ansible_ssh_extra_args"
	nodeNameVariable     = "kube_override_hostname"
)

var ansibleVariables = slices.Concat(
	addressVariables, portVariables, userVariables, keyVariables, privateIPVariables, loginPasswordVariables,
	sudoPasswordVariables, strayVariables, []string{
		connectionVariable, shellVariable, becomeMethodVariable, sshArgsVariable, commonArgsVariable, extraArgsVariable,
		nodeNameVariable,
	})

// hostVars reads one host's variables. Like reader, it holds the first error, so that no step need check for one.
type hostVars struct {
	*ansible.Host
	vars ansible.Vars
	err  error
}

func varsOf(inv *ansible.Inventory, host *ansible.Host) *hostVars {
	vars, err := inv.Vars(host)
	return &hostVars{host, vars, err}
}

// failf blames the first of the variables that is set, or else the host.
func (v *hostVars) failf(names []string, format string, args ...any) {
	if v.err != nil {
		return
	}
	cause := fmt.Sprintf(format, args...)
	if value := v.vars.First(names...); value != nil {
		v.err = fmt.Errorf("%s: %s of host %s %s", value.Place, value.Name, v.Name, cause)
	} else {
		v.err = fmt.Errorf("%s: host %s %s", v.Mentions[0].Place, v.Name, cause)
	}
}

// lines is text, for a value that may span lines.
func (v *hostVars) lines(names ...string) string {
	value := v.vars.First(names...)
	if value == nil {
		return ""
	}
	text, err := value.Text()
	if err != nil {
		v.failf(names, "%v", err)
	}
	return text
}

func (v *hostVars) text(names ...string) string {
	text := v.lines(names...)
	if strings.ContainsFunc(text, unprintable) {
		v.failf(names, "holds a line break or a tab")
		return ""
	}
	if strings.Contains(text, " #") || strings.Contains(text, " ;") {
		v.failf(names, "has a comment behind it, which Ansible takes for a part of the value; move it to its own line")
	}
	return text
}

// port returns 0 if there is none.
func (v *hostVars) port() int {
	text := v.text(portVariables...)
	if text == "" {
		return 0
	}
	port, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 16)
	if err != nil || port == 0 {
		v.failf(portVariables, "is %.80q, not a number between 1 and 65535", text)
	} else if text[0] == '0' {
		v.failf(portVariables, "is %s, which could be octal or decimal; drop the leading zero", text)
	}
	return int(port)
}

// address returns the host's address as it is written.
func (v *hostVars) address() string {
	address := unbracket(cmp.Or(v.text(addressVariables...), v.Name))
	if strings.Contains(address, "@") {
		v.failf(addressVariables, "holds an @; give the login name as ansible_user")
	} else if (remote.Endpoint{Address: address}).Validate() != nil {
		v.failf(addressVariables, "is neither a host name nor an IP address; give the address alone as ansible_host, "+
			"and a port as ansible_port")
	}
	return address
}

func (v *hostVars) privateIP() string {
	text := v.text(privateIPVariables...)
	if text == "" {
		return ""
	}
	ip, err := netip.ParseAddr(unbracket(text))
	if err != nil {
		v.failf(privateIPVariables, "is %.80q, not an IP address", text)
	}
	return ip.String()
}

func (l *loader) readAnsibleHosts(inv *ansible.Inventory, hosts []*ansible.Host) error {
	l.Installer = hostinfo.Installer{Name: hostinfo.Ansible}
	book, names := playbookOf(hosts), map[place]string{}
	var bastion *hostVars
	if i := slices.IndexFunc(hosts, isNamedBastion); i >= 0 && book.kubespray {
		bastion = varsOf(inv, hosts[i])
	}
	for _, entry := range hosts {
		role, inCluster := book.roleOf(entry)
		if !inCluster {
			l.LeftOut = append(l.LeftOut, entry.Name)
			continue
		}
		v := varsOf(inv, entry)
		host := l.readAnsibleHost(v, book, bastion)
		host.Role = role
		at := placeOf(host.Endpoint)
		if first, twice := names[at]; twice {
			v.failf(nil, "is at %s, as is host %s; list each machine under one name", host.Endpoint, first)
		}
		if v.err != nil {
			return v.err
		}
		names[at], l.Hosts = entry.Name, append(l.Hosts, host)
	}
	return nil
}

func isNamedBastion(host *ansible.Host) bool { return host.Name == "bastion" }

func (l *loader) readAnsibleHost(v *hostVars, book playbook, bastion *hostVars) Host {
	if v.vars.First(strayVariables...) != nil {
		v.failf(strayVariables, "has no effect as a variable; unseat's settings go under a top-level unseat key")
	}
	h := Host{
		Source:  v.Mentions[0].String(),
		Ansible: &AnsibleEntry{Name: v.Name, Groups: v.Groups(), Mentions: v.Mentions},
	}
	l.readAnsibleConnection(v, bastion, &h)
	if book.kubespray {
		h.PrivateAddress = v.privateIP()
	}
	// Kubespray names each machine and its Node after the inventory. Elsewhere the name is a label, as an SSH alias is.
	if book.kubespray && !netname.IsIP(v.Name) && v.vars.First(nodeNameVariable) == nil {
		h.Hostname = v.Name
	} else {
		h.Alias = v.Name
	}
	return h
}
