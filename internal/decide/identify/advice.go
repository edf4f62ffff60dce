package identify

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// advise adds what the operator should know before, and do after.
func (q inquiry) advise(t target, plan *op.Plan) {
	warn := func(format string, args ...any) { plan.Warnings = append(plan.Warnings, fmt.Sprintf(format, args...)) }
	todo := func(format string, args ...any) {
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf(format, args...))
	}

	for _, row := range filter(q.rows, func(row observed.Row) bool { return row.Member != nil && row.MemberID() != t.id }) {
		switch {
		case row.Member.Learner:
			warn("%s is a learner: it does not vote, and it stays", row)
		case row.Condition.Health != raft.Healthy:
			warn("%s", row.Condition.Reason)
		}
		if plan.Goal == op.CleanUp && row.Names().Has(q.Request.Host) {
			warn("%s now means %s, which is left alone", q.Request.Host, row)
		}
	}
	if hold := q.Snapshot.Claim.Hold; hold != nil && hold.Subject.Is(plan.Subject) {
		warn("this run takes over: %s", hold)
	}
	if t.goal == op.RemoveMember && plan.After.Spare == 0 {
		warn("afterwards the cluster survives no failure of a voter, until another joins")
	}
	if t.host == nil && t.named != nil && t.named.Reached() && (t.goal == op.RemoveMember || t.named.Service != nil || q.Request.Reset) {
		warn("host %s is neither stopped nor wiped: nothing proves that it is %s", t.named, plan.Subject)
	} else if t.host == nil && q.Request.Reset {
		warn("nothing is wiped: no host is proved to be that of %s", plan.Subject)
	}

	if host := t.host; host != nil && host.Service == nil && t.goal == op.RemoveMember {
		todo("Make sure that nothing starts %s on host %s again: no service was found there to disable.", host.Distribution, host)
	}
	switch host := t.host; {
	case host != nil && !plan.Wipe && !host.Listed():
		todo("Host %s still holds the cluster's keys and data in %s. Wipe them before it is used again.", host, host.Folders())
	case host != nil && !plan.Wipe:
		request := op.Request{Host: host.Listing.Address, MemberID: t.id, Reset: true}
		todo("Host %s still holds the cluster's keys and data in %s. To wipe it: %s", host, host.Folders(), request.Command(q.Facts.Selector))
	case host == nil && t.goal != op.CleanUp && (t.named == nil || !t.named.Reached()) && (t.row.Member == nil || t.row.Member.Name != ""):
		todo("The disks of %s still hold the cluster's keys and data. Wipe them before the host runs again.", plan.Subject.Name)
	}
	if host := t.host; host != nil && len(host.Backups) > 0 {
		warn("host %s holds %s backups from earlier removals, which leave the cluster with it: %s", host, q.etcd.Store(), netname.Names(host.Backups))
	}
	if host := t.host; plan.Wipe && host.SnapshotDir != "" {
		warn("the wipe deletes the %s snapshots that %s has kept in %s on host %s", q.etcd.Store(), host.Distribution, host.SnapshotDir, host)
	}
	if named := cmp.Or(t.host, t.named); named != nil && named.Listed() && (t.host != nil || q.ownID(*named) == 0) {
		todo("Drop %s from the inventory, or the next apply installs it again.", named)
	}
}
