package remote

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// keywords are the client options that we act on. StrictHostKeyChecking is not
// among them: no setting turns off the check of host keys.
var keywords = []string{
	"hostname", "port", "user", "proxyjump", "proxycommand",
	"identityfile", "certificatefile", "identitiesonly", "identityagent",
	"userknownhostsfile", "globalknownhostsfile", "hashknownhosts", "hostkeyalias", "connecttimeout",
}

// UsesOption reports whether Resolve acts on the ssh_config keyword.
func UsesOption(keyword string) bool { return slices.Contains(keywords, strings.ToLower(keyword)) }

// Resolve completes e, whose Address may be an alias, as ssh would. What e sets
// wins over overrides, which are "Keyword value" lines as for ssh -o, and those
// win over the config. A host for which nobody names a user gets defaultUser.
func (c *SSHConfig) Resolve(e Endpoint, defaultUser string, overrides []string) (Endpoint, error) {
	return c.resolve(e, defaultUser, overrides, 0)
}

func (c *SSHConfig) resolve(e Endpoint, defaultUser string, overrides []string, hops int) (Endpoint, error) {
	alias := e.Address
	v := values{alias: alias, user: e.User}
	for _, line := range overrides {
		if o := parseOption(line); len(o.args) > 0 {
			v.set(o)
		}
	}
	v.apply(c, false)
	if c.final {
		v.apply(c, true)
	}

	e.Address, e.User = strings.ToLower(v.hostName()), cmp.Or(e.User, v.first("user"), defaultUser)
	if strings.Contains(e.Address, ":") {
		if ip, err := netip.ParseAddr(v.hostName()); err == nil {
			e.Address = ip.String()
		}
	}
	if e.Port == 0 {
		port, err := strconv.ParseUint(cmp.Or(v.first("port"), "22"), 10, 16)
		if err != nil || port == 0 {
			return e, fmt.Errorf("the SSH config gives %s the port %.20q, which is not between 1 and 65535",
				alias, v.first("port"))
		}
		e.Port = int(port)
	}
	if err := e.Validate(); err != nil {
		return e, err
	}
	timeout, ok := parseTime(cmp.Or(v.first("connecttimeout"), "none"))
	if !ok {
		return e, fmt.Errorf("the SSH config gives %s the ConnectTimeout %.20q, which is not a time such as 60 or 2m",
			alias, v.first("connecttimeout"))
	}
	if len(v.options) > 0 || c.missing != "" {
		e.Settings = v.settings(e)
		e.Settings.MissingConfig, e.Settings.ConnectTimeout = c.missing, timeout
	}
	if jumps := v.first("proxyjump"); e.Bastion == nil && jumps != "" && jumps != "none" {
		var err error
		if e.Bastion, err = c.resolveJumps(expandTokens(jumps, e, alias), hops); err != nil {
			return e, err
		}
	}
	return e, nil
}

// resolveJumps turns a ProxyJump list into its last bastion, which leads back to the first.
func (c *SSHConfig) resolveJumps(jumps string, hops int) (*Endpoint, error) {
	var last *Endpoint
	for jump := range strings.SplitSeq(jumps, ",") {
		if hops++; hops > MaxBastions {
			return nil, fmt.Errorf("ProxyJump %.80q takes over %d hops; does it apply to the jump host itself?",
				jumps, MaxBastions)
		}
		u, err := url.Parse("ssh://" + strings.TrimPrefix(jump, "ssh://"))
		if err != nil {
			return nil, fmt.Errorf("ProxyJump %.80q is not [user@]host[:port]", jump)
		}
		port, _ := strconv.Atoi(u.Port())
		hop := Endpoint{Address: u.Hostname(), Port: port, User: u.User.Username(), Bastion: last}
		bastion, err := c.resolve(hop, LocalUser(), nil, hops)
		if err != nil {
			return nil, err
		}
		last = &bastion
	}
	return last, nil
}

// MaxBastions is the longest chain of bastions that a host may be behind.
const MaxBastions = 8

// values are the options that apply to one host, in the order in which they were found.
type values struct {
	alias, user string
	options     []option
}

func (v *values) apply(c *SSHConfig, final bool) {
	name := v.alias
	if final {
		name = v.hostName()
	}
	unmet := func(cond condition) bool { return !v.meets(cond, name, final) }
	for _, index := range c.candidates(name) {
		b := c.blocks[index]
		if len(b.options) > 0 && !slices.ContainsFunc(b.conditions, unmet) {
			for _, o := range b.options {
				v.set(o)
			}
		}
	}
}

func (v *values) meets(cond condition, name string, final bool) bool {
	var met bool
	switch cond.criterion {
	case "all":
		met = true
	case "final", "canonical":
		met = final
	case "hostline":
		met = matchList(cond.patterns, name)
	case "host":
		met = matchList(cond.patterns, v.hostName())
	case "originalhost":
		met = matchList(cond.patterns, v.alias)
	case "user":
		met = matchList(cond.patterns, cmp.Or(v.user, v.first("user"), LocalUser()))
	case "localuser":
		met = matchList(cond.patterns, LocalUser())
	default:
		return false // exec above all: reading an inventory runs no command
	}
	return met != cond.negated
}

// set keeps the first value of an option, except for those that add up.
func (v *values) set(o option) {
	switch o.keyword {
	case "identityfile", "certificatefile":
		if slices.Contains(v.all(o.keyword), o.args[0]) {
			return
		}
	case "proxyjump", "proxycommand":
		if v.first("proxyjump") != "" || v.first("proxycommand") != "" {
			return
		}
	default:
		if v.first(o.keyword) != "" {
			return
		}
	}
	v.options = append(v.options, o)
}

func (v *values) first(keyword string) string {
	for _, o := range v.options {
		if o.keyword == keyword {
			return o.args[0]
		}
	}
	return ""
}

func (v *values) all(keyword string) (args []string) {
	for _, o := range v.options {
		if o.keyword == keyword {
			args = append(args, o.args...)
		}
	}
	return args
}

func (v *values) hostName() string {
	return cmp.Or(strings.ReplaceAll(v.first("hostname"), "%h", v.alias), v.alias)
}

func (v *values) settings(e Endpoint) *Settings {
	paths := func(keyword string) []string {
		paths := v.all(keyword)
		for i, path := range paths {
			if path == "none" {
				path = os.DevNull
			}
			paths[i] = ExpandHome(os.ExpandEnv(expandTokens(path, e, v.alias)))
		}
		return paths
	}
	yes := func(keyword string) bool {
		return strings.EqualFold(v.first(keyword), "yes") || strings.EqualFold(v.first(keyword), "true")
	}
	s := &Settings{
		IdentityFiles:    paths("identityfile"),
		CertificateFiles: paths("certificatefile"),
		IdentitiesOnly:   yes("identitiesonly"),
		UserKnownHosts:   paths("userknownhostsfile"),
		GlobalKnownHosts: paths("globalknownhostsfile"),
		HashKnownHosts:   yes("hashknownhosts"),
		HostKeyAlias:     v.first("hostkeyalias"),
		HostKey:          e.settings().HostKey,
	}
	if agent := v.first("identityagent"); agent != "" && agent != "SSH_AUTH_SOCK" {
		s.IdentityAgent = paths("identityagent")[0]
	}
	// A ProxyCommand keeps its tokens until it runs, since At may aim it elsewhere.
	if command := v.first("proxycommand"); command != "none" && e.Bastion == nil {
		s.ProxyCommand = command
		if validAddress(v.alias) && v.alias != e.Address {
			s.ProxyCommand = strings.NewReplacer("%%", "%%", "%n", v.alias).Replace(command)
		}
	}
	return s
}

var token = regexp.MustCompile(`%.`)

// expandTokens fills in ssh_config's %h, %p and the like.
func expandTokens(text string, e Endpoint, alias string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	return token.ReplaceAllStringFunc(text, func(token string) string {
		switch token {
		case "%%":
			return "%"
		case "%d":
			return ExpandHome("~")
		case "%h":
			return e.Address
		case "%n":
			return alias
		case "%p":
			return e.port()
		case "%r":
			return e.user()
		case "%u":
			return LocalUser()
		case "%i":
			return strconv.Itoa(os.Getuid())
		}
		return token
	})
}

// ExpandHome replaces a leading ~ or ~user with the home folder.
func ExpandHome(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, rest, _ := strings.Cut(path[1:], "/")
	if home, err := os.UserHomeDir(); name == "" && err == nil {
		return filepath.Join(home, rest)
	}
	if account, err := user.Lookup(cmp.Or(name, LocalUser())); err == nil {
		return filepath.Join(account.HomeDir, rest)
	}
	return path
}

// LocalUser returns our own login name, which ssh uses when no other is given.
func LocalUser() string { return localUser() }

var localUser = sync.OnceValue(func() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return cmp.Or(os.Getenv("USER"), "root")
})
