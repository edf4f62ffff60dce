package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func (w Writer) recoveryRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.DataKept:
		return dataKept(r.Plan), true
	case reason.WritesAtStake:
		return []string{writesAtStake(r)}, true
	case reason.LostMayReturn:
		return []string{fmt.Sprintf("keep %s off until each is wiped. A lost member that boots and reaches the "+
			"survivors is told that it was removed, and stops. Lost members that reach only each other may serve the "+
			"old data as a second cluster", joined(r.Lost))}, true
	case reason.VotersToAdd:
		return w.votersToAdd(r), true
	case reason.RevisionRaised:
		return []string{fmt.Sprintf("the data that is kept ends at revision %d, and the new members go on from %d",
			r.From, r.To)}, true
	case reason.CopyKept:
		return []string{fmt.Sprintf("the earlier data of %s is in %s. It holds every Secret, so delete it once the "+
			"cluster is well", r.Host, r.Path)}, true
	}
	return nil, false
}

func dataKept(plan recovering.Plan) []string {
	if plan.Finishes != nil {
		return []string{fmt.Sprintf("the run %s has begun to replace the data on %s, and has not finished",
			plan.Finishes.Run, joined(plan.Hosts()))}
	}
	lines := survivorsSeen(plan.Survivors)
	for _, lost := range plan.Lost {
		if lost.Host != nil && lost.Host.Reached() {
			lines = append(lines, fmt.Sprintf("host %s is named as lost, and runs no member", lost))
		} else {
			lines = append(lines, fmt.Sprintf("host %s is named as lost, and does not answer", lost))
		}
	}
	if plan.Backup != nil {
		return append(lines, fmt.Sprintf("the backup %s is whole, is of this cluster, and ends at revision %d",
			plan.Backup.Path, plan.Backup.Revision))
	}
	return append(lines, fmt.Sprintf("the newest data is on %s", plan.Survivor(plan.Source).Host))
}

func survivorsSeen(survivors []recovering.Survivor) (lines []string) {
	for _, survivor := range survivors {
		if survivor.Problem != "" {
			lines = append(lines, fmt.Sprintf("host %s has no usable data: %s", survivor.Host, survivor.Problem))
		} else {
			lines = append(lines, fmt.Sprintf("host %s has member %s, whose log goes up to entry %d of term %d",
				survivor.Host, survivor.Member.ID, survivor.Log.Last, survivor.Log.Term))
		}
	}
	return lines
}

func writesAtStake(r reason.WritesAtStake) string {
	const unanswered = "A write that got no answer while the quorum was failing may take effect now"
	switch backup := r.Plan.Backup; {
	case backup != nil && backup.Taken.IsZero():
		return "every write since the backup was taken is lost"
	case backup != nil:
		return fmt.Sprintf("every write since %s is lost, which is when the backup was taken, %s ago",
			backup.Taken.UTC().Format(time.RFC3339), Age(op.Duration(r.Plan.At.Sub(backup.Taken))))
	case r.Complete:
		return "no acknowledged write is lost, since each needed one of these survivors. " + unanswered
	}
	return fmt.Sprintf("each write that %s has not received is lost, even if it was acknowledged. If it was cut off or "+
		"stopped before the others failed, those are all the writes since then. %s",
		r.Plan.Survivor(r.Plan.Source).Host, unanswered)
}

func (w Writer) votersToAdd(r reason.VotersToAdd) (lines []string) {
	for _, host := range r.Hosts {
		lines = append(lines, fmt.Sprintf("Repair or reinstall %s and join it, or join another host in its place: %s",
			host, w.RemoveCommand(op.Request{New: host, Reset: true})))
	}
	return lines
}

// recoveryStep adds what one step of a recovery changes.
func (l *actionList) recoveryStep(step op.Step) {
	plan := *l.plan.Recovery
	hosts := joined(plan.Hosts())
	switch step {
	case op.StopSurvivors:
		l.add(Action{}, "Stop the control plane on %s, and keep a verified copy of etcd's data there. Pods go on.", hosts)
	case op.RebuildData:
		source := "the data of " + plan.Survivor(plan.Source).Host.String()
		if plan.Backup != nil {
			source = plan.Backup.Path
		}
		l.add(Action{}, "From %s, make data for %s with a higher revision, so that every watcher lists again.",
			source, english.Count(len(plan.Survivors), "new member"))
	case op.ReplaceData:
		l.add(Action{Final: true}, "Put that in the place of the data on %s. This is the point of no return.", hosts)
	case op.StartMembers:
		l.add(Action{}, "Start %s, and wait for healthy voters and for the API.", hosts)
	case op.ResetClaim:
		if len(plan.Lost) > 0 {
			l.add(Action{Destroys: true}, "Delete the Nodes and the other objects of %s, so that their pods start elsewhere.",
				joined(plan.Lost))
		}
	}
}

func joined[T fmt.Stringer](items []T) string {
	var names []string
	for _, item := range items {
		names = append(names, item.String())
	}
	return strings.Join(names, ", ")
}
