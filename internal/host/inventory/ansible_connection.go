package inventory

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/host/remote"
)

// shortPluginName turns ansible.builtin.ssh into ssh.
func shortPluginName(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// readAnsibleConnection fills in how a host is reached. The bastion is Kubespray's, or nil.
func (l *loader) readAnsibleConnection(v, bastion *hostVars, h *Host) {
	switch plugin := v.text(connectionVariable); shortPluginName(plugin) {
	case "", "ssh", "smart", "paramiko", "paramiko_ssh":
		h.Alias = v.address()
		h.Endpoint = l.readAnsibleLogin(v, h.Alias, bastion)
		h.Windows = slices.Contains([]string{"powershell", "cmd"}, v.text(shellVariable))
		l.noteAccess(v.vars)
	case "local":
		h.Endpoint, h.Alias = remote.Endpoint{Address: "127.0.0.1", User: remote.LocalUser(), Local: true}, "localhost"
	case "winrm", "psrp":
		// We never log in to it, so its user may come from a vault.
		h.Alias, h.Windows = v.address(), true
		h.Endpoint = remote.Endpoint{Address: h.Alias, Port: cmp.Or(v.port(), 5986), User: "Administrator"}
		if user := v.vars.First(userVariables...); user != nil {
			name, _ := user.Text()
			h.Endpoint.User = cmp.Or(strings.Join(strings.Fields(name), " "), h.Endpoint.User)
		}
	default:
		v.failf([]string{connectionVariable}, "is %.80q; unseat reaches a host by ssh, or runs on it with local", plugin)
	}
}

// readAnsibleLogin gives ssh's options the order that Ansible gives them, since the first of each counts.
func (l *loader) readAnsibleLogin(v *hostVars, address string, bastion *hostVars) remote.Endpoint {
	var args sshArguments
	v.addArguments(&args, sshArgsVariable)
	if port := v.port(); port != 0 {
		args.set("Port", strconv.Itoa(port))
	}
	if user := v.text(userVariables...); user != "" {
		args.setOption("User", `"`+user+`"`) // Ansible escapes nothing, so DOMAIN\\user loses a backslash
	}
	v.addArguments(&args, commonArgsVariable)
	v.addArguments(&args, extraArgsVariable)

	e := remote.Endpoint{Address: address, KeyPath: l.localPath(v.text(keyVariables...))}
	var err error
	if jump, isJump := args.jump(); isJump {
		e.Bastion, err = l.resolveBastion(remote.Endpoint{Address: jump.destination}, jump)
	} else if bastion != nil && bastion.Host != v.Host && v.vars[commonArgsVariable] == nil && !args.hasProxy() {
		// This is Kubespray's default for ansible_ssh_common_args.
		e.Bastion, err = l.resolveBastion(remote.Endpoint{
			Address: bastion.address(), Port: bastion.port(), User: bastion.text(userVariables...), KeyPath: e.KeyPath,
		}, sshArguments{})
		v.err = cmp.Or(v.err, bastion.err)
	}
	if err == nil && v.err == nil {
		e, err = l.resolve(e, args)
	}
	if err != nil {
		v.failf(nil, "has no usable login: %v", err)
	}
	return e
}

func (v *hostVars) addArguments(args *sshArguments, variable string) {
	words, err := ansible.Words(v.lines(variable))
	if err == nil {
		err = args.add(words)
	}
	if err != nil {
		v.failf([]string{variable}, "%v", err)
	} else if args.destination != "" {
		v.failf([]string{variable}, "has a word that is no option of ssh; quote a ProxyCommand as a whole")
	}
}

func (l *loader) resolveBastion(e remote.Endpoint, args sshArguments) (*remote.Endpoint, error) {
	e, err := l.resolve(e, args)
	return &e, err
}

func (l *loader) resolve(e remote.Endpoint, args sshArguments) (remote.Endpoint, error) {
	config, err := l.sshConfigAt(args.configPath)
	if err != nil {
		return e, err
	}
	return config.Resolve(e, remote.LocalUser(), args.options)
}
