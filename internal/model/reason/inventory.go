package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// HostFate is the state in which a removal leaves a host, as its installer would find it.
type HostFate string

// The fates of a host. With none, nothing is known of it.
const (
	HostStopped HostFate = "Stopped" // its service is installed, and does not run
	HostBlank   HostFate = "Blank"
	HostSilent  HostFate = "Silent"
)

// ApplyRestartsControllers is controllers whose configuration keeps a name that the inventory is about to lose.
type ApplyRestartsControllers struct {
	Again op.Request `json:"again"`
}

// Section implements [op.Remark].
func (ApplyRestartsControllers) Section() op.Section { return op.FollowUps }

// InventoryNotEditable is an inventory that a command is asked to update, and could not.
type InventoryNotEditable struct {
	Error     string `json:"error"`
	Installer string `json:"installer,omitempty"`
}

// Code implements [Facts].
func (InventoryNotEditable) Code() codes.Code { return codes.BadInventory }

// InventoryNotUpdated is a run that has done all but write its inventory.
type InventoryNotUpdated struct {
	Subject claims.Subject `json:"subject"`
	Error   string         `json:"error"`
}

// Code implements [Facts].
func (InventoryNotUpdated) Code() codes.Code { return codes.WorkLeft }

// SANsNotUpdated is a controller whose configuration was not brought in line with the inventory.
type SANsNotUpdated struct {
	Host  string `json:"host"`
	File  string `json:"file"`
	Error string `json:"error"`
}

// Code implements [Facts].
func (SANsNotUpdated) Code() codes.Code { return codes.WorkLeft }

// RoleDiffers is a controller that the inventory lists as a worker, or the other way round.
type RoleDiffers struct {
	Host     HostLabel `json:"host"`
	IsWorker bool      `json:"isWorker,omitempty"`
}

// Kind implements [Problem].
func (RoleDiffers) Kind() op.FindingKind { return op.FindingInventoryDrift }

// WipedHostListed is a host that was removed and wiped, and that the installer would join again.
type WipedHostListed struct {
	Host      HostLabel  `json:"host"`
	Removal   op.Request `json:"removal"`
	Installer string     `json:"installer,omitempty"`
}

// Kind implements [Problem].
func (WipedHostListed) Kind() op.FindingKind { return op.FindingInventoryDrift }

// SANsDiffer is controllers whose configuration has other names than the installer would write.
type SANsDiffer struct {
	Hosts []string `json:"hosts"`
	File  string   `json:"file"`
	// Extra and Missing are how they differ, and Wanted is the whole list.
	Extra   []string `json:"extra,omitempty"`
	Missing []string `json:"missing,omitempty"`
	Wanted  []string `json:"wanted"`
}

// Kind implements [Problem].
func (SANsDiffer) Kind() op.FindingKind { return op.FindingInventoryDrift }
