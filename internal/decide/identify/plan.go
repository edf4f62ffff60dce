package identify

import (
	"cmp"
	"fmt"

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

// Plan decides what a request means, and whether it is safe. The plan lacks only what takes
// further reads about the host that it finds: its dependants, its Machine, and the forecast of its drain.
func Plan(findings observed.Findings) (op.Plan, *reason.Reason) {
	return inquire(findings).plan()
}

func (q inquiry) plan() (op.Plan, *reason.Reason) {
	if refusal := q.legible(); refusal != nil {
		return op.Plan{}, refusal
	}
	t, refusal := q.resolve()
	if refusal != nil {
		return op.Plan{}, refusal
	}
	plan := q.draft(t)
	if t.goal == op.RemoveMember {
		judged := quorum.Case{Etcd: q.etcd, Target: t.id, WasDead: plan.Health == raft.Dead, Request: q.Request, Removal: q.removal}
		if plan.Order, refusal = judged.Judge(); refusal != nil {
			refusal = q.rootCause(t, refusal)
		}
	}
	// Another removal explains a voter that is down, so it is the better thing to report.
	refusal = cmp.Or(q.othersAtWork(plan), refusal, q.unstoppable(t, plan), q.outOfHand(t, plan),
		q.passedOver(t, plan), q.unwipeable(t, plan))
	if refusal != nil {
		return op.Plan{}, refusal
	}
	q.advise(t, &plan)
	plan.Seal()
	return plan, nil
}

func (q inquiry) draft(t target) op.Plan {
	own := q.belongings(t)
	plan := op.Plan{
		Cluster:  q.Facts.Cluster,
		Selector: q.Facts.Selector,
		Goal:     t.goal,
		Subject:  claims.Subject{Name: cmp.Or(q.Request.Host, t.row.Name()), MemberID: t.id, Names: own.Names().With(t.names...)},
		Evidence: t.evidence,
		Backup:   t.goal == op.RemoveMember && !q.Request.NoBackup,
		Wipe:     t.host != nil && q.Request.Reset,
		Voting: op.Voting{
			Membership: q.etcd.Membership,
			Authority:  q.etcd.Authority,
			Health:     t.row.Condition.Health,
			Leads:      t.row.Leader,
			Before:     quorum.Tolerance(q.etcd, 0),
			After:      quorum.Tolerance(q.etcd, t.id),
		},
		Hosts: op.Hosts{Host: t.host, Addresses: addresses(t, own)},
		NodeWork: op.NodeWork{
			Node:    cmp.Or(own.Node, q.nodeRunningOn(t.host)),
			Objects: own.Objects(),
		},
	}
	plan.Subject.Name = cmp.Or(plan.Subject.Name, own.Name(), "member "+t.id.String())
	for _, row := range q.rows {
		if row.Host != nil && row.MemberID() != t.id {
			plan.Others = append(plan.Others, *row.Host)
		}
	}
	plan.Others = append(plan.Others, filter(q.hosts, func(host hostinfo.Host) bool {
		return host.ServesAPI && q.etcd.Foreign[host.Key] == "" && (t.named == nil || !t.named.SameMachine(host))
	})...)
	if t.host == nil {
		plan.Leases = filter(own.Companions, func(companion k8s.Companion) bool { return !companion.Renewed.IsZero() })
	}
	running := t.host != nil && t.host.Service != nil && t.host.Service.Active
	// A controller's kubelet goes blind with its member, unless it reaches the API elsewhere.
	sighted := t.goal == op.RemoveWorker || plan.Health == raft.Healthy || running && kubeletLooksOut(t)
	plan.KubeletDead = plan.Node != nil && (!running || !sighted || plan.Node.Ready == "Unknown")

	mayStart := t.host != nil && t.host.Service != nil && !t.host.Retired()
	hold := q.Snapshot.Claim.Hold
	plan.Idle = t.goal == op.CleanUp && len(plan.Objects) == 0 && !mayStart && !plan.Wipe && (hold == nil || !hold.Subject.Is(plan.Subject))
	return plan
}

// rootCause replaces a quorum refusal if a survivor's health is unknown only for want of access.
func (q inquiry) rootCause(t target, refusal *reason.Reason) *reason.Reason {
	if refusal.Code != codes.WouldLoseQuorum && refusal.Code != codes.OtherVoterDown {
		return refusal
	}
	for _, member := range quorum.Unhealthy(q.etcd, t.id) {
		row, _ := q.rowOf(member.ID)
		if row.Host != nil || row.Condition.Health == raft.Dead {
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
