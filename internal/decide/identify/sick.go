package identify

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// sickness returns what is wrong with the target's host, or nil. A stop before the leave must be one that an
// undo can take back, and a sick host might not start again.
func sickness(t target, plan op.Plan) *reason.HostIsSick {
	if t.host == nil || plan.Idle {
		return nil
	}
	sick := reason.HostIsSick{
		Host: reason.LabelOf(*t.host), Faults: t.host.Faults,
		Worker: t.goal == op.RemoveWorker, Postponed: t.goal != op.CleanUp, Wipe: plan.Wipe,
	}
	// With expired certificates or a wrong clock, a member lives on its old connections and can make no new one.
	if condition := t.row.Condition; condition.Health == raft.Unknown && condition.Alive {
		sick.Unasked = condition.Reason
	}
	if !t.host.Sick() && sick.Unasked == "" {
		return nil
	}
	return &sick
}
