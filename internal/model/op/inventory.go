package op

import "github.com/unseat/unseat/internal/model/hostinfo"

// InventoryWork is what keeps the inventory true to the cluster.
type InventoryWork struct {
	// Entry is the key of the host that the inventory must drop afterwards, if it lists one for the subject.
	Entry string `json:"inventoryEntry,omitempty"`
	// UpdateInventory means that the command line drops it, or lists a newcomer. No worker writes an inventory.
	UpdateInventory bool `json:"updateInventory,omitempty"`
	// SANs holds the changes after which the inventory's installer finds no controller to restart.
	SANs []SANChange `json:"sans,omitempty"`
	// Listed takes the place of SANs in a join, whose newcomer has no configuration when the plan is made.
	Listed *Controllers `json:"listed,omitempty"`
}

// Controllers is those that an inventory will list after a join.
type Controllers struct {
	Installer hostinfo.Installer `json:"installer"`
	// Keys are those of the hosts, in the inventory's order.
	Keys []string `json:"keys"`
}

// SANChange is a change of the further names that a controller's configuration has for its API server.
type SANChange struct {
	// Key is that of one of the plan's other hosts.
	Key  string   `json:"key"`
	From []string `json:"from"`
	To   []string `json:"to"`
}
