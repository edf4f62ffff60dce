package hostinfo

// The programs that install a cluster from its inventory.
const (
	K0sctl = "k0sctl"
	Mkectl = "mkectl"
	// Ansible stands for whichever playbook the inventory was written for.
	Ansible = "ansible"
)

// Installer is the program that installs the cluster from the inventory, and what the inventory tells it.
type Installer struct {
	// Name is empty for a bare list of hosts.
	Name string `json:"name,omitempty"`
	// HasConfig means that the inventory has the controllers' configuration. Else the installer keeps theirs.
	HasConfig bool `json:"hasConfig,omitempty"`
	// SANs is spec.api.sans of that configuration. Unread means that it needs a variable which is not set.
	SANs   []string `json:"sans,omitempty"`
	Unread bool     `json:"unread,omitempty"`
}

// SANs is the further names that a controller's configuration has for its API server's certificate.
type SANs struct {
	Names []string `json:"names"`
	File  string   `json:"file"`
	// Generated means that the inventory's installer wrote the file.
	Generated bool `json:"generated,omitempty"`
}
