package identify

import (
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// planUnderAlarm plans the removal of the member that a CORRUPT alarm names, and refuses any other.
func (q inquiry) planUnderAlarm() (op.Plan, *reason.Reason) {
	raised, disarmed := quorum.Raised(q.etcd), q
	disarmed.etcd.Alarms = nil
	if t, why := disarmed.resolve(); why == nil && t.id != raised.Removable {
		return op.Plan{}, q.usable()
	}
	plan, why := disarmed.plan()
	if why != nil {
		return op.Plan{}, why
	}
	plan.Corrupt = true
	if plan.StopsToIsolate() {
		plan.KubeletDead = plan.Node != nil // by the time of the drain
	} else if q.etcd.Condition(raised.Removable).Alive {
		raised.Removable = 0 // it would go on serving its data, with the alarm off
		return op.Plan{}, reason.Of(raised)
	}
	plan.Seal()
	return plan, nil
}
