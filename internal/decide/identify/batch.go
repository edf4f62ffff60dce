package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// PlanBatch orders the removals of a batch, and judges each on the cluster that those before it
// will leave. It takes the findings for each of the batch's hosts, and refuses all if it refuses one.
func PlanBatch(batch op.Request, looks []observed.Findings) ([]op.Plan, *reason.Reason) {
	turns := make([]turn, len(looks))
	var whole op.Plan
	for i, findings := range looks {
		next, refusal := turnOf(batch, findings)
		if refusal != nil {
			return nil, refusal
		}
		first, now := looks[0].Snapshot.Etcd.Membership, findings.Snapshot.Etcd.Membership
		if len(first.Diff(now)) > 0 {
			return nil, reason.Of(reason.BatchReadsDiffer{Cluster: findings.Facts.Cluster, Before: first, After: now})
		}
		for _, other := range turns[:i] {
			if other.subject.Is(next.subject) {
				return nil, reason.Of(reason.BatchNamesHostTwice{First: other.subject, Second: next.subject})
			}
		}
		turns[i] = next
		whole.Parts = append(whole.Parts, op.Plan{Subject: next.subject})
	}
	if refusal := checkPins(batch.MemberIDs, turns); refusal != nil {
		return nil, refusal
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.rank, b.rank) })
	return planTurns(batch.Pinned(whole), turns)
}

func planTurns(batch op.Request, turns []turn) ([]op.Plan, *reason.Reason) {
	var parts []op.Plan
	var done []string
	for _, next := range turns {
		findings := next.findings
		for _, earlier := range parts {
			findings = after(findings, earlier)
		}
		// So that a suggested request which adds a consent is one for the whole batch.
		q := inquire(findings)
		q.Request.Hosts, q.Request.MemberIDs, q.batchGone = batch.Hosts, batch.MemberIDs, batch.Gone
		part, refusal := q.plan()
		switch {
		case refusal != nil && len(done) > 0:
			return nil, reason.Of(reason.LaterPartRefused{Cause: refusal, After: done})
		case refusal != nil:
			return nil, refusal
		}
		parts, done = append(parts, part), append(done, part.Subject.Name)
	}
	return parts, nil
}

// checkPins refuses a pinned batch whose hosts are not just its members and some workers.
func checkPins(pins []raft.ID, turns []turn) *reason.Reason {
	if len(pins) == 0 {
		return nil
	}
	for _, next := range turns {
		switch id := next.subject.MemberID; {
		case id != 0 && !slices.Contains(pins, id):
			return reason.Of(reason.BatchMemberNotPinned{Subject: next.subject})
		case next.unproved:
			return reason.Of(reason.BatchHostUnproved{Name: next.subject.Name})
		}
	}
	for _, pin := range pins {
		if !slices.ContainsFunc(turns, func(next turn) bool { return next.subject.MemberID == pin }) {
			return reason.Of(reason.BatchPinUnmatched{MemberID: pin})
		}
	}
	return nil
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
	claimed   rank = iota // an earlier run has begun it, and nothing else can go until it has
	dead                  // its going makes the cluster stronger
	unhealthy             // it counts for no survivor
	nonVoter              // a worker, a learner, or what is left of a member
	follower
	leader // last, so that leadership moves once
)

func turnOf(batch op.Request, findings observed.Findings) (turn, *reason.Reason) {
	findings.Request = batch.Only(findings.Request.Host, false)
	q := inquire(findings)
	if refusal := q.usable(); refusal != nil {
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
	switch {
	case q.claimIsFor(next.subject):
		next.rank = claimed
	case t.goal != op.RemoveMember || t.row.Member.Learner:
		next.rank = nonVoter
	case t.row.Condition.Health == raft.Dead:
		next.rank = dead
	case t.row.Condition.Health != raft.Healthy:
		next.rank = unhealthy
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
	findings.Facts.Hosts, s.Found = lists.Filter(findings.Facts.Hosts, stays), lists.Filter(s.Found, stays)
	s.Etcd = quorum.Without(s.Etcd, member.ID)
	s.Records = lists.Filter(s.Records, func(record k8s.Record) bool { return kept(record.Object) })
	s.Nodes = lists.Filter(s.Nodes, func(node k8s.Node) bool { return kept(node.Object) })
	s.Companions = lists.Filter(s.Companions, func(companion k8s.Companion) bool { return kept(companion.Object) })
	s.APIEndpoints = lists.Filter(s.APIEndpoints, func(address string) bool {
		return !member.PeerAddresses().Has(address)
	})
	if hold := s.Claim.Hold; hold != nil && hold.Subject.Is(done.Subject) {
		s.Claim.Hold = nil
	}
	return findings
}
