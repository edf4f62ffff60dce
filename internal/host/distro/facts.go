package distro

import (
	"bytes"
	_ "embed" // for the shell script
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

//go:embed facts.sh
var commonFacts string

// PodsScript prints text with the UID of each pod that has a process or a mount on the host.
const PodsScript = `cat /proc/self/mountinfo /proc/[0-9]*/cgroup 2>/dev/null | tr _ - | grep -oE 'pod(s/)?[0-9a-f-]{36}' | sort -u`

// ResolveScript prints the addresses of the name that is its argument.
const ResolveScript = `getent ahosts "$1" | cut -d ' ' -f 1`

// Hints are where to look, as far as is known before looking.
type Hints struct{ DataDir, Config, Kubeconfig, WALDir string }

// Args returns the hints as arguments for the facts script.
func (h Hints) Args() []string { return []string{h.DataDir, h.Config, h.Kubeconfig, h.WALDir} }

// Reading is what the facts script found. Only Host may be stored or shown.
type Reading struct {
	Host hostinfo.Host
	// Fence is the text of the fence file.
	Fence string
	// Better is set if the service points elsewhere than the script looked: run it again with these.
	Better *Hints

	// Member is zero if the host has none, and API nil if it runs no API server.
	Member      Member
	API         *APIServer
	Credentials Credentials
	// Dqlite is set if the member is not etcd's.
	Dqlite *Dqlite
}

// Credentials are a controller's. They stay in the memory of the process that read them.
type Credentials struct{ EtcdCA, EtcdCert, EtcdKey, Kubeconfig string }

// String keeps the secrets out of any log or error.
func (Credentials) String() string { return "(secrets)" }

// FactsScript returns the script that reads all facts of any host in one round trip.
var FactsScript = sync.OnceValue(func() string {
	script := hostFunctions + commonFacts
	for _, d := range All {
		script += fmt.Sprintf("probe_%s() {\n%s}\n", d.Name, d.probe())
	}
	// A service in use outranks one that is only installed, and that the data of some earlier installation.
	for _, test := range []func(Distribution) string{
		func(d Distribution) string { return "find_service in_use " + d.services() },
		func(d Distribution) string { return "find_service true " + d.services() },
		func(d Distribution) string {
			return fmt.Sprintf(`data=${1:-%s} && { [ -e "%s" ] || [ -e "%s" ] || [ -e "%s" ]; }`,
				d.DataDir, d.Authority, d.AuthorityIn, d.WAL)
		},
	} {
		for _, d := range All {
			script += fmt.Sprintf("if { %s; } && %s; then probe_%s \"$@\"; backup_items; item end; exit; fi\n", d.present(), test(d), d.Name)
		}
	}
	return script + "data=; backup_items; item end\n"
})

func (d Distribution) probe() string {
	return d.dataFunctions() + fmt.Sprintf(`data=${1:-%s}
item distribution && echo %s
item data && printf %%s "$data"
service_items
item stamp && authority_stamp
item wal && log_head
item authority && authority
file etcd-ca "%s"
file etcd-cert "%s"
file etcd-key "%s"
file kubeconfig "%s"
%s
`, d.DataDir, d.Name, d.EtcdCA, d.EtcdCert, d.EtcdKey, d.Kubeconfig, d.Probe)
}

// items is the script's output by name.
type items map[string]string

func (i items) has(name string) bool {
	_, found := i[name]
	return found
}

// under returns, in order, the rest of each name that begins with prefix.
func (i items) under(prefix string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(i)) {
		if rest, found := strings.CutPrefix(name, prefix); found {
			names = append(names, rest)
		}
	}
	return names
}

// line returns an item that should be one short line, whatever the host made of it.
func (i items) line(name string) string {
	const longest = 4096
	first, _, _ := strings.Cut(strings.TrimSpace(i[name]), "\n")
	return strings.ToValidUTF8(first[:min(len(first), longest)], "?")
}

// lines returns the lines of an item.
func (i items) lines(name string) []string {
	return strings.FieldsFunc(strings.ToValidUTF8(i[name], "?"), func(r rune) bool { return r == '\n' })
}

// Read interprets the output of the facts script.
func Read(output []byte) (Reading, error) {
	found := items{}
	fields := bytes.Split(output, []byte{0})
	for i := 1; i+1 < len(fields); i += 2 {
		found[string(fields[i])] = string(fields[i+1])
	}
	if !found.has("end") || found.line("hostname") == "" {
		return Reading{}, errors.New("its facts were cut short")
	}

	reading := Reading{Fence: found["fence"], Host: hostinfo.Host{
		Backups: found.lines("backups"),
		System:  hostinfo.System{Hostname: found.line("hostname"), MachineID: found.line("machine")},
	}}
	host := &reading.Host
	host.Addresses, host.Floating = readAddresses(found["addresses"])
	readKeepers(host, found)
	if !found.has("distribution") {
		return reading, nil
	}
	distribution, err := Named(found.line("distribution"))
	if err != nil {
		return Reading{}, err
	}
	host.Distribution, host.DataDir, host.StaticPods = distribution.Name, found.line("data"), distribution.StaticPods != ""
	if found.has("service") {
		host.Service = &hostinfo.Service{Name: found.line("service"), Active: found.has("active"), Enabled: found.has("enabled")}
	}
	host.Lingering = found.has("lingering")
	host.Authority, host.Stamp.Authority = fingerprint(found["authority"]), found.line("stamp")
	host.Logged, host.Stamp.Log = readLogHead(found.line("wal"))
	reading.Credentials = Credentials{found["etcd-ca"], found["etcd-cert"], found["etcd-key"], found["kubeconfig"]}
	err = distribution.read(&reading, found)
	if err == nil && reading.Better == nil && host.WALDir != found.line("wal-hint") {
		reading.Better = &Hints{host.DataDir, found.line("config-path"), found.line("kubeconfig-path"), host.WALDir}
	}
	if written := found.line("kubelet-server"); host.KubeletServer != "" && host.KubeletServer != written {
		host.KubeletNextServer = written
	}
	host.Wipe.Files = append(host.Wipe.Files, found.lines("credential-files")...)
	distribution.describeWipe(host)
	return reading, err
}

// externalEtcd is the storage of a cluster whose etcd its distribution does not run.
const externalEtcd = "an external etcd"
