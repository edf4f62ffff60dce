package distro

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// Member is how to reach the host's own member, as seen from the host.
type Member struct {
	Address string
	// HTTPAddress is set if etcd serves HTTP on a port apart from gRPC's.
	HTTPAddress string
	// Heartbeat and Election are zero for etcd's defaults.
	Heartbeat, Election time.Duration
}

// Dqlite is what a host has for its dqlite member.
type Dqlite struct {
	// Program is the client, and Dir the member's folder, which holds the cluster's certificate.
	Program, Dir string
	// Backup is a script that prints a .tar.gz of the database.
	Backup string
	// Listed is the host's own copy of the member list, which may be stale.
	Listed []DqliteMember
}

// DqliteMember is an entry of dqlite's member list. Only role 0 votes.
type DqliteMember struct {
	ID      uint64 `yaml:"ID"`
	Address string `yaml:"Address"`
	Role    int    `yaml:"Role"`
}

// APIServer is how to reach the host's own API server.
type APIServer struct {
	// URL and TLSName are set if the host's kubeconfig may lead elsewhere, as to a balancer.
	URL, TLSName string
}

// ConfigureEtcd records what an etcd's settings say of it. They go by the names of its flags.
func (r *Reading) ConfigureEtcd(setting func(name string) string) {
	r.Host.PeerAddress = netname.URLHost(firstOf(setting("initial-advertise-peer-urls")))
	r.Host.WALDir = Absolute(setting("wal-dir"))
	r.Member = Member{
		Address:     cmp.Or(LocalAddress(setting("listen-client-urls")), "127.0.0.1:2379"),
		HTTPAddress: LocalAddress(setting("listen-client-http-urls")),
	}
	r.Member.SetTimings(setting)
}

// SetTimings records how patient an etcd is, by its settings.
func (m *Member) SetTimings(setting func(name string) string) {
	milliseconds := func(name string) time.Duration {
		count, _ := strconv.ParseUint(setting(name), 10, 16) // etcd takes at most 50000
		return time.Duration(count) * time.Millisecond
	}
	m.Heartbeat, m.Election = milliseconds("heartbeat-interval"), milliseconds("election-timeout")
}

// EtcdSettings looks a setting up as etcd does: in its flags, and then in its environment.
func EtcdSettings(args Flags, environment map[string]string) func(name string) string {
	return func(name string) string {
		return cmp.Or(args.Value("--"+name), environment["ETCD_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))])
	}
}

func firstOf(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return first
}

// LocalAddress returns where to dial a server that listens on these URLs: the loopback, if it can.
func LocalAddress(listenURLs string) (address string) {
	for listen := range strings.SplitSeq(listenURLs, ",") {
		parsed, err := url.Parse(strings.TrimSpace(listen))
		if err != nil || parsed.Port() == "" {
			continue
		}
		switch ip := net.ParseIP(parsed.Hostname()); {
		case ip.IsLoopback():
			return parsed.Host
		case ip.IsUnspecified():
			return net.JoinHostPort("127.0.0.1", parsed.Port())
		}
		address = cmp.Or(address, parsed.Host)
	}
	return address
}

// NoteEtcd records the host's own etcd process, if one runs, and returns its command line. Pods may run others.
func NoteEtcd(host *hostinfo.Host, found Items, isOwn func(Flags) bool) Flags {
	args := found.Running("etcd", isOwn)
	host.EtcdRunning = args != nil
	host.PeerAddress = cmp.Or(netname.URLHost(firstOf(args.Value("--initial-advertise-peer-urls"))), host.PeerAddress)
	return args
}

// Absolute returns a path as a service sees it, which starts in /. No path stays none.
func Absolute(file string) string {
	if file == "" {
		return ""
	}
	return path.Join("/", file)
}
