package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// hostObstacle returns the first thing about the target's host or Node that forbids the plan.
func (q inquiry) hostObstacle(t target, plan op.Plan) *reason.Reason {
	if t.host != nil && t.host.Recovering {
		return reason.Of(reason.HeldByRecovery{Host: reason.LabelOf(*t.host)})
	}
	return cmp.Or(
		q.kubeletUnstoppable(t, plan),
		q.hostUnstoppable(t),
		q.nodeOnlySharesName(t),
		q.nonMemberUnreached(t, plan),
		q.nonMemberAnswers(t, plan),
		q.nodeNotDrained(t, plan),
		q.unwipeable(t, plan),
	)
}

// otherRemoval refuses while anything else is being removed, by us or by the distribution.
func (q inquiry) otherRemoval(plan op.Plan) *reason.Reason {
	if plan.Idle {
		return nil
	}
	for _, row := range q.otherMembers(plan.Subject.MemberID) {
		if records := lists.Filter(row.Records, asksToLeave); len(records) > 0 {
			return reason.Of(reason.OtherMemberLeaving{Member: *row.Member, Record: records[0], Observations: q.aboutRows(row)})
		}
	}
	return claim.Vacant(q.Snapshot.Claim, plan.Subject, q.etcd.Membership)
}

// kubeletUnstoppable refuses a Ready worker whose host answers, and has no service that we could stop.
func (q inquiry) kubeletUnstoppable(t target, plan op.Plan) *reason.Reason {
	if t.goal != op.RemoveWorker || t.host != nil || !t.namedAnswers() || !isReady(plan.Node) {
		return nil
	}
	stoppedByItsMachine := plan.Node.Machine != ""
	justWipedByUs := t.named.Fence != nil && q.claimIsFor(plan.Subject)
	if stoppedByItsMachine || justWipedByUs {
		return nil
	}
	return reason.Of(reason.KubeletOutsideService{
		Host: reason.LabelOf(*t.named), Node: plan.Node.Object, Observations: q.about(*t.named),
	})
}

// hostUnstoppable refuses the subject's host if it runs its member by means that we cannot stop.
func (q inquiry) hostUnstoppable(t target) *reason.Reason {
	if t.host == nil || !t.host.Reached() {
		return nil
	}
	host := *t.host
	// Such processes run on until our stop has ended them.
	stopUnderWay := (host.StaticPods || host.Lingering) && q.stoppedByUs(host)
	// A sick host's service may not start, and its stop is never undone.
	endsForGood := host.Sick() && host.Lingering
	switch {
	case host.Unsupported != "":
		return q.unsupported(host)
	case outsideService(host, q.etcd) && !stopUnderWay && !endsForGood:
		return reason.Of(reason.MemberOutsideService{Host: reason.LabelOf(host), Observations: q.about(host)})
	}
	return nil
}

// nodeOnlySharesName refuses to say that a listed worker has left, while a Node has its name in the inventory.
func (q inquiry) nodeOnlySharesName(t target) *reason.Reason {
	if t.goal != op.CleanUp || t.named == nil || !t.named.Listing.Worker {
		return nil
	}
	node := q.workerNode(t.named.Listing.Hostname)
	if node == nil {
		return nil
	}
	request := q.asked()
	request.Host, request.MemberID = node.Name, t.id
	return reason.Of(reason.NodeOnlySharesName{
		Host: reason.LabelOf(*t.named), Node: *node, Request: request, Observations: q.about(*t.named),
	})
}

// nonMemberUnreached refuses a worker or a former member whose host does not answer, and may still run.
func (q inquiry) nonMemberUnreached(t target, plan op.Plan) *reason.Reason {
	if t.goal == op.RemoveMember || t.namedAnswers() {
		return nil
	}
	if q.Request.Gone && showsLife(t.named) && !plan.Idle {
		return q.notGone(*t.named)
	}
	if q.Request.Gone {
		// With no member to show life, only the Node can. Its pods and volumes would be taken from a running kubelet.
		if t.goal == op.RemoveWorker && isReady(plan.Node) {
			return reason.Of(reason.WorkerStillReady{Node: plan.Node.Object, Identification: t.evidence})
		}
		return nil
	}
	mustWipe := q.Request.Reset && t.named != nil
	mustStop := t.goal == op.RemoveWorker || isReady(plan.Node)
	replaced := t.goal == op.CleanUp && q.Request.MemberID != 0 && t.named != nil && t.named.Answer == hostinfo.OtherKey
	if !mustWipe && (!mustStop || replaced) {
		return nil
	}
	facts := reason.NonMemberUnreached{Subject: plan.Subject, Identification: t.evidence, Request: q.Request}
	facts.Request.MemberID, facts.Request.Gone, facts.Request.Reset = t.id, true, false
	if t.named != nil {
		facts.Entry = new(q.seen(*t.named))
	}
	return reason.Of(facts)
}

// nonMemberAnswers refuses to take the host of a worker or a former member for gone, if it answers.
func (q inquiry) nonMemberAnswers(t target, plan op.Plan) *reason.Reason {
	if t.goal == op.RemoveMember || t.host == nil || !q.Request.Gone || plan.Idle {
		return nil
	}
	request := q.Request
	request.MemberID, request.Gone = t.id, false
	return reason.Of(reason.NonMemberAnswers{Host: reason.LabelOf(*t.host), Identification: t.evidence, Request: request})
}

// nodeNotDrained refuses to stop a host while a Ready Node at its address is not the one that the plan
// drains. The pods of that Node would be stopped, or wiped, with no regard for their budgets.
func (q inquiry) nodeNotDrained(t target, plan op.Plan) *reason.Reason {
	if t.host == nil || plan.Idle {
		return nil
	}
	others := lists.Filter(q.hosts, func(host hostinfo.Host) bool { return !host.SameMachine(*t.host) })
	// Hosts behind one NAT, as under VirtualBox, all have the same address.
	addresses := lists.Filter(t.host.Addresses, func(address string) bool {
		shared := slices.ContainsFunc(others, func(other hostinfo.Host) bool { return other.Addresses.Has(address) })
		return !shared && !t.host.Floating.Has(address)
	})
	for _, node := range q.Snapshot.Nodes {
		drained := plan.Node != nil && plan.Node.Name == node.Name
		runsElsewhere := slices.ContainsFunc(others, func(other hostinfo.Host) bool { return other.NodeName == node.Name })
		if isReady(&node) && node.InternalIPs.Meets(addresses) && !drained && !runsElsewhere {
			return reason.Of(reason.NodeWouldNotBeDrained{
				Host: reason.LabelOf(*t.host), Node: node.Object, KubeletName: t.host.NodeName, Observations: q.about(*t.host),
			})
		}
	}
	return nil
}

func (q inquiry) claimIsFor(subject claims.Subject) bool {
	return q.Snapshot.Claim.Hold != nil && q.Snapshot.Claim.Hold.Subject.Is(subject)
}

func isReady(node *k8s.Node) bool { return node != nil && node.Ready == "True" }

func asksToLeave(record k8s.Record) bool { return record.Leave }
