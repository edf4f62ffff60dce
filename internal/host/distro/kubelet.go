package distro

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// nameNode records the name of the host's Node, with why if it is not the host's own.
func nameNode(host *hostinfo.Host, name, cause string) {
	if host.NodeName = strings.ToLower(cmp.Or(name, host.Hostname)); !strings.EqualFold(host.NodeName, host.Hostname) {
		host.NodeNameCause = cause
	}
}

// kubeletServer returns where the host's kubelet reaches the API. If its kubeconfig was edited and
// it was not restarted, it is still connected to the server that it started with.
func (i items) kubeletServer() string {
	written := i.line("kubelet-server")
	server, err := url.Parse(written)
	if err != nil || !netname.IsIP(server.Hostname()) {
		return written
	}
	var peers netname.Names
	for peer := range strings.FieldsSeq(i["kubelet-peers"]) {
		if address, port, _ := net.SplitHostPort(peer); port == server.Port() {
			peers = peers.With(address)
		}
	}
	if len(peers) == 0 || peers.Has(server.Hostname()) {
		return written
	}
	server.Host = net.JoinHostPort(peers[0], server.Port())
	return server.String()
}

var rootDirSetting = regexp.MustCompile(`(?m)^[^#\n]*\broot[-_]dir[= ]+["']?(/[^\s"']+)`)

// noteKubeletRoot records a root dir that the distribution's own wipe does not know of. It is that
// of the running kubelet or, if none runs, the last one in the text of its settings.
func noteKubeletRoot(host *hostinfo.Host, running flags, settings, usual string) {
	root := running.value("--root-dir")
	if matches := rootDirSetting.FindAllStringSubmatch(settings, -1); running == nil && len(matches) > 0 {
		root = matches[len(matches)-1][1]
	}
	if root = path.Clean(root); path.IsAbs(root) && root != "/" && root != usual {
		host.Wipe.KubeletRoot = root
	}
}

// running returns the command line of the first process of this name that fits, or nil.
func (i items) running(name string, fits func(flags) bool) flags {
	for line := range strings.Lines(i["running "+name]) {
		if args := flags(strings.Split(strings.TrimRight(line, "\x1f\n"), "\x1f")); fits(args) {
			return args
		}
	}
	return nil
}

// mentioning fits a command line that has the text in one of its arguments.
func mentioning(text string) func(flags) bool {
	return func(args flags) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, text) })
	}
}
