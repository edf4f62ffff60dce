package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Plan decides what a request means, and whether it is safe. The plan lacks only what takes
// further reads about the host that it finds: its dependants, its Machine, and the forecast of its drain.
func Plan(findings observed.Findings) (op.Plan, *reason.Reason) {
	return inquire(findings).plan()
}

func (q inquiry) plan() (op.Plan, *reason.Reason) {
	if quorum.CorruptMember(q.etcd) != 0 {
		return q.planUnderAlarm()
	}
	if refusal := q.usable(); refusal != nil {
		return op.Plan{}, refusal
	}
	t, refusal := q.resolve()
	if refusal != nil {
		return op.Plan{}, refusal
	}
	plan := q.draft(t)
	if t.goal == op.RemoveMember {
		plan.Order, refusal = q.judgeQuorum(t)
	}
	// Another removal explains a voter that is down, so it is the better thing to report.
	if refusal = cmp.Or(q.otherRemoval(plan), refusal, q.hostObstacle(t, plan)); refusal != nil {
		return op.Plan{}, refusal
	}
	plan.Remarks = slices.Concat([]op.Remark{t.evidence}, q.warnings(t, plan), q.followUps(t, plan))
	if sick := sickness(t, plan); sick != nil {
		if plan.Remarks = append(plan.Remarks, *sick); sick.Postponed {
			plan.Order = op.LeaveFirst
		}
	}
	plan.Seal()
	return plan, nil
}

func (q inquiry) draft(t target) op.Plan {
	own := q.objectsOf(t)
	plan := op.Plan{
		Cluster:  q.Facts.Cluster,
		Selector: q.Facts.Selector,
		Goal:     t.goal,
		Subject: claims.Subject{
			Name:     cmp.Or(q.Request.Host, t.row.Name(), own.Name(), "member "+t.id.String()),
			MemberID: t.id,
			Names:    own.Names().With(t.names...),
		},
		Backup: t.goal == op.RemoveMember && !q.Request.NoBackup,
		Wipe:   t.host != nil && q.Request.Reset,
		Voting: op.Voting{
			Membership: q.etcd.Membership,
			Authority:  q.etcd.Authority,
			Health:     t.row.Condition.Health,
			Leads:      t.row.Leader,
			Before:     quorum.Tolerance(q.etcd, 0),
			After:      quorum.Tolerance(q.etcd, t.id),
		},
		Hosts: op.Hosts{Host: t.host, Others: q.otherHosts(t), Addresses: addresses(t, own)},
		NodeWork: op.NodeWork{
			Node:    cmp.Or(own.Node, q.nodeRunningOn(t.host)),
			Objects: own.Objects(),
		},
	}
	if entry := q.entryOf(t); entry != nil {
		plan.Entry = entry.Key
	}
	if t.host == nil {
		plan.Leases = lists.Filter(own.Companions, func(companion k8s.Companion) bool { return !companion.Renewed.IsZero() })
	}
	plan.KubeletDead = plan.Node != nil && !kubeletWorks(t, *plan.Node)

	mayStart := t.host != nil && t.host.Service != nil && !t.host.Retired()
	workLeft := len(plan.Objects) > 0 || mayStart || plan.Wipe || q.claimIsFor(plan.Subject)
	plan.Idle = t.goal == op.CleanUp && !workLeft
	return plan
}

// otherHosts returns the hosts of the other members, and those that only serve the API.
func (q inquiry) otherHosts(t target) (others []hostinfo.Host) {
	for _, row := range q.otherMembers(t.id) {
		if row.Host != nil {
			others = append(others, *row.Host)
		}
	}
	return append(others, lists.Filter(q.hosts, func(host hostinfo.Host) bool {
		isNamed := t.named != nil && t.named.SameMachine(host)
		return host.ServesAPI && !q.etcd.IsForeign(host) && !isNamed
	})...)
}

// addresses returns those that the cluster has for the target. Of a member that is gone, only its
// leftover objects and the inventory still know any.
func addresses(t target, own observed.Row) netname.Names {
	known := t.row.Addresses().With(own.Addresses()...)
	if t.goal == op.CleanUp && t.named != nil {
		known = known.With(t.named.Listing.Addresses()...)
	}
	return known
}

// judgeQuorum says in which order a member can go, or why it cannot.
func (q inquiry) judgeQuorum(t target) (op.Order, *reason.Reason) {
	order, why := quorum.Case{
		Etcd:      q.etcd,
		Target:    t.id,
		WasDead:   t.row.Condition.Health == raft.Dead,
		Request:   q.asked(),
		Removal:   q.removal,
		Unreached: q.unreachedProblems(),
	}.Judge()
	if why != nil && (why.Code == codes.WouldLoseQuorum || why.Code == codes.OtherVoterDown) {
		why = cmp.Or(q.voterOutOfReach(t), q.lapsedCertificates(t.host), why)
	}
	return order, why
}

// voterOutOfReach refuses if another voter's health is unknown only for want of access to its host.
func (q inquiry) voterOutOfReach(t target) *reason.Reason {
	for _, member := range quorum.Unhealthy(q.etcd, t.id) {
		row, _ := q.rowOf(member.ID)
		if row.Host != nil || row.Condition.Health == raft.Dead {
			continue
		}
		switch listed := q.entriesFor(row, t.named); {
		case len(listed) == 0:
			return reason.Of(q.notInInventory(row))
		case listed[0].Denied:
			return reason.Of(reason.VoterAccessDenied{Host: q.seen(listed[0]), Member: member})
		}
	}
	return nil
}
