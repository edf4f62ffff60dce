package op

// InventoryWork is what keeps the inventory true to the cluster.
type InventoryWork struct {
	// Entry is the key of the host that the inventory must drop afterwards, if it lists one for the subject.
	Entry string `json:"inventoryEntry,omitempty"`
	// UpdateInventory means that the command line drops it. No worker writes an inventory.
	UpdateInventory bool `json:"updateInventory,omitempty"`
	// SANs holds the changes after which the inventory's installer finds no controller to restart.
	SANs []SANChange `json:"sans,omitempty"`
}

// SANChange is a change of the further names that a controller's configuration has for its API server.
type SANChange struct {
	// Key is that of one of the plan's other hosts.
	Key  string   `json:"key"`
	From []string `json:"from"`
	To   []string `json:"to"`
}
