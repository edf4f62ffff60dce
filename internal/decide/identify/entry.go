package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// entryOf returns the host that the inventory must drop with the target, or nil. That is never a successor's entry.
func (q inquiry) entryOf(t target) *hostinfo.Host {
	entry := t.host
	if named := t.named; entry == nil && named != nil && q.ownID(*named) == 0 {
		works := named.Role() == hostinfo.RoleWorker && !named.Retired()
		taken := !named.Reached() && slices.ContainsFunc(q.otherMembers(t.id), func(row observed.Row) bool {
			return row.Member.PeerAddresses().Meets(named.Listing.Addresses())
		})
		if !works && !taken {
			entry = named
		}
	}
	if entry == nil || !entry.Listed() {
		return nil
	}
	return entry
}

// stillListed says how the installer would find the host of an entry that outlasts the plan.
func (q inquiry) stillListed(entry hostinfo.Host, plan op.Plan) reason.HostStaysInInventory {
	listed := reason.HostStaysInInventory{
		Host: reason.LabelOf(entry), Installer: q.Facts.Installer.Name, Updated: q.Request.UpdateInventory,
	}
	switch {
	case !entry.Reached():
		listed.Fate = reason.HostSilent
	case plan.Wipe, entry.Role() == hostinfo.RoleBlank:
		listed.Fate = reason.HostBlank
	case entry.Service != nil && (plan.ControlsHost() || entry.Retired()):
		listed.Fate = reason.HostStopped
	}
	return listed
}
