package protocol_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// oldestProof is how long before a stop or a leave the survivors must have been healthy.
const oldestProof = 15 * time.Second

// ledger is what the promises are judged by. It sees the truth, and none of the product's opinions.
type ledger struct {
	eras []era
	// disturbed is the era of the latest failure or outside change.
	disturbed int
	// forced means that an operator has accepted the risks of `unlock --force`.
	forced    bool
	removedBy map[raft.ID]*run
	// cordonEpoch is, for each Node, the epoch of the run that last changed its cordon.
	cordonEpoch map[string]int64
	// repaired means that the operator has had every chance to clean up.
	repaired bool
	commands int
	broken   []string
}

// era is a stretch of time with the same members, and the same of them serving.
type era struct {
	began      time.Time
	membership raft.Membership
	serving    []raft.ID
}

func (w *world) broke(promise int, format string, args ...any) {
	text := fmt.Sprintf("promise %d: ", promise) + fmt.Sprintf(format, args...)
	w.log("BROKEN: %s", text)
	w.broken = append(w.broken, text)
}

func (w *world) noteEra() {
	now := era{time.Now(), w.membership(), w.serving()}
	if n := len(w.eras); n == 0 || !slices.Equal(w.eras[n-1].serving, now.serving) ||
		len(w.eras[n-1].membership.Diff(now.membership)) > 0 {
		w.eras = append(w.eras, now)
	}
}

// check runs after every request that arrives.
func (w *world) check(m *message, wasQuorate bool) {
	w.noteEra()
	// A failure between the proof and the effect is the one gap that etcd leaves.
	if wasQuorate && !w.quorum() && w.disturbed <= m.from.began && !w.forced {
		w.broke(2, "%s cost the cluster its quorum", m.name)
	}
	for _, machine := range w.machines {
		if !w.isMember(machine) || w.forced || w.heldFor(machine) {
			continue
		}
		if !machine.Active {
			w.broke(4, "member %s is stopped, and the claim is not held for it", machine.Data)
		}
		for _, pending := range w.messages {
			if !pending.arrived && strings.HasSuffix(pending.name, removalOf(machine.Data)) {
				w.broke(4, "%s may still commit, and the claim is not held for that member", pending.name)
			}
		}
	}
}

func (w *world) heldFor(m *machine) bool {
	hold := w.claim.Hold
	return hold != nil && (hold.Subject.MemberID == m.Data || hold.Join != nil && hold.Join.Newcomer.Host.Key == m.name)
}

// saw reports whether the pinned membership, with enough of it serving, was there to be seen by
// this attempt no longer ago than age.
func (p *process) saw(age time.Duration, enough func(era) bool) bool {
	for i, e := range slices.Backward(p.world.eras) {
		if len(p.job.Plan.Membership.Diff(e.membership)) == 0 && enough(e) {
			return true
		}
		if i <= p.began || time.Since(e.began) > age {
			break
		}
	}
	return false
}

func (p *process) checkReread(ctx context.Context, does string) {
	if !p.dead.Load() && ctx.Err() == nil && !p.saw(24*time.Hour, func(era) bool { return true }) {
		p.world.broke(3, "%s %s although the membership has changed", p.name, does)
	}
}

// checkProof demands a majority without the target: of the present voters for a stop, and of one fewer for a leave.
func (p *process) checkProof(ctx context.Context, target raft.ID, does string, leaving int) {
	p.checkReread(ctx, does)
	if p.dead.Load() || ctx.Err() != nil || !p.job.Plan.Membership.Has(target) {
		return
	}
	if !p.saw(oldestProof, func(e era) bool {
		survivors := slices.DeleteFunc(slices.Clone(e.serving), func(id raft.ID) bool { return id == target })
		return len(survivors) > (len(e.membership.Members)-leaving)/2
	}) {
		p.world.broke(2, "%s %s with no fresh proof that the survivors can commit", p.name, does)
	}
}

func (w *world) checkRemoval(p *process, id raft.ID) {
	member, present := w.membership().Member(id)
	if !present {
		return
	}
	if p.joins() {
		w.checkWithdrawal(p, member)
		return
	}
	w.checkSuccessor(p, "removed")
	w.removedBy[id] = p.run
	if pinned := p.job.Request.MemberID; member.Name != p.job.Request.Host || pinned != 0 && pinned != id {
		w.broke(1, "%s removed member %s", p.name, member)
	}
	ended := p.run.ended
	if !w.forced && (ended == string(op.Undone) || ended == string(codes.UndoFailed) || ended == refused) {
		w.broke(5, "%s removed its member after its run had ended as %s", p.name, ended)
	}
}

func (w *world) checkCommand(p *process, command fence.Command, m *machine, before fencetest.Host) {
	wiped, stopped := before.Data != m.Data, before.Active && !m.Active
	member := w.membership().Has(before.Data)
	if stopped && member && !p.joins() {
		w.checkSuccessor(p, "stopped")
	}
	switch {
	case p.joins() && (wiped && member || (wiped || stopped) &&
		(!w.made[before.Data] && before.Data != 0 || w.stay[before.Data])):
		w.broke(1, "%s hit member %s on %s", p.name, before.Data, m.name)
	case p.joins():
	case (wiped || stopped) && (m.name != p.job.Request.Host || before.Data != p.job.Plan.Subject.MemberID):
		w.broke(1, "%s hit member %s on %s", p.name, before.Data, m.name)
	case wiped && !p.job.Request.Reset, member && (wiped || stopped && command.Action != fence.Stop):
		w.broke(7, "%s ran %s on %s", p.name, command.Action, m.name)
	case !before.Active && m.Active && before.Fence().State == hostinfo.FenceLeft:
		w.broke(5, "%s started %s after its cleanup", p.name, m.name)
	case !before.Active && m.Active && p.job.Epoch != 0 && p.job.Epoch < before.Fence().Epoch:
		w.broke(4, "%s started %s, which a later run had stopped", p.name, m.name)
	case command.Epoch > p.job.Epoch && p.job.Epoch != 0:
		w.broke(4, "%s used epoch %d, and its own is %d", p.name, command.Epoch, p.job.Epoch)
	case stopped && member && before.Sickness != "":
		w.broke(10, "%s stopped %s, which has %s, while an undo may need it", p.name, m.name, before.Sickness)
	case wiped || stopped:
		w.checkNotLate(p, fmt.Sprintf("ran %s on %s", command.Action, m.name))
	}
}

func (w *world) superseded(holder claims.Holder) bool {
	return slices.ContainsFunc(w.claim.Retired, func(retired claims.Retired) bool {
		return retired.Holder.Is(holder) && retired.Fate == claims.Superseded
	})
}

// checkNotLate holds that a superseded run begins no change.
func (w *world) checkNotLate(p *process, did string) {
	if p.late {
		w.broke(4, "%s %s after its run was superseded", p.name, did)
	}
}

// checkCordon holds that no run changes the cordon of a later one, however long its request was on its way.
func (w *world) checkCordon(p *process, m *machine) {
	w.checkNotLate(p, "changed the cordon of "+m.name)
	if p.run != nil && m.node.Cordoned && p.job.Epoch != 0 && p.job.Epoch < w.cordonEpoch[m.name] {
		w.broke(4, "%s changed the cordon that a later run had set on %s", p.name, m.name)
	}
}

func (w *world) checkVacated(p *process, m *machine) {
	if m.stateful && !m.off {
		w.broke(7, "%s let a pod start elsewhere that still runs on %s", p.name, m.name)
	}
}

// checkEnding holds what a run says of itself to the truth.
func (w *world) checkEnding(r *run) {
	id := r.job.Plan.Subject.MemberID
	switch r.ended {
	case string(op.Removed), string(op.AlreadyRemoved), string(codes.WorkLeft):
		if w.membership().Has(id) {
			w.broke(5, "%s ended as %s, and member %s is still there", r.job.Holder.Run, r.ended, id)
		}
	case string(op.Undone), string(codes.UndoFailed):
		if w.removedBy[id] == r && !w.forced {
			w.broke(5, "%s ended as %s, and has removed member %s", r.job.Holder.Run, r.ended, id)
		}
	}
}

// checkAtRest runs once nothing is on its way any more. Whatever is wrong then must be in some run's result.
func (w *world) checkAtRest() {
	for _, m := range w.machines {
		told := w.forced || w.commands > 0
		for _, r := range w.runs {
			tidy := slices.Contains([]string{
				refused, string(op.Undone), string(op.TakenOver), string(op.Removed), string(op.AlreadyRemoved),
			}, r.ended)
			told = told || r.job.Request.Host == m.name && !tidy
		}
		if defect := w.defect(m); defect != "" && !told &&
			(w.removedBy[m.Data] != nil || w.isMember(m) && m.node.UID == m.Data.String()) {
			w.broke(5, "%s %s, and no result says so", m.name, defect)
		}
		if hold := w.claim.Hold; hold != nil && hold.Subject.Name == m.name && !told {
			w.broke(5, "no result says that %s", hold)
		}
	}
}

// defect says how a machine is neither a whole member nor cleanly removed.
func (w *world) defect(m *machine) string {
	switch member := w.isMember(m); {
	case member && (!m.Active || !m.Enabled):
		return "is a member whose service is stopped or disabled"
	case member && m.node.Cordoned:
		return "is a member whose node is cordoned"
	case !member && m.node != nil:
		return "has left its Node behind"
	case !member && !m.off && (m.Active || m.Enabled) && !w.declaredGone(m) && (w.repaired || !m.staysEnabled):
		return "is no member, and its service is active or enabled"
	}
	return ""
}

// declaredGone reports whether an operator has said that the machine is dead for good.
func (w *world) declaredGone(m *machine) bool {
	return !w.repaired && slices.ContainsFunc(w.runs, func(r *run) bool {
		return r.job.Request.Gone && r.job.Request.Host == m.name
	})
}
