package identify

import (
	"cmp"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// othersAtWork refuses while anything else is being removed, by us or by the distribution.
func (q inquiry) othersAtWork(plan op.Plan) *reason.Reason {
	if plan.Idle {
		return nil
	}
	for _, row := range filter(q.rows, hasMember) {
		for _, record := range row.Records {
			if record.Leave && row.MemberID() != plan.Subject.MemberID {
				return op.Refuse(codes.Busy, "another removal is under way: %s", asksToLeave(record)).
					Because(q.describeRows(row)...).
					Then("Wait until %s has left, then run the same command again. If it should stay:\n%s", row, clearLeave(record))
			}
		}
	}
	return claim.Vacant(q.Snapshot.Claim, plan.Subject, q.etcd.Membership)
}

// unstoppable refuses a host that answers, and runs its member or its kubelet by means that we lack.
func (q inquiry) unstoppable(t target, plan op.Plan) *reason.Reason {
	host := cmp.Or(t.host, t.named)
	if host == nil || !host.Reached() {
		return nil
	}
	switch {
	case t.host == nil:
		// A Machine's worker is its controller's to stop, and an unfinished removal may have just wiped this one.
		hold := q.Snapshot.Claim.Hold
		wiped := host.Fence != nil && hold != nil && hold.Subject.Is(plan.Subject)
		if node := plan.Node; t.goal == op.RemoveWorker && !wiped && node.Ready == "True" && node.Machine == "" {
			return op.Refuse(codes.Unsupported, "%s is Ready, and no service that unseat knows runs its kubelet on host %s", node.Object, host).
				Because(q.describeHost(*host)).
				Then("Stop the kubelet for good by hand. Once the Node is no longer Ready, run the same command again.")
		}
	case host.Unsupported != "":
		return q.unsupported(*host)
	case (host.StaticPods || host.Lingering) && q.stoppedByUs(*host):
		// Its processes run on until our stop has ended them.
	case outsideService(*host, q.etcd):
		return op.Refuse(codes.Unsupported, "%s runs on host %s outside the distribution's service, so it can be neither stopped nor started again", q.etcd.Store(), host).
			Because(q.describeHost(*host)).
			Then("Start the service, or stop that process by hand, then run the same command again.")
	}
	return nil
}

// outOfHand refuses a target whose host or node is not ours to deal with.
func (q inquiry) outOfHand(t target, plan op.Plan) *reason.Reason {
	request := q.Request
	request.MemberID = t.id
	unseen := t.goal != op.RemoveMember && (t.named == nil || !t.named.Reached())
	var namesake *k8s.Node
	if t.goal == op.CleanUp && t.named != nil && t.named.Listing.Worker {
		namesake = q.workerNode(t.named.Listing.Hostname)
	}
	switch {
	case namesake != nil:
		request.Host = namesake.Name
		return op.Refuse(codes.NoMatch, "only the inventory's name ties host %s to %s, which is at %s", t.named, namesake.Object, namesake.InternalIPs).
			Because(q.describeHost(*t.named)).
			Then("If that Node is the one that you mean, name it:\n%s", request.Command(q.Facts.Selector))
	case unseen && !q.Request.Gone && (q.Request.Reset && t.named != nil || plan.Node != nil && (plan.Node.Ready == "True" || t.goal == op.RemoveWorker)):
		refusal := op.Refuse(codes.HostUnreachable, "no host in the inventory answers for %s", plan.Subject)
		if t.named != nil {
			refusal = hostProblem(*t.named)
		}
		request.Gone, request.Reset = true, false
		return refusal.Because(t.evidence[len(t.evidence)-1]).
			Then("Make the host reachable. Or, if it is dead for good:\n%s", request.Command(q.Facts.Selector))
	case unseen && t.goal == op.RemoveWorker && plan.Node.Ready == "True":
		// With no member to show life, only the Node can. Its pods and volumes would be taken from under a running kubelet.
		return op.Refuse(codes.HostAlive, "%s is still Ready, so its kubelet may be alive on a host that cannot be stopped from here", plan.Node.Object).
			Because(t.evidence...).
			Then("Make the host reachable and leave out --gone. Or power it off, wait the minute that Kubernetes takes to notice, and run the same command again.")
	case t.goal != op.RemoveMember && t.host != nil && q.Request.Gone && !plan.Idle:
		request.Gone = false
		return op.Refuse(codes.HostAlive, "host %s is not gone: it answers over SSH", t.host).
			Because(t.evidence...).
			Then("Leave out --gone, so that the host is stopped and stays out:\n%s", request.Command(q.Facts.Selector))
	}
	return nil
}
