package identify

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/claim"
	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// Plan decides what a request means, and whether it is safe. The plan lacks only the forecast of
// the drain and the host's Machine, which need the node that it finds.
func Plan(findings cluster.Findings) (cluster.Plan, *cluster.Refusal) {
	return inquire(findings).plan()
}

func (q inquiry) plan() (cluster.Plan, *cluster.Refusal) {
	if refusal := q.legible(); refusal != nil {
		return cluster.Plan{}, refusal
	}
	t, refusal := q.resolve()
	if refusal != nil {
		return cluster.Plan{}, refusal
	}
	plan := q.draft(t)
	if t.goal == cluster.RemoveMember {
		judged := quorum.Case{Etcd: q.etcd, Target: t.id, WasDead: plan.Health == cluster.Dead, Request: q.Request, Selector: q.Facts.Selector, Removal: q.removal}
		if plan.Order, refusal = judged.Judge(); refusal != nil {
			refusal = q.rootCause(t, refusal)
		}
	}
	// Another removal explains a voter that is down, so it is the better thing to report.
	refusal = cmp.Or(q.othersAtWork(plan), refusal, q.outOfHand(t, plan), q.endpoint(t, &plan))
	if refusal != nil {
		return cluster.Plan{}, refusal
	}
	q.advise(t, &plan)
	plan.Seal()
	return plan, nil
}

func (q inquiry) draft(t target) cluster.Plan {
	own := q.belongings(t)
	plan := cluster.Plan{
		Cluster:    q.Facts.Cluster,
		Selector:   q.Facts.Selector,
		Goal:       t.goal,
		Subject:    cluster.Subject{Name: cmp.Or(q.Request.Host, t.row.Name()), MemberID: t.id, Names: own.Names().With(t.names...)},
		Evidence:   t.evidence,
		Membership: q.etcd.Membership,
		Authority:  q.etcd.Authority,
		Health:     t.row.Condition.Health,
		Leads:      t.row.Leader,
		Before:     quorum.Tolerance(q.etcd, 0),
		After:      quorum.Tolerance(q.etcd, t.id),
		Host:       t.host,
		Node:       own.Node,
		Objects:    own.Objects(),
		Backup:     t.goal == cluster.RemoveMember && !q.Request.NoBackup,
		Wipe:       t.host != nil && q.Request.Reset,
	}
	plan.Subject.Name = cmp.Or(plan.Subject.Name, own.Name(), "member "+t.id.String())
	for _, row := range q.rows {
		if row.Host != nil && row.MemberID() != t.id {
			plan.Others = append(plan.Others, *row.Host)
		}
	}
	plan.Others = append(plan.Others, filter(q.hosts, func(host cluster.Host) bool {
		return host.ServesAPI && q.etcd.Foreign[host.Key] == "" && (t.named == nil || !t.named.SameMachine(host))
	})...)
	if t.host == nil {
		plan.Leases = filter(own.Companions, func(companion cluster.Companion) bool { return !companion.Renewed.IsZero() })
	}
	running := t.host != nil && t.host.Service != nil && t.host.Service.Active
	// A controller's kubelet goes blind with its member.
	sighted := t.goal == cluster.RemoveWorker || plan.Health == cluster.Healthy
	plan.KubeletDead = own.Node != nil && (!running || !sighted || own.Node.Ready == "Unknown")

	mayStart := running || t.host != nil && t.host.Service != nil && t.host.Service.Enabled
	hold := q.Snapshot.Claim.Hold
	plan.Idle = t.goal == cluster.CleanUp && len(plan.Objects) == 0 && !mayStart && !plan.Wipe && (hold == nil || !hold.Subject.Is(plan.Subject))
	return plan
}

// rootCause replaces a quorum refusal if a survivor's health is unknown only for want of access.
func (q inquiry) rootCause(t target, refusal *cluster.Refusal) *cluster.Refusal {
	if refusal.Code != cluster.WouldLoseQuorum && refusal.Code != cluster.OtherVoterDown {
		return refusal
	}
	for _, member := range quorum.Ailing(q.etcd, t.id) {
		row, _ := q.rowOf(member.ID)
		if row.Host != nil || row.Condition.Health == cluster.Dead {
			continue
		}
		switch listed := q.entriesFor(row, t.named); {
		case len(listed) == 0:
			return q.notInInventory(row)
		case listed[0].Denied:
			return hostProblem(listed[0]).Because(fmt.Sprintf("%s must prove its health before another member goes", row))
		}
	}
	return refusal.Because(q.unreachedHosts()...)
}

// othersAtWork refuses while anything else is being removed, by us or by the distribution.
func (q inquiry) othersAtWork(plan cluster.Plan) *cluster.Refusal {
	if plan.Idle {
		return nil
	}
	for _, row := range filter(q.rows, hasMember) {
		for _, record := range row.Records {
			if record.Leave && row.MemberID() != plan.Subject.MemberID {
				return cluster.Refuse(cluster.Busy, "another removal is under way: %s", asksToLeave(record)).
					Because(describeRows([]cluster.Row{row})...).
					Then("Wait until %s has left, then run the same command again. If it should stay:\n%s", row, clearLeave(record))
			}
		}
	}
	return claim.Vacant(q.Snapshot.Claim, plan.Subject, q.etcd.Membership, q.Facts.Selector)
}

// outOfHand refuses a target whose host or node is not ours to deal with.
func (q inquiry) outOfHand(t target, plan cluster.Plan) *cluster.Refusal {
	request := q.Request
	request.MemberID = t.id
	unseen := t.goal != cluster.RemoveMember && (t.named == nil || !t.named.Reached())
	var namesake *cluster.Node
	if t.goal == cluster.CleanUp && t.named != nil && t.named.Listing.Worker {
		namesake = q.workerNode(t.named.Listing.Hostname)
	}
	switch {
	case namesake != nil:
		request.Host = namesake.Name
		return cluster.Refuse(cluster.NoMatch, "only the inventory's name ties host %s to %s, which is at %s", t.named, namesake.Object, namesake.InternalIPs).
			Because(q.describeHost(*t.named)).
			Then("If that Node is the one that you mean, name it:\n%s", request.Command(q.Facts.Selector))
	case t.host != nil && t.host.EtcdRunning && (t.host.Service == nil || !t.host.Service.Active):
		return cluster.Refuse(cluster.Unsupported, "etcd runs on host %s outside the distribution's service, so it can be neither stopped nor started again", t.host).
			Because(q.describeHost(*t.host)).
			Then("Start the service, or stop that process by hand, then run the same command again.")
	case unseen && !q.Request.Gone && (q.Request.Reset && t.named != nil || plan.Node != nil && (plan.Node.Ready == "True" || t.goal == cluster.RemoveWorker)):
		refusal := cluster.Refuse(cluster.HostUnreachable, "no host in the inventory answers for %s", plan.Subject)
		if t.named != nil {
			refusal = hostProblem(*t.named)
		}
		request.Gone, request.Reset = true, false
		return refusal.Because(t.evidence[len(t.evidence)-1]).
			Then("Make the host reachable. Or, if it is dead for good:\n%s", request.Command(q.Facts.Selector))
	case t.goal != cluster.RemoveMember && t.host != nil && q.Request.Gone && !plan.Idle:
		request.Gone = false
		return cluster.Refuse(cluster.HostAlive, "host %s is not gone: it answers over SSH", t.host).
			Because(t.evidence...).
			Then("Leave out --gone, so that the host is stopped and stays out:\n%s", request.Command(q.Facts.Selector))
	}
	return nil
}
