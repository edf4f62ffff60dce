package recovery

import (
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Unfinished returns the plan that finishes an earlier recovery, if one has passed its point of no return and has work
// left.
func (c Case) Unfinished(now time.Time) (op.Plan, bool) {
	record, found := c.committed(func(record recovering.Record) bool { return c.isOpen(record) || c.hasLeftovers(record) })
	if !found {
		return op.Plan{}, false
	}
	hosts := c.hostsOf(record)
	recovery := recovering.Plan{Finishes: &record, ClusterID: c.Snapshot.Etcd.ClusterID, At: now.UTC()}
	for _, host := range hosts {
		recovery.Survivors = append(recovery.Survivors, recovering.Survivor{Host: host})
	}
	// The members have changed since the hosts were named, so only the inventory knows them now.
	for _, name := range c.Request.Lost {
		if lost := c.lostHost(name); !slices.ContainsFunc(hosts, lost.Is) {
			recovery.Lost = append(recovery.Lost, lost)
		}
	}
	return c.draft(recovery), true
}

// committed returns a record that is past the point of no return, and passes a test.
func (c Case) committed(test func(recovering.Record) bool) (recovering.Record, bool) {
	for _, host := range c.Controllers() {
		if record := c.Seen[host.Key].Record; record.State.Committed() && test(record) {
			return record, true
		}
	}
	return recovering.Record{}, false
}

func (c Case) hostsOf(record recovering.Record) []hostinfo.Host {
	return lists.Filter(c.Controllers(), func(host hostinfo.Host) bool { return c.Seen[host.Key].Record.SameRun(record) })
}

// isOpen reports whether a recovery has yet to start a controller that answers.
func (c Case) isOpen(record recovering.Record) bool {
	return slices.ContainsFunc(c.hostsOf(record), func(host hostinfo.Host) bool {
		return c.Seen[host.Key].Record.State.Open()
	})
}

// hasLeftovers reports whether the members are still just those of a recovery, which may not have freed the claim or
// cleaned up after the lost.
func (c Case) hasLeftovers(record recovering.Record) bool {
	snapshot := c.Snapshot
	if len(snapshot.Etcd.Members) != len(record.Peers) || !snapshot.Etcd.Quorum ||
		len(Unwell(recovering.Plan{Finishes: &record}, snapshot.Etcd)) > 0 {
		return false
	}
	ofNoMember := func(row observed.Row) bool { return row.Member == nil && len(row.Objects()) > 0 }
	return snapshot.APIProblem != "" || !claim.WasReset(snapshot.Claim, record.Run) ||
		len(c.Request.Lost) > 0 && slices.ContainsFunc(identify.Join(c.hosts(), snapshot), ofNoMember)
}
