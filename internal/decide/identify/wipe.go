package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// unwipeable refuses a reset that would wipe nothing, although the subject's data may still exist.
func (q inquiry) unwipeable(t target, plan op.Plan) *reason.Reason {
	// With Machines, a reset also means deleting the Machine, which needs no host.
	hasMachines := slices.ContainsFunc(q.Snapshot.Nodes, func(node k8s.Node) bool { return node.Machine != "" })
	if !q.Request.Reset || plan.Wipe || q.Request.Gone || hasMachines {
		return nil
	}
	request := q.Request
	request.MemberID, request.Reset = t.id, false
	hasOwnMember := func(host hostinfo.Host) bool { return q.ownID(host) != 0 }
	switch {
	case t.named == nil && t.goal == op.CleanUp && slices.ContainsFunc(q.namedHosts(), hasOwnMember):
		return nil // the name has passed to a successor, so the request is a replay
	case t.named == nil:
		return reason.Of(reason.NoHostToWipe{Subject: plan.Subject, Identification: t.evidence, Request: request})
	case q.nothingToWipe(t, plan):
		return nil
	}
	return reason.Of(reason.WipeUnproved{
		Host: reason.LabelOf(*t.named), Subject: plan.Subject, Identification: t.evidence, Request: request,
	})
}

// nothingToWipe reports whether the host that the request names has shown that it lacks the subject's data.
func (q inquiry) nothingToWipe(t target, plan op.Plan) bool {
	host := t.named
	switch {
	case t.goal == op.RemoveWorker && host.MachineID == plan.Node.MachineID:
		// This system ran the kubelet, with files that we may not know. Only our own wipe leaves a fence.
		return host.Fence != nil && host.Authority == ""
	case t.goal == op.CleanUp && (q.ownID(*host) != 0 || q.etcd.IsForeign(*host)):
		return true // it has been installed again since
	}
	return host.Authority == "" && q.etcd.IdentityOf(*host).MemberID == 0
}
