package identify

import (
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// checkRecordsAlone says what the records show with no member list to compare them with.
func (d *diagnosis) checkRecordsAlone() {
	records := sortedBy(d.Snapshot.Records, func(record k8s.Record) string { return record.Name })
	for i, record := range records {
		switch {
		case saysLeft(record):
			d.report(reason.RecordSaysLeft{Record: record.Object, Offline: d.offline}, record.Name)
		case record.Leave:
			d.report(reason.RecordAsksToLeave{Record: record})
		case isBlank(record):
			d.report(reason.RecordWithoutStatus{Record: record.Object, Offline: d.offline})
		}
		for _, other := range records[i+1:] {
			both := [2]k8s.Object{record.Object, other.Object}
			if record.MemberID != 0 && record.MemberID == other.MemberID {
				d.report(reason.RecordsCollide{Records: both, MemberID: record.MemberID, Offline: d.offline})
			} else if netname.NamesOf(record.PeerAddress).Has(other.PeerAddress) {
				d.report(reason.RecordsCollide{Records: both, Address: record.PeerAddress, Offline: d.offline})
			}
		}
	}
}

func (d *diagnosis) checkNodesAlone() {
	for _, node := range sortedBy(d.Snapshot.Nodes, func(node k8s.Node) string { return node.Name }) {
		if !node.Worker && !isReady(&node) {
			d.report(reason.ControllerNodeNotReady{Node: node, Offline: d.offline}, node.Name)
		}
	}
}

// checkLeases finds the controllers that have gone quiet. One that runs no kubelet has no other sign of life.
func (d *diagnosis) checkLeases() {
	for _, lease := range sortedBy(d.Snapshot.Companions, k8s.Companion.String) {
		ofController := !lease.OfNode || slices.ContainsFunc(d.Snapshot.Nodes, func(node k8s.Node) bool {
			return node.Name == lease.For && !node.Worker
		})
		if !ofController || lease.Expires.IsZero() || !d.Snapshot.ReadAt.After(lease.Expires) {
			continue
		}
		age := d.Snapshot.ReadAt.Sub(lease.Renewed).Round(time.Second)
		problem := reason.ControllerLeaseExpired{Lease: lease, Age: op.Duration(age), Offline: d.offline}
		if !d.addEffect(netname.NamesOf(lease.For), problem) {
			d.report(problem, lease.For)
		}
	}
}
