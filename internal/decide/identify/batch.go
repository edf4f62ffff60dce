package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// PlanBatch orders the removals of a batch, and judges each on the cluster that those before it
// will leave. It takes the findings for each of the batch's hosts, and refuses all if it refuses one.
func PlanBatch(batch op.Request, looks []observed.Findings) ([]op.Plan, *reason.Reason) {
	turns := make([]turn, len(looks))
	for i, findings := range looks {
		next, refusal := turnOf(batch, findings)
		if refusal != nil {
			return nil, refusal
		}
		if changes := looks[0].Snapshot.Etcd.Diff(findings.Snapshot.Etcd.Membership); len(changes) > 0 {
			return nil, op.Refuse(codes.MembershipChanged, "the membership of cluster %s changed while it was read: %s", findings.Facts.Cluster, changes[0]).
				Because(changes...).Then("Run the same command again.")
		}
		if twin := slices.IndexFunc(turns[:i], func(other turn) bool { return other.subject.Is(next.subject) }); twin >= 0 {
			return nil, op.Refuse(codes.BadRequest, "%s and %s are the same host", turns[twin].subject, next.subject).Then("Name it once.")
		}
		turns[i] = next
	}
	if dispute := disputedPin(batch.MemberIDs, turns); dispute != "" {
		return nil, op.Refuse(codes.Ambiguous, "the names and the IDs disagree: %s", dispute).
			Then("Look them up, and correct the one that is wrong:\n%s", op.Command("members", "", looks[0].Facts.Selector...))
	}
	for _, next := range turns {
		batch = batch.Pinning(next.subject.MemberID)
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.rank, b.rank) })

	var parts []op.Plan
	for _, next := range turns {
		findings := next.findings
		for _, earlier := range parts {
			findings = after(findings, earlier)
		}
		// So that a command which adds a consent is one for the whole batch.
		findings.Request.Hosts, findings.Request.MemberIDs = batch.Hosts, batch.MemberIDs
		part, refusal := Plan(findings)
		if refusal != nil {
			return nil, inBatch(batch, refusal, findings, parts)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// disputedPin says why a pinned batch's hosts are not just its members and some workers, or nothing.
func disputedPin(pins []raft.ID, turns []turn) string {
	if len(pins) == 0 {
		return ""
	}
	for _, next := range turns {
		switch id := next.subject.MemberID; {
		case id != 0 && !slices.Contains(pins, id):
			return fmt.Sprintf("%s is member %s, which the request does not pin", next.subject.Name, id)
		case next.unproved:
			return fmt.Sprintf("the host of %s has no pinned member's data, and may be a successor", next.subject.Name)
		}
	}
	for _, pin := range pins {
		if !slices.ContainsFunc(turns, func(next turn) bool { return next.subject.MemberID == pin }) {
			return fmt.Sprintf("none of the hosts is member %s, or was", pin)
		}
	}
	return ""
}

// inBatch adds to the refusal of one part that it stands for all, and after which parts it would come.
func inBatch(batch op.Request, refusal *reason.Reason, findings observed.Findings, earlier []op.Plan) *reason.Reason {
	if len(earlier) > 0 {
		refusal.Because("this is judged as after the removal of " + op.Combine(earlier).Subject.Name)
	}
	// The request for a host that answers lacks the batch's --gone.
	if part := findings.Request; batch.Gone != part.Gone {
		whole := part
		whole.Gone = batch.Gone
		refusal.Next = strings.ReplaceAll(refusal.Next, part.Command(findings.Facts.Selector), whole.Command(findings.Facts.Selector))
	}
	return refusal
}

// turn is one host's place in a batch.
type turn struct {
	findings observed.Findings
	subject  claims.Subject
	rank     rank
	// unproved means that its host would be cleaned up on the grounds of a name.
	unproved bool
}

// rank orders a batch.
type rank int

const (
	claimed  rank = iota // an earlier run has begun it, and nothing else can go until it has
	dead                 // its going makes the cluster stronger
	ailing               // it counts for no survivor
	voteless             // a worker, a learner, or what is left of a member
	follower
	leader // last, so that leadership moves once
)

func turnOf(batch op.Request, findings observed.Findings) (turn, *reason.Reason) {
	findings.Request = batch.Only(findings.Request.Host, false)
	q := inquire(findings)
	if refusal := q.legible(); refusal != nil {
		return turn{}, refusal
	}
	q.looking = true
	t, refusal := q.resolve()
	if refusal != nil {
		return turn{}, refusal
	}
	findings.Request = batch.Only(findings.Request.Host, batch.Gone && t.host == nil)
	next := turn{findings: findings, subject: q.draft(t).Subject, rank: follower}
	if host := t.host; t.goal == op.CleanUp && host != nil && !host.Worker {
		next.unproved = cmp.Or(q.ownID(*host), q.fencedID(*host)) == 0
	}
	switch hold := q.Snapshot.Claim.Hold; {
	case hold != nil && hold.Subject.Is(next.subject):
		next.rank = claimed
	case t.goal != op.RemoveMember || t.row.Member.Learner:
		next.rank = voteless
	case t.row.Condition.Health == raft.Dead:
		next.rank = dead
	case t.row.Condition.Health != raft.Healthy:
		next.rank = ailing
	case t.row.Leader:
		next.rank = leader
	}
	return next, nil
}

// after returns the findings as they will be once a plan has been carried out.
func after(findings observed.Findings, done op.Plan) observed.Findings {
	stays := func(host hostinfo.Host) bool { return done.Host == nil || host.Key != done.Host.Key }
	kept := func(object k8s.Object) bool {
		return !slices.ContainsFunc(done.Objects, sameName(object))
	}
	member, _ := done.Membership.Member(done.Subject.MemberID)
	s := &findings.Snapshot
	findings.Facts.Hosts, s.Found = filter(findings.Facts.Hosts, stays), filter(s.Found, stays)
	s.Etcd = quorum.Without(s.Etcd, member.ID)
	s.Records = filter(s.Records, func(record k8s.Record) bool { return kept(record.Object) })
	s.Nodes = filter(s.Nodes, func(node k8s.Node) bool { return kept(node.Object) })
	s.Companions = filter(s.Companions, func(companion k8s.Companion) bool { return kept(companion.Object) })
	s.APIEndpoints = filter(s.APIEndpoints, func(address string) bool { return !member.PeerAddresses().Has(address) })
	if hold := s.Claim.Hold; hold != nil && hold.Subject.Is(done.Subject) {
		s.Claim.Hold = nil
	}
	return findings
}
