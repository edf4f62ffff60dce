// Package inventory reads the list of a cluster's hosts from the files that
// people already have: a k0sctl.yaml, an MkeConfig, an Ansible inventory, or a bare hosts list.
// It looks only at the fields that it needs, and runs and dials nothing.
package inventory

import (
	"fmt"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Role is what a host does in its cluster. The empty role is unknown: the host may be a controller.
type Role string

// The roles that k0sctl knows.
const (
	Controller       Role = "controller"
	ControllerWorker Role = "controller+worker"
	Single           Role = "single"
	Worker           Role = "worker"
)

// Host is one entry of an inventory.
type Host struct {
	Endpoint remote.Endpoint
	// Alias is the address as written in the file, before the SSH config is applied.
	Alias          string
	Hostname       string
	PrivateAddress string
	Role           Role
	// DataDir and KubeletRootDir are empty unless the file gives them.
	DataDir        string
	KubeletRootDir string
	Windows        bool
	// Source is the entry's file and line.
	Source string
	// Ansible is nil unless the host comes from an Ansible inventory.
	Ansible *AnsibleEntry
}

// Policy is what a cluster's owner demands of every removal.
type Policy struct {
	RequireApproval bool
	// Forbid lists request fields, such as "reset", that a removal may not set.
	Forbid []string
}

// Inventory describes one cluster.
type Inventory struct {
	// Name is metadata.name, or else the file's name without its extension.
	Name string
	// Files are the absolute paths of the files read. Standard input is not among them.
	Files []string
	Hosts []Host
	// ExternalAddress is the address at which the cluster's API is published, if the file has one.
	ExternalAddress string
	Installer       hostinfo.Installer
	// LeftOut names the hosts of an Ansible inventory that are in none of the cluster's groups.
	LeftOut []string
	// Notes say where unseat may see an Ansible inventory otherwise than Ansible does.
	Notes []string

	// These come from the optional top-level unseat key. The paths are absolute.
	Policy     Policy
	Kubeconfig string
	Context    string
	BackupDir  string
	// ManagementKubeconfig and ManagementContext lead to the cluster that has this one's Machines.
	ManagementKubeconfig string
	ManagementContext    string
	// SudoPasswordFile holds the password that sudo on the hosts may ask for. UseSudoPassword sets it.
	SudoPasswordFile string
}

// UseSudoPassword has every host take its password for sudo from a file. An empty path changes nothing.
func (inv *Inventory) UseSudoPassword(path string) {
	if path == "" {
		return
	}
	inv.SudoPasswordFile = path
	for i := range inv.Hosts {
		inv.Hosts[i].Endpoint.Sudo = remote.Sudo{PasswordFile: path, Cluster: fmt.Sprint(inv.Name, inv.Files)}
	}
}

// Limits on what Load reads, over all its sources.
const (
	maxBytes = 16 << 20
	maxFiles = 1000
	maxHosts = ansible.MaxHosts
	// maxEntries bounds the parser's memory, which goes by entries and not by bytes.
	maxEntries = 500_000
	// maxVisits bounds the keys and items looked at, which aliases can multiply.
	maxVisits     = 10_000_000
	maxMergeDepth = 32
	maxValueBytes = 4096
)
