package op

import (
	"cmp"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// The goals of plans that add a controller.
const (
	AddMember     Goal = "AddMember"
	ReplaceMember Goal = "ReplaceMember" // its Parts are a join and a removal, in either order
)

// The outcomes of a join and of a replacement.
const (
	Joined          Outcome = "Joined"
	AlreadyJoined   Outcome = "AlreadyJoined"
	Replaced        Outcome = "Replaced"
	AlreadyReplaced Outcome = "AlreadyReplaced"
)

// The steps of a join.
const (
	PlanJoin    Step = "PlanJoin"
	ClaimJoin   Step = "ClaimJoin"
	PrepareHost Step = "PrepareHost"
	AddLearner  Step = "AddLearner"
	StartHost   Step = "StartHost"
	AwaitVote   Step = "AwaitVote"
	AwaitReady  Step = "AwaitReady"
	FinishJoin  Step = "FinishJoin"
	UndoJoin    Step = "UndoJoin"
	// FreeClaim ends a replacement that has stopped between its parts.
	FreeClaim Step = "FreeClaim"
)

// UpToFinish lists in order the steps of a join that are undone if one of them fails.
var UpToFinish = []Step{ClaimJoin, PrepareHost, AddLearner, StartHost, AwaitVote, AwaitReady}

// HasJoined is what the undo of a join finds if the newcomer has been told that it stays.
const HasJoined Standing = "HasJoined"

// DefaultJoinTimeout is the time-out of a request that gives none.
const DefaultJoinTimeout = 10 * time.Minute

// Newcomer is the target of a join, by any name or address of the host.
type Newcomer struct{ Name string }

// Subject implements [Target].
func (n Newcomer) Subject() claims.Subject { return claims.Subject{Name: n.Name, Change: claims.Join} }

// Pinned implements [Target]. A join that is repeated finds nothing to do.
func (Newcomer) Pinned() bool { return true }

// Member is a host and its member.
type Member struct {
	Host     string  `json:"host"`
	MemberID raft.ID `json:"memberID"`
}

// Joins reports whether the request adds a controller, be it in place of another.
func (r Request) Joins() bool { return r.New != "" }

// Replaces reports whether the request both adds a controller and removes one.
func (r Request) Replaces() bool { return r.Joins() && r.Host != "" }

// InPlace reports whether the request replaces a controller with the same machine.
func (r Request) InPlace() bool {
	return r.Replaces() && netname.Canonical(r.Host) == netname.Canonical(r.New)
}

// AsJoin returns the request as a join reads it, where host is another word for new.
func (r Request) AsJoin() Request {
	if r.New == "" {
		r.New, r.Host = r.Host, ""
	}
	return r
}

// AsReplacement returns the request as a replacement reads it, where old is another word for host. With no new
// host, the old one joins again.
func (r Request) AsReplacement() Request {
	if r.Host == "" {
		r.Host, r.Old = r.Old, ""
	}
	r.New = cmp.Or(r.New, r.Host)
	return r
}

// JoinWait returns how long a newcomer has to vote, and then again to be ready.
func (r Request) JoinWait() time.Duration {
	return cmp.Or(time.Duration(r.JoinTimeout), DefaultJoinTimeout)
}

// joinNeeds reports whether the plan of a join has this step.
func (p Plan) joinNeeds(step Step) bool {
	switch step {
	case ClaimJoin, AwaitVote, AwaitReady, FinishJoin:
		return true
	case PrepareHost, StartHost:
		return !p.Join.Manual()
	case AddLearner:
		return !p.Join.Manual() && !p.Join.AddsItself
	}
	return false
}

// IdleOutcome returns how a run ends if its plan has nothing to do.
func (p Plan) IdleOutcome() Outcome {
	switch p.Goal {
	case AddMember:
		return AlreadyJoined
	case ReplaceMember:
		return AlreadyReplaced
	}
	return AlreadyRemoved
}

// Replacement returns the plan that carries out a join and a removal, in the given order.
func Replacement(first, second Plan) Plan {
	whole := Combine([]Plan{first, second})
	_, removal := whole.JoinAndRemoval()
	whole.Goal, whole.Subject = ReplaceMember, removal.Subject
	whole.Subject.Change = claims.Replacement
	whole.Seal()
	return whole
}

// JoinAndRemoval returns the parts of a replacement.
func (p Plan) JoinAndRemoval() (join, removal Plan) {
	if p.JoinsFirst() {
		return p.Parts[0], p.Parts[1]
	}
	return p.Parts[1], p.Parts[0]
}

// JoinsFirst reports whether a replacement removes the old controller only once the new one serves.
func (p Plan) JoinsFirst() bool { return p.Parts[0].Goal == AddMember }

// Honours reports whether the plan of a removal, made afresh after a join, still does only what was agreed to.
func (p Plan) Honours(agreed Plan, afterJoin raft.Membership) bool {
	sameHost := p.Host == nil && agreed.Host == nil ||
		p.Host != nil && agreed.Host != nil && p.Host.Key == agreed.Host.Key && p.Host.MachineID == agreed.Host.MachineID
	return sameHost && p.Subject.MemberID == agreed.Subject.MemberID && len(afterJoin.Diff(p.Membership)) == 0 &&
		p.Wipe == agreed.Wipe && p.KubeletDead == agreed.KubeletDead && (p.Machine == nil) == (agreed.Machine == nil)
}
