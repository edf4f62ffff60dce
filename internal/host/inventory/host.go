package inventory

import (
	"cmp"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/remote"
)

// place tells hosts apart. They may share an address and differ by port, or by the way there.
type place struct {
	address string
	port    int
	via     string
}

func placeOf(e remote.Endpoint) place {
	p := place{address: e.Address, port: e.Port}
	if e.Settings != nil {
		p.via = e.Settings.ProxyCommand
	}
	for bastion := e.Bastion; bastion != nil; bastion = bastion.Bastion {
		p.via += " " + bastion.Address + " " + strconv.Itoa(bastion.Port)
	}
	return p
}

// origin is what a document implies for all its hosts.
type origin struct {
	k0sctl  bool // k0sctl installs the cluster from it, as it does under MKE
	dataDir string
}

func (l *loader) readHosts(list node, from origin) {
	entries := list.items()
	if len(l.Hosts)+len(entries) > maxHosts {
		list.failf("more than the limit of %d hosts", maxHosts)
		return
	}
	if len(entries) > 0 && l.fileName == "" {
		base := filepath.Base(l.file)
		l.fileName = cmp.Or(strings.TrimSuffix(base, filepath.Ext(base)), base)
	}
	l.Hosts = slices.Grow(l.Hosts, len(entries))
	for _, entry := range entries {
		host := l.readHost(entry, from)
		at := placeOf(host.Endpoint)
		if first, twice := l.listed[at]; twice {
			entry.failf("%s is already listed at %s", host.Endpoint, first)
		}
		if l.err != nil {
			return
		}
		l.listed[at] = host.Source
		l.Hosts = append(l.Hosts, host)
	}
}

func (l *loader) readHost(entry node, from origin) Host {
	h := Host{
		Source:         entry.source(),
		Role:           readRole(entry.get("role")),
		Hostname:       entry.get("hostname").text(),
		PrivateAddress: readIP(entry.get("privateAddress")),
		Windows:        strings.EqualFold(entry.get("os").peek(), "windows"),
	}
	l.readConnection(entry, from, &h)
	rejectStrayRules(entry, "unseat")

	flags := installFlags(entry.get("installFlags").items())
	if flags.enabled("--single") {
		h.Role = Single
	}
	if flags.enabled("--enable-worker") {
		h.Role = ControllerWorker
	}
	dir := func(flag, key string) string {
		at, value := flags.find(flag)
		if value == "" {
			at = entry.get(key)
			value = at.text()
		}
		// A Windows worker that is reached over SSH shows only in its paths.
		if h.Windows = h.Windows || h.Role == Worker && len(value) > 2 && value[1] == ':'; h.Windows {
			return value
		}
		return hostDir(at, value)
	}
	h.DataDir, h.KubeletRootDir = dir("--data-dir", "dataDir"), dir("--kubelet-root-dir", "kubeletRootDir")
	if !h.Windows {
		h.DataDir = cmp.Or(h.DataDir, from.dataDir)
	}
	return h
}

func readRole(n node) Role {
	text := n.text()
	role := Role(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if !slices.Contains([]Role{Controller, ControllerWorker, Single, Worker, ""}, role) {
		n.failf("unknown role %.80q; the roles are controller, controller+worker, single and worker", text)
	}
	return role
}

func readIP(n node) string {
	text := n.text()
	if text == "" {
		return ""
	}
	ip, err := netip.ParseAddr(unbracket(text))
	if err != nil {
		n.failf("%s %.80q is not an IP address", n.name, text)
	}
	return ip.String()
}

func unbracket(address string) string {
	if strings.HasPrefix(address, "[") && strings.HasSuffix(address, "]") {
		return address[1 : len(address)-1]
	}
	return address
}

// hostDir checks a folder on a host, which a reset may wipe.
func hostDir(at node, dir string) string {
	if dir == "" {
		return ""
	}
	if !path.IsAbs(dir) || path.Clean(dir) == "/" {
		at.failf("the folder %.80q in %s must be an absolute path below /", dir, at.name)
	}
	return path.Clean(dir)
}

// installFlags are k0s's command-line flags, each "--flag", "--flag=value" or "--flag value".
type installFlags []node

// find returns the first use of flag, as k0sctl does. The node is absent if there is none.
func (flags installFlags) find(flag string) (node, string) {
	for i, item := range flags {
		rest, found := strings.CutPrefix(unquote(item.peek()), flag)
		if !found || rest != "" && rest[0] != '=' && rest[0] != ' ' {
			continue
		}
		if item.text(); rest != "" {
			return item, unquote(strings.TrimSpace(rest[1:]))
		}
		if i+1 < len(flags) && !strings.HasPrefix(unquote(flags[i+1].peek()), "-") && strings.HasSuffix(flag, "-dir") {
			return item, unquote(flags[i+1].text())
		}
		return item, ""
	}
	return node{}, ""
}

func (flags installFlags) enabled(flag string) bool {
	at, value := flags.find(flag)
	if at.yaml == nil {
		return false
	}
	enabled, err := strconv.ParseBool(cmp.Or(value, "true"))
	if err != nil {
		at.failf("%s is %.80q; write true or false", flag, value)
	}
	return enabled
}

func unquote(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}
