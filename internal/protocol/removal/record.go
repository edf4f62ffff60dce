package removal

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// An attempt that is killed takes its report with it. So a change that a long wait follows is recorded
// at once, and a retry reports whatever its step was to change and it finds changed already.

// Recorder puts changes on a run's record before their step has ended. It is nil outside a run.
type Recorder func(changes []string)

func (tell Recorder) record(changes []string) {
	if tell != nil && len(changes) > 0 {
		tell(changes)
	}
}

// handedOverEarlier words, in a retry, a hand-over that the plan foresaw and that is no longer needed.
func (r Removal) handedOverEarlier(etcd observed.Etcd) []string {
	leader, known := etcd.Member(etcd.Leader)
	if !r.Retry || !r.Plan.ControlsHost() || etcd.SelfBalancing || !known || leader.ID == r.target() {
		return nil
	}
	return []string{movedLeadership(leader)}
}

// withRetirement completes, in a retry, the changes of a retire or a wipe that has succeeded.
func (r Removal) withRetirement(changes []string) []string {
	host := r.Plan.Host
	if !r.Retry {
		return changes
	}
	if !r.stopped() && !r.Plan.StopsToIsolate() {
		changes = english.AppendNew(serviceChanges(*host, "disabled", "stopped"), changes)
	}
	if r.Plan.Wipe && host.Stamp != (hostinfo.Stamp{}) {
		changes = english.AppendNew(changes, []string{fmt.Sprintf("wiped %s on %s", host.DataDir, host)})
	}
	return changes
}

// withRestoration completes, in a retry, the changes of an undo that has succeeded.
func (r Removal) withRestoration(changes []string) []string {
	if !r.Retry {
		return changes
	}
	if host := r.Plan.Host; host != nil && r.stopped() {
		changes = english.AppendNew(serviceChanges(*host, "enabled", "started"), changes)
	}
	if node := r.Plan.Node; node != nil && !node.Cordoned && r.HasChanged(op.Drain) && !r.Uncordoned {
		changes = english.AppendNew(changes, []string{uncordoned(node.Object)})
	}
	return changes
}

// stopped reports whether StopHost has stopped the service. Before a leave that needs its vote, it does not.
func (r Removal) stopped() bool {
	return r.HasChanged(op.StopHost) && !r.stopsLast()
}

// serviceChanges words a change to each of the two states that the plan found the service in.
func serviceChanges(host hostinfo.Host, ifEnabled, ifActive string) (changes []string) {
	if host.Service != nil && host.Service.Enabled {
		changes = append(changes, fmt.Sprintf("%s %s on %s", ifEnabled, host.Service.Name, host))
	}
	if host.Service != nil && host.Service.Active {
		changes = append(changes, fmt.Sprintf("%s %s on %s", ifActive, host.Service.Name, host))
	}
	return changes
}

// deletedEarlier words, in a retry, the deletion of each of the plan's objects that is gone.
func (r Removal) deletedEarlier(now observed.Objects) (changes []string) {
	if !r.Retry {
		return nil
	}
	for _, object := range r.Plan.Objects {
		stands := slices.ContainsFunc(now.All(), func(other k8s.Object) bool {
			return other.String() == object.String() && other.UID == object.UID && other.Deleting == object.Deleting
		})
		if byController := r.Plan.Machine != nil && r.isNode(object); !stands && !byController {
			changes = append(changes, deleted(object))
		}
	}
	return changes
}

func movedLeadership(to raft.Member) string {
	return "moved the leadership to member " + to.String()
}

func deleted(object k8s.Object) string { return "deleted " + object.String() }

func uncordoned(node k8s.Object) string { return "uncordoned node " + node.Name }

func markedDeleted(machine k8s.Object) string { return fmt.Sprintf("marked %s deleted", machine) }

func freedClaim(hold claims.Hold) string {
	return fmt.Sprintf("freed the claim that %s held for %s", hold.Holder, hold.Subject)
}
