// Package distro says what unseat must know of a Kubernetes distribution, and holds the parsers and shell
// functions that all distributions share. It builds scripts and reads their output, and runs nothing.
//
// A distribution is one folder below this one, with a [Distribution] and its [Shell], and a line in package catalog.
package distro

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Distribution is one way of installing Kubernetes.
type Distribution struct {
	// Name is also part of a shell function's name.
	Name string
	// DataDir is the default.
	DataDir string
	Shell   Shell
	// Read interprets what the shell function probe printed.
	Read func(*Reading, Items) error
	// Marks are what it leaves in the Kubernetes API.
	Marks Marks

	// Wiper and Folders tell a plan's reader what the wipe runs, and what it takes. A volume that is mounted
	// in one of the folders prevents the wipe. $data stands for the data dir, and $kubelet for the kubelet's.
	Wiper   string
	Folders []string
	// Store is the folder of the member's data, if that is not $data. It may be a link, or a disk.
	Store string

	// StaticPods means that its control plane outlives its service.
	StaticPods bool
	// FollowsServers means that each node has a balancer that follows the API servers.
	FollowsServers bool
	// MovesFloating means that it can run a keeper of floating addresses itself.
	MovesFloating bool
	// Rejoins means that a removed server joins again, as a new member, when it starts.
	Rejoins bool
	// Repoints means that moving its kubelets and settings to another address has been proved on real hosts.
	Repoints bool
	// WithSANs returns a controller's configuration with one list of [hostinfo.SANs] in the place of another.
	// Its errors do not quote the file.
	WithSANs func(config []byte, from, to []string) ([]byte, error)
	// Misnames means that it may name a worker's Node by its address, unasked.
	Misnames bool
	// Renewal tells an operator how to renew the certificates of one controller.
	Renewal string
	// Joiner is nil unless unseat joins its controllers. Procedure is how an operator does that, a step in each
	// line. $controller stands for the address of one.
	Joiner    *Joiner
	Procedure []string
	// Recovery is how an operator wins back a lost quorum. It is nil if unseat does that.
	Recovery *Recovery
	// Afterwards is what a removal leaves to the operator, if anything.
	Afterwards string
}

// WipedFolders returns the folders that a wipe of the host takes, with the member's own. Some may be empty.
func (d Distribution) WipedFolders(host hostinfo.Host) []string {
	return expand(append(slices.Clone(d.Folders), d.Store), host)
}

// StoreDir returns the folder that has the folder "member" of a host's etcd.
func (d Distribution) StoreDir(host hostinfo.Host) string {
	return cmp.Or(host.Wipe.EtcdDir, expand([]string{d.Store}, host)[0], host.DataDir)
}

// describeWipe adds to a host's facts what a wipe would do there.
func (d Distribution) describeWipe(host *hostinfo.Host) {
	wipe := &host.Wipe
	wipe.Program = cmp.Or(wipe.Program, d.Wiper)
	for _, folder := range append(expand(d.Folders, *host), wipe.KubeletRoot, wipe.EtcdDir, host.WALDir) {
		if folder != "" && !within(folder, wipe.Folders) {
			wipe.Folders = append(wipe.Folders, folder)
		}
	}
	slices.Sort(wipe.Files)
	wipe.Files = slices.DeleteFunc(slices.Compact(wipe.Files), func(file string) bool {
		return !path.IsAbs(file) || within(file, wipe.Folders)
	})
}

func expand(folders []string, host hostinfo.Host) (expanded []string) {
	variables := strings.NewReplacer("$data", host.DataDir, "$kubelet", host.KubeletDir)
	for _, folder := range folders {
		expanded = append(expanded, variables.Replace(folder))
	}
	return expanded
}

// within reports whether a path is one of the folders, or below one.
func within(inner string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(inner+"/", folder+"/") })
}
