package claim

import (
	"cmp"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// betweenParts is the round under which a replacement holds the claim from the end of one part to the start of the
// next. Such a hold is for the next part's subject, so that part takes it over like any other.
const betweenParts = -1

// VacantForJoin refuses if the claim stands in the way of a join. One that is being undone cannot be taken up again,
// since the removal of its member may be on its way.
func VacantForJoin(c claims.Claim, subject claims.Subject, members raft.Membership) *reason.Reason {
	if c.Hold == nil || Spent(c, members) || HeldForJoin(c, subject) {
		return nil
	}
	return reason.Of(reason.ClaimHeldForOther{Hold: c.Hold.Brief()})
}

// HeldForJoin reports whether the claim is held for a join of this subject, which a new run would take over.
func HeldForJoin(c claims.Claim, subject claims.Subject) bool {
	return c.Hold != nil && c.Hold.Subject.Change == claims.Join && c.Hold.Subject.Is(subject) && !c.Hold.Undoing
}

// TakeForJoin gives the claim to the job of a join. A join of the same host is taken over as far as it has come.
//
// members must come from a quorum read made after the claim was read.
func TakeForJoin(c claims.Claim, job op.Job, members raft.Membership, now time.Time) (claims.Claim, *reason.Reason) {
	if holds(c, job.Holder) || fate(c, job.Holder) != "" {
		return c, Check(c, job)
	}
	plan := job.Plan
	if refusal := VacantForJoin(c, plan.Subject, members); refusal != nil {
		return c, refusal
	}
	// A restored backup rolls the claim back, and not the host's record.
	epoch := max(c.Epoch, plan.Join.LastJoin) + 1
	hold := claims.Hold{Holder: job.Holder, Since: now, Subject: plan.Subject, Then: job.Then}
	hold.Join = &joining.Join{ID: epoch, Newcomer: *plan.Join, Before: plan.Membership}
	if HeldForJoin(c, plan.Subject) {
		hold.Join, hold.Predecessor = cmp.Or(c.Hold.Join, hold.Join), predecessor(*c.Hold, job.Holder)
		c = retire(c, c.Hold.Holder, claims.Superseded)
	} else {
		c = Sweep(c, members)
	}
	c.Epoch, c.Hold = epoch, &hold
	return c, nil
}

// predecessor returns the holder of a hold that is taken over, unless it was only kept between two parts.
func predecessor(old claims.Hold, next claims.Holder) *claims.Holder {
	if old.Holder.Run == next.Run && old.Holder.Round == betweenParts {
		return nil
	}
	return &old.Holder
}

// Advance records a stage of a join before its change is made, so that whoever undoes the join looks for it.
func Advance(c claims.Claim, job op.Job, stage joining.Stage) (claims.Claim, *reason.Reason) {
	if refusal := Check(c, job); refusal != nil {
		return c, refusal
	}
	return editJoin(c, func(join *joining.Join) { join.Stage = max(join.Stage, stage) }), nil
}

// NoteMember records the newcomer's member, in whichever direction the join is going.
func NoteMember(c claims.Claim, job op.Job, id raft.ID) (claims.Claim, *reason.Reason) {
	if refusal := CheckUndo(c, job); refusal != nil {
		return c, refusal
	}
	return editJoin(c, func(join *joining.Join) { join.MemberID = id }), nil
}

// AbortJoin turns a join back. The standing is Undone if the caller must now undo what the hold records, if there is
// a hold of its own, and then call Release.
func AbortJoin(c claims.Claim, job op.Job) (claims.Claim, op.Standing) {
	return Abort(c, job, raft.Membership{}) // a join sends no removal that the claim records
}

// SeizeJoin takes over the join that an operator has seen, to undo it.
func SeizeJoin(c claims.Claim, seen, by claims.Holder) (claims.Claim, *reason.Reason) {
	if !holds(c, seen) {
		return c, reason.Of(reason.ClaimChangedHands{})
	}
	c = editHold(retire(c, seen, claims.Superseded), func(hold *claims.Hold) {
		hold.Holder, hold.Predecessor, hold.Undoing, hold.Then = by, &seen, true, nil
	})
	c.Epoch++
	return c, nil
}

// FinishJoin ends the hold of a holder whose newcomer stays.
func FinishJoin(c claims.Claim, holder claims.Holder) claims.Claim {
	if !holds(c, holder) {
		return c
	}
	return passOn(retire(c, holder, claims.Finished))
}

// passOn ends a hold that has done its job. If its operation has another part, the claim is kept for that.
func passOn(c claims.Claim) claims.Claim {
	ended := *c.Hold
	ended.Holder.Round = betweenParts
	if c.Hold = nil; ended.Then != nil && fate(c, ended.Holder) == "" {
		c.Hold = &claims.Hold{Holder: ended.Holder, Since: ended.Since, Subject: *ended.Then}
	}
	return c
}

// EndOperation frees a claim that a run keeps for its next part, which will not come. What a part still holds
// for itself stays.
func EndOperation(c claims.Claim, holder claims.Holder) claims.Claim {
	if c.Hold == nil || c.Hold.Holder.Run != holder.Run {
		return c
	}
	holder.Round = betweenParts
	return Break(editHold(c, func(hold *claims.Hold) { hold.Then = nil }), holder)
}

func editJoin(c claims.Claim, edit func(*joining.Join)) claims.Claim {
	return editHold(c, func(hold *claims.Hold) {
		join := *hold.Join
		edit(&join)
		hold.Join = &join
	})
}
