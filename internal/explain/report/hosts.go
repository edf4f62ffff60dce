package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Hosts is an inventory as it was understood.
type Hosts struct {
	Cluster         string   `json:"cluster"`
	Hosts           []Host   `json:"hosts"`
	ExternalAddress string   `json:"externalAddress,omitempty"`
	RequireApproval bool     `json:"requireApproval,omitempty"`
	Forbid          []string `json:"forbid,omitempty"`
	// LeftOut names the hosts of an Ansible inventory that are in none of the cluster's groups.
	LeftOut []string `json:"leftOut,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Host is one entry of an inventory.
type Host struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
	User    string `json:"user"`
	Role    string `json:"role"`
	// DataDir is empty unless the inventory gives it.
	DataDir        string   `json:"dataDir"`
	KubeletRootDir string   `json:"kubeletRootDir,omitempty"`
	Hostname       string   `json:"hostname,omitempty"`
	Alias          string   `json:"alias,omitempty"`
	PrivateAddress string   `json:"privateAddress,omitempty"`
	KeyPath        string   `json:"keyPath,omitempty"`
	Bastions       []string `json:"bastions,omitempty"` // the nearest to the host first
	Local          bool     `json:"local,omitempty"`
	Windows        bool     `json:"windows,omitempty"`
	Source         string   `json:"source,omitempty"`
}

// How to log in to a host whose entry does not say.
const (
	DefaultPort = 22
	DefaultUser = "root"
)

// The roles of a draft, as an inventory spells them.
const (
	roleControllerWorker = "controller+worker"
	roleWorker           = "worker"
)

// Text is a table of the hosts.
func (h Hosts) Text(style Style) string {
	p := page{style: style}
	p.spans(span{strong, "Cluster " + h.Cluster}, span{plain, ": " + english.Count(len(h.Hosts), "host")})
	p.gap()
	table := [][]span{cells(faint, "ADDRESS", "PORT", "USER", "ROLE", "OTHER NAMES", "DATA DIR", "ACCESS", "SOURCE")}
	for _, host := range h.Hosts {
		names := netname.NamesOf(host.Hostname, host.Alias, host.PrivateAddress)
		table = append(table, cells(plain,
			host.Address, strconv.Itoa(host.Port), host.User, host.Role,
			names.String(), host.DataDir, host.access(), host.Source))
	}
	p.table("", table)
	var settings []string
	if h.ExternalAddress != "" {
		settings = append(settings, "the API is published at "+h.ExternalAddress)
	}
	if h.RequireApproval {
		settings = append(settings, "every removal needs an approval")
	}
	if len(h.Forbid) > 0 {
		settings = append(settings, "no removal may set "+strings.Join(h.Forbid, ", "))
	}
	p.section(strong, "Settings", settings...)
	if len(h.LeftOut) > 0 {
		p.section(strong, "Left out, since they are in no group of the cluster", english.Few(h.LeftOut, 20))
	}
	p.section(strong, "Notes", h.Notes...)
	return p.String()
}

func (h Host) access() string {
	switch {
	case h.Windows:
		return "none (Windows)"
	case h.Local:
		return "this machine"
	}
	return strings.Join(append([]string{cmp.Or(h.KeyPath, "agent or default keys")}, h.Bastions...), " via ")
}

// Draft is an inventory guessed from a cluster's Nodes.
type Draft struct {
	Hosts []Host `json:"hosts"`
}

// DraftOf lists each Node at its first internal IP, or else by its name, the controllers first.
func DraftOf(nodes []k8s.Node) Draft {
	controllers, workers := []Host{}, []Host{}
	for _, node := range nodes {
		host := Host{
			Address: node.Name, Port: DefaultPort, User: DefaultUser, Role: roleControllerWorker, Hostname: node.Name,
		}
		if len(node.InternalIPs) > 0 {
			host.Address = node.InternalIPs[0]
		}
		if node.Worker {
			host.Role = roleWorker
			workers = append(workers, host)
		} else {
			controllers = append(controllers, host)
		}
	}
	return Draft{append(controllers, workers...)}
}

// Text is the draft as an inventory file.
func (d Draft) Text(style Style) string {
	p := page{style: style}
	p.line(faint, "# Drafted from the cluster's Nodes. Check each address and user, and add keyPath if you use no agent.")
	p.line(faint, "# A controller that runs no kubelet has no Node: add it here.")
	p.line(plain, "hosts:")
	// Go's quoting is also YAML's. An inventory takes $$ for a dollar sign.
	quoted := func(text string) string { return strings.ReplaceAll(fmt.Sprintf("%+q", text), "$", "$$") }
	for _, host := range d.Hosts {
		p.line(plain, "  - role: %s", host.Role)
		p.line(plain, "    hostname: %s", quoted(host.Hostname))
		p.line(plain, "    ssh: {address: %s, user: %s}", quoted(host.Address), host.User)
	}
	return p.String()
}
