package distro

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// KubeletDir is where a kubelet usually has its files.
const KubeletDir = "/var/lib/kubelet"

// NameNode records the name of the host's Node, with why if it is not the host's own.
func NameNode(host *hostinfo.Host, name, cause string) {
	if host.NodeName = strings.ToLower(cmp.Or(name, host.Hostname)); !strings.EqualFold(host.NodeName, host.Hostname) {
		host.NodeNameCause = cause
	}
}

// KubeletServer returns where the host's kubelet reaches the API. If its kubeconfig was edited and
// it was not restarted, it is still connected to the server that it started with.
func (i Items) KubeletServer() string {
	written := i.Line("kubelet-server")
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

// NoteKubeletRoot records a root dir that the distribution's own wipe does not know of. It is that
// of the running kubelet or, if none runs, the last one in the text of its settings.
func NoteKubeletRoot(host *hostinfo.Host, running Flags, settings, usual string) {
	root := running.Value("--root-dir")
	if matches := rootDirSetting.FindAllStringSubmatch(settings, -1); running == nil && len(matches) > 0 {
		root = matches[len(matches)-1][1]
	}
	if root = path.Clean(root); path.IsAbs(root) && root != "/" && root != usual {
		host.Wipe.KubeletRoot = root
	}
}
