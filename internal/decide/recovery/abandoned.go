package recovery

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
)

// Abandoned returns as much of the plan of the recovery that holds the hosts as its undo needs. The plan has no
// survivors if there is none.
func (c Case) Abandoned() (recovering.Plan, *reason.Reason) {
	if _, committed := c.committed(c.isOpen); committed {
		return recovering.Plan{}, reason.Of(reason.RecoveryCannotBeUndone{})
	}
	controllers, plan := c.Controllers(), recovering.Plan{Epoch: c.epoch()}
	var latest recovering.Record
	for _, host := range controllers {
		if record := c.Seen[host.Key].Record; record.State.Open() && record.Epoch > latest.Epoch {
			latest = record
		}
	}
	for i, peer := range latest.Peers {
		member := raft.Member{PeerURLs: []string{peer}}
		at := slices.IndexFunc(controllers, func(host hostinfo.Host) bool {
			_, found := memberAt(host, []raft.Member{member})
			return found
		})
		if at >= 0 {
			plan.Survivors = append(plan.Survivors, recovering.Survivor{Host: controllers[at], Member: member})
		} else if i == 0 && !c.Snapshot.Etcd.Quorum {
			// Beside a cluster that has a quorum, an old member can only take its place or be turned away.
			return recovering.Plan{}, reason.Of(reason.RecoveryCannotBeUndone{Unasked: peer})
		}
	}
	return plan, nil
}
