// Package claim decides each change to a cluster's claim. It does no I/O and reads no clock: the
// caller reads the claim, applies one of these functions, and writes the result by compare-and-swap.
//
// Every function may be applied twice, or late, with no further effect. Together they keep one
// invariant: while a removal request can still commit, the claim stays with that member. So a late
// request can only repeat the same removal.
package claim

import (
	"cmp"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Format is the latest version of the stored claim.
const Format = 2

// FormatOf returns the version under which a claim is stored. Only while it is held for a join or a replacement must
// it keep out the releases that know neither: they would drop what the undo needs.
func FormatOf(c claims.Claim) int {
	if c.Hold != nil && (c.Hold.Subject.Change == claims.Join || c.Hold.Then != nil) {
		return Format
	}
	return 1
}

// remembered bounds the lists of former holders and of removals.
const remembered = 64

// Take gives the claim to a job. A claim that is held for the same subject is taken over with its
// sends, so that a lost Temporal store strands nothing.
//
// members must come from a quorum read made after the claim was read.
func Take(c claims.Claim, job op.Job, members raft.Membership, now time.Time) (claims.Claim, *reason.Reason) {
	if holds(c, job.Holder) && !c.Hold.Undoing {
		return c, nil
	}
	if holds(c, job.Holder) || fate(c, job.Holder) != "" {
		return c, lost(c, job)
	}
	plan := job.Plan
	if refusal := Vacant(c, plan.Subject, members); refusal != nil {
		return c, refusal
	}
	hold := claims.Hold{
		Holder:     job.Holder,
		Since:      now,
		Subject:    plan.Subject,
		Leftovers:  plan.Goal == op.CleanUp,
		WasHealthy: plan.Health == raft.Healthy,
		Then:       job.Then,
	}
	if plan.Node != nil {
		hold.Node = &plan.Node.Object
	}
	switch old := c.Hold; {
	case old == nil:
	case old.Subject.Is(plan.Subject):
		hold.Sends, hold.Node, hold.Predecessor = old.Sends, cmp.Or(hold.Node, old.Node), predecessor(*old, job.Holder)
		if old.Host != nil {
			hold.Host, hold.WasHealthy = cmp.Or(plan.Host, old.Host), old.WasHealthy
		}
		c = retire(c, old.Holder, claims.Superseded)
	default:
		c = Sweep(c, members)
	}
	// A restored backup rolls the claim back, and not the fence.
	if plan.Host != nil && plan.Host.Fence != nil {
		c.Epoch = max(c.Epoch, plan.Host.Fence.Epoch)
	}
	c.Epoch, c.Hold = c.Epoch+1, &hold
	return c, nil
}

// Seize takes a hold over and forgets its sends. On a claim that is leaving this gives up the
// invariant, which only an operator may decide.
func Seize(c claims.Claim, job op.Job, now time.Time) (claims.Claim, *reason.Reason) {
	c, refusal := Take(c, job, job.Plan.Membership, now)
	if refusal != nil {
		return c, refusal
	}
	return editHold(c, func(hold *claims.Hold) { hold.Sends = nil }), nil
}

// Vacant refuses if the claim stands in the way of removing subject.
func Vacant(c claims.Claim, subject claims.Subject, members raft.Membership) *reason.Reason {
	if c.Hold == nil || c.Hold.Subject.Is(subject) && c.Hold.Join == nil || Spent(c, members) {
		return nil
	}
	return reason.Of(reason.ClaimHeldForOther{Hold: c.Hold.Brief()})
}

// Spent reports whether the claim is held for a member that a quorum read lacks, or for leftovers.
// Such a claim guards nothing, since no ID is ever used again.
func Spent(c claims.Claim, members raft.Membership) bool {
	switch {
	case c.Hold == nil, c.Hold.Then != nil:
		return false
	case c.Hold.Subject.MemberID == 0:
		return c.Hold.Leftovers
	}
	return !members.Has(c.Hold.Subject.MemberID)
}

// Sweep frees a spent claim. Anyone may.
func Sweep(c claims.Claim, members raft.Membership) claims.Claim {
	switch {
	case !Spent(c, members):
		return c
	case c.Hold.Phase() == claims.Leaving:
		return Finish(c, c.Hold.Holder)
	}
	return Break(c, c.Hold.Holder)
}

// Check refuses unless the job holds the claim and is going forward.
func Check(c claims.Claim, job op.Job) *reason.Reason {
	if holds(c, job.Holder) && !c.Hold.Undoing {
		return nil
	}
	return lost(c, job)
}

// CheckUndo refuses unless the job holds the claim, in whichever direction it is going.
func CheckUndo(c claims.Claim, job op.Job) *reason.Reason {
	if holds(c, job.Holder) {
		return nil
	}
	return lost(c, job)
}

// CheckCleanup refuses a job whose cleanup has passed to another run. One whose claim was only freed
// may go on, since anyone may free a spent claim.
func CheckCleanup(c claims.Claim, job op.Job) *reason.Reason {
	switch {
	case holds(c, job.Holder):
		return Check(c, job)
	case fate(c, job.Holder) == claims.Superseded, c.Hold != nil && c.Hold.Subject.Is(job.Plan.Subject):
		return lost(c, job)
	case job.Plan.Goal == op.RemoveWorker && !Concluded(c, job.Holder):
		// A worker's removal has no leave to make it final. Whoever freed its claim may have undone it.
		return lost(c, job)
	}
	return nil
}

// Stop records the host before it is stopped, so that whoever undoes the hold goes there.
func Stop(c claims.Claim, job op.Job) (claims.Claim, *reason.Reason) {
	if refusal := Check(c, job); refusal != nil {
		return c, refusal
	}
	return editHold(c, func(hold *claims.Hold) { hold.Host = job.Plan.Host }), nil
}

// Send records a removal request before it is sent.
func Send(c claims.Claim, job op.Job, token string) (claims.Claim, *reason.Reason) {
	if refusal := Check(c, job); refusal != nil {
		return c, refusal
	}
	return editHold(c, func(hold *claims.Hold) {
		if !slices.Contains(hold.Sends, token) {
			hold.Sends = append(hold.Sends, token)
		}
	}), nil
}

// Retract records that a request was rejected for certain, or never sent. Whoever made it may say
// so, even after losing the claim. Tokens, unlike counts, make it safe to say twice.
func Retract(c claims.Claim, token string) claims.Claim {
	if c.Hold == nil {
		return c
	}
	return editHold(c, func(hold *claims.Hold) {
		hold.Sends = slices.DeleteFunc(hold.Sends, func(sent string) bool { return sent == token })
	})
}

// Left reports whether the subject's absence from members is the holder's success, and not
// someone else's change.
func Left(c claims.Claim, job op.Job, members raft.Membership) bool {
	sent := holds(c, job.Holder) && c.Hold.Phase() == claims.Leaving || Concluded(c, job.Holder)
	return sent && !members.Has(job.Plan.Subject.MemberID) && !members.Succeeds(job.Plan.Membership)
}

// Abort turns a job back, if it can still turn back. The standing is Undone if the caller must now
// undo what the hold records, if there is a hold of its own, and then call Release.
func Abort(c claims.Claim, job op.Job, members raft.Membership) (claims.Claim, op.Standing) {
	switch {
	case Left(c, job, members):
		return c, op.HasLeft
	case fate(c, job.Holder) == claims.Superseded:
		return c, op.TakenOver
	case !holds(c, job.Holder):
		// Its Claim activity may yet arrive.
		return retire(c, job.Holder, claims.Released), op.Undone
	case c.Hold.Phase() == claims.Leaving:
		return c, op.InFlight
	}
	return editHold(c, func(hold *claims.Hold) { hold.Undoing = true }), op.Undone
}

// Own returns the hold if it is the holder's.
func Own(c claims.Claim, holder claims.Holder) *claims.Hold {
	if holds(c, holder) {
		return c.Hold
	}
	return nil
}

// Release frees the claim of a holder that has undone its work.
func Release(c claims.Claim, holder claims.Holder) claims.Claim {
	if !holds(c, holder) || !c.Hold.Undoing {
		return c
	}
	return Break(c, holder)
}

// Finish frees the claim of a holder whose subject is gone, and remembers the subject, which
// tells a repeated request from a mistyped one.
func Finish(c claims.Claim, holder claims.Holder) claims.Claim {
	if !holds(c, holder) {
		return c
	}
	c.Removed = keepLast(slices.DeleteFunc(slices.Clone(c.Removed), c.Hold.Subject.Is), c.Hold.Subject)
	return passOn(retire(c, holder, claims.Finished))
}

// Concluded reports whether the holder has freed the claim with its subject gone.
func Concluded(c claims.Claim, holder claims.Holder) bool {
	return fate(c, holder) == claims.Finished
}

// Break frees the holder's claim, whatever is left undone.
func Break(c claims.Claim, holder claims.Holder) claims.Claim {
	if holds(c, holder) {
		c = retire(c, holder, claims.Released)
		c.Hold = nil
	}
	return c
}

func holds(c claims.Claim, holder claims.Holder) bool {
	return c.Hold != nil && c.Hold.Holder.Is(holder)
}

func fate(c claims.Claim, holder claims.Holder) claims.Fate {
	for _, retired := range c.Retired {
		if retired.Holder.Is(holder) {
			return retired.Fate
		}
	}
	return ""
}

func retire(c claims.Claim, holder claims.Holder, how claims.Fate) claims.Claim {
	if fate(c, holder) == "" {
		c.Retired = keepLast(c.Retired, claims.Retired{Holder: holder, Fate: how})
	}
	return c
}

func lost(c claims.Claim, job op.Job) *reason.Reason {
	facts := reason.ClaimLost{Subject: job.Plan.Subject}
	if c.Hold != nil && !holds(c, job.Holder) {
		facts.Hold = new(c.Hold.Brief())
	}
	return reason.Of(facts)
}

// editHold changes a copy, so that the caller's claim stays as it was read.
func editHold(c claims.Claim, edit func(*claims.Hold)) claims.Claim {
	hold := *c.Hold
	hold.Sends = slices.Clone(hold.Sends)
	edit(&hold)
	c.Hold = &hold
	return c
}

func keepLast[T any](list []T, latest T) []T {
	return append(slices.Clone(list[max(0, len(list)-remembered+1):]), latest)
}
