package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/drift"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// keepInventoryTrue adds to a job's plan what must change with the inventory. If the request does not ask for
// that, it adds what the installer would do about it.
func keepInventoryTrue(job *op.Job, draft Draft) {
	planned, installer := &job.Plan, draft.Findings.Facts.Installer
	planned.UpdateInventory = job.Request.UpdateInventory
	change := drift.Change{Installer: installer, Dropped: planned.Addresses.With(planned.Subject.Name)}
	for _, host := range draft.Findings.Facts.Hosts {
		if host.Key == planned.Entry {
			change.Dropped = change.Dropped.With(host.Listing.Addresses()...)
		} else if slices.ContainsFunc(planned.Others, func(other hostinfo.Host) bool { return other.Key == host.Key }) {
			change.Staying = append(change.Staying, host)
		}
	}
	for _, member := range planned.Membership.Members {
		if member.ID != planned.Subject.MemberID {
			change.Dropped = slices.DeleteFunc(change.Dropped, member.PeerAddresses().Has)
		}
	}
	switch sans := change.SANs(); {
	case len(sans) == 0 || planned.Goal == op.RemoveWorker:
	case planned.UpdateInventory:
		planned.SANs, planned.Idle = sans, false
	case installer.HasConfig && planned.Entry != "":
		again := op.Request{Host: planned.Subject.Name, MemberID: planned.Subject.MemberID, UpdateInventory: true}
		again.New, again.Gone = job.Request.New, job.Request.Gone && !planned.ControlsHost()
		planned.Remarks = append(planned.Remarks, reason.ApplyRestartsControllers{Again: again})
	}
}
