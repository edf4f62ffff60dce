package identify

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// Plan decides what a request means, and whether it is safe. The plan lacks only what takes
// further reads about the host that it finds: its dependants, its Machine, and the forecast of its drain.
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
	refusal = cmp.Or(q.othersAtWork(plan), refusal, q.unstoppable(t, plan), q.outOfHand(t, plan),
		q.passedOver(t, plan), q.unwipeable(t, plan))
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
		Addresses:  addresses(t, own),
		Node:       cmp.Or(own.Node, q.nodeRunningOn(t.host)),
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
	// A controller's kubelet goes blind with its member, unless it reaches the API elsewhere.
	sighted := t.goal == cluster.RemoveWorker || plan.Health == cluster.Healthy || running && kubeletLooksOut(t)
	plan.KubeletDead = plan.Node != nil && (!running || !sighted || plan.Node.Ready == "Unknown")

	mayStart := t.host != nil && t.host.Service != nil && !t.host.Retired()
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
