package admit

import (
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Withdrawal judges the removal of a newcomer's member, and says whether its host may be stopped before that.
func Withdrawal(etcd observed.Etcd, id raft.ID) (stopFirst bool, why *reason.Reason) {
	etcd.Alarms = nil // they bar no change of membership, and a newcomer must not stay because of one
	// A learner runs on until it is removed, since a request to promote it may still be on its way.
	member, _ := etcd.Member(id)
	if member.Learner {
		return false, nil
	}
	order, why := quorum.Case{Etcd: etcd, Target: id, Request: op.Request{AllowSingle: true, AllowDegraded: true}}.Judge()
	return order == op.StopFirst, why
}

// ObjectsOf returns the objects that a newcomer has made, and that are not being deleted. The plan has found no
// member and no Node with any of its names.
func ObjectsOf(newcomer joining.Newcomer, all observed.Objects) []k8s.Object {
	names := newcomer.Names()
	own := observed.Objects{
		Records:    lists.Filter(all.Records, func(record k8s.Record) bool { return names.Has(record.Name) }),
		Companions: lists.Filter(all.Companions, func(companion k8s.Companion) bool { return names.Has(companion.For) }),
		Nodes: lists.Filter(all.Nodes, func(node k8s.Node) bool {
			return names.Has(node.Name) && (node.MachineID == "" || node.MachineID == newcomer.Host.MachineID)
		}),
	}
	return lists.Filter(own.All(), func(object k8s.Object) bool { return !object.Deleting })
}

// Abandoned returns as much of the plan of the join that holds the claim as its undo needs.
func Abandoned(findings observed.Findings) op.Plan {
	hold, etcd := findings.Snapshot.Claim.Hold, findings.Snapshot.Etcd
	plan := op.Plan{
		Cluster: findings.Facts.Cluster, Goal: op.AddMember, Subject: hold.Subject, Join: &hold.Join.Newcomer,
		Voting: op.Voting{Membership: hold.Join.Before, Authority: etcd.Authority},
	}
	plan.Others = lists.Filter(findings.Controllers(), func(host hostinfo.Host) bool {
		return !host.SameMachine(plan.Join.Host) && host.Key != plan.Join.Host.Key
	})
	return plan
}
