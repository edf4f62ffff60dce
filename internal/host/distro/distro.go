// Package distro knows where each Kubernetes distribution keeps things, on a host and in the API,
// and how its service is stopped and wiped. It builds scripts and reads their output, and runs nothing.
//
// A distribution is one file with one [Distribution], and an entry in [All].
package distro

import (
	"cmp"
	_ "embed" // for the shell scripts
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Distribution is one way of installing Kubernetes. Its paths and commands are shell text, in which
// $data is the data dir, $kubelet the kubelet's root dir and $service the service's name. In a wipe,
// $binary and $socket are those of [hostinfo.Wipe].
type Distribution struct {
	Name string
	// Services are the names that its service can have, the control plane's first.
	Services []string
	// Renamed lists further names, for an installer that lets people choose one.
	Renamed string
	// Alongside are further services, which are stopped and started with that one if they are installed.
	Alongside []string
	// Agents are services that install and start that one again. They are stopped first.
	Agents []string
	// Restarted means that a pod of the cluster may start the service again.
	Restarted bool
	// Present is a test that its hosts pass, for a service whose name others use too.
	Present string
	// StaticPods is text in the command line of each control-plane process, if those outlive the service.
	StaticPods string
	// Mark is a variable, with its value, in the environment of each process that the service starts.
	Mark string
	// Shim is text in the command line of the parent of each of its pods' containers.
	Shim    string
	DataDir string // the default

	// Authority is the certificate of the cluster's CA, which every controller has. A worker without
	// that file has the certificate in the kubeconfig AuthorityIn.
	Authority, AuthorityIn string
	// WAL is the folder of etcd's write-ahead log, or any file whose first bytes identify the member.
	WAL        string
	EtcdCA     string
	EtcdCert   string
	EtcdKey    string
	Kubeconfig string

	// Probe emits what read needs beyond the items that every distribution has. Its arguments are the [Hints].
	Probe string
	read  func(*Reading, items) error

	// KeepDown is run on a host that is retired and not wiped, if disabling its service is not enough.
	KeepDown string
	// Wipe deletes the data. Remains must all be gone afterwards, whatever its exit status.
	Wipe    string
	Remains []string
	// Secrets are deleted first if they are behind a link, since Wipe deletes only the link.
	Secrets []string
	// Store is the folder of the member's data, if that is not $data. It may be a link, or a disk.
	Store string
	// Wiper and Folders tell a plan's reader what Wipe runs, and what it takes.
	Wiper   string
	Folders []string
	// Misnames means that it may name a worker's Node by its address, unasked.
	Misnames bool
	// Afterwards is what a removal leaves to the operator, if anything.
	Afterwards string

	Marks Marks
}

// All holds every distribution. Where a host fits several equally well, the first wins.
var All = []Distribution{
	k0s,
	rke2,
	k3s,
	openShift,
	microK8s,
	kubeadm,
}

// Named finds a distribution.
func Named(name string) (Distribution, error) {
	for _, distribution := range All {
		if distribution.Name == name {
			return distribution, nil
		}
	}
	return Distribution{}, fmt.Errorf("unknown distribution %q", name)
}

var (
	//go:embed host.sh
	serviceFunctions string
	//go:embed processes.sh
	processFunctions string

	hostFunctions = serviceFunctions + processFunctions
)

// Functions returns shell functions for any script on a host of this distribution.
func (d Distribution) Functions() string {
	script := hostFunctions + d.dataFunctions()
	script += fmt.Sprintf("alongside='%s'\npresent() { %s; }\n", strings.Join(d.Alongside, " "), d.present())
	script += fmt.Sprintf("agents='%s'\nrestarted=%t\n", strings.Join(d.Agents, " "), d.Restarted)
	script += fmt.Sprintf("shims() { processes \"%s\" containerd-shim conmon; }\n", d.Shim)
	script += fmt.Sprintf("keep_down() { %s; }\n", cmp.Or(d.KeepDown, ":"))
	script += fmt.Sprintf("folders() { printf '%%s\\n' %s \"%s\"; }\n", quoted(d.Folders), d.Store)
	var wipe, remains string
	if len(d.Secrets) > 0 {
		wipe, remains = "delete_linked "+quoted(d.Secrets)+" || return\n", `[ ! -L "$data" ] || echo "$data"`
	}
	script += fmt.Sprintf("wipe_data() {\n%s%s\n}\n", wipe, d.Wipe)
	return script + fmt.Sprintf("remains() {\nfor path in %s; do [ ! -e \"$path\" ] || echo \"$path\"; done\n%s\n}\n", quoted(d.Remains), remains)
}

// quoted makes each path one word, in which variables still expand.
func quoted(paths []string) string { return `"` + strings.Join(paths, `" "`) + `"` }

// describeWipe adds to a host's facts what Wipe would do there.
func (d Distribution) describeWipe(host *hostinfo.Host) {
	wipe, expand := &host.Wipe, strings.NewReplacer("$data", host.DataDir, "$kubelet", host.KubeletDir)
	wipe.Program = cmp.Or(wipe.Program, d.Wiper)
	for _, folder := range slices.Concat(d.Folders, []string{wipe.KubeletRoot, wipe.EtcdDir, host.WALDir}) {
		if folder = expand.Replace(folder); folder != "" && !within(folder, wipe.Folders) {
			wipe.Folders = append(wipe.Folders, folder)
		}
	}
	slices.Sort(wipe.Files)
	wipe.Files = slices.DeleteFunc(slices.Compact(wipe.Files), func(file string) bool {
		return !path.IsAbs(file) || within(file, wipe.Folders)
	})
}

// within reports whether a path is one of the folders, or below one.
func within(inner string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(inner+"/", folder+"/") })
}

func (d Distribution) services() string { return strings.Join(d.Services, " ") + " " + d.Renamed }

func (d Distribution) present() string { return cmp.Or(d.Present, "true") }

func (d Distribution) dataFunctions() string {
	return fmt.Sprintf(`authority() { cat "%s" 2>/dev/null || certificate_in "%s" certificate-authority; }
log_path() { echo "${wal:-%s}"; }
static_pods() { processes "%s" "$@"; }
service_mark() { echo "%s"; }
`, d.Authority, cmp.Or(d.AuthorityIn, "/dev/null"), d.WAL, d.StaticPods, d.Mark)
}
