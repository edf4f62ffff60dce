package admit

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/drift"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// keepsEntry reports whether the newcomer is the host of the old controller's entry, so that the inventory is true
// as it is.
func (d Draft) keepsEntry() bool {
	return d.Request.InPlace() || d.Old != nil && d.Old.Entry != "" && d.Old.Entry == d.Host.Key
}

// keepInventoryTrue adds to the plan of a join what must change with the inventory. If the request does not ask for
// that, it adds what is left to the operator.
func (d Draft) keepInventoryTrue(plan *op.Plan) {
	if d.keepsEntry() {
		return
	}
	plan.UpdateInventory = d.Request.UpdateInventory
	if !plan.UpdateInventory && !d.Host.Listed() {
		plan.Remarks = append(plan.Remarks, reason.NewcomerNotInInventory{Host: d.Host.String()})
	}
	// A removal that comes last, or alone, brings the controllers in line with both changes.
	if d.Old != nil && (plan.Idle || !d.removesFirst) {
		return
	}

	change := drift.Change{Installer: d.Facts.Installer}
	listed := op.Controllers{Installer: d.Facts.Installer}
	for _, host := range d.Facts.Hosts {
		stays := slices.ContainsFunc(plan.Others, func(other hostinfo.Host) bool { return other.Key == host.Key })
		if stays || host.Key == d.Host.Key {
			change.Staying, listed.Keys = append(change.Staying, host), append(listed.Keys, host.Key)
		}
	}
	switch {
	case len(change.SANs()) == 0:
	case plan.UpdateInventory:
		plan.Listed, plan.Idle = &listed, false
	case d.Old == nil:
		again := op.Request{New: d.Request.New, UpdateInventory: true}
		plan.Remarks = append(plan.Remarks, reason.ApplyRestartsControllers{Again: again})
	}
}
