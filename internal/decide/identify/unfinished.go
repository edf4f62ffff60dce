package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// passedOver refuses to stop a host while a Ready Node at its address is not the one that the plan
// drains. The pods of that Node would be stopped, or wiped, with no regard for their budgets.
func (q inquiry) passedOver(t target, plan op.Plan) *reason.Reason {
	if t.host == nil || plan.Idle {
		return nil
	}
	others := filter(q.hosts, func(host hostinfo.Host) bool { return !host.SameMachine(*t.host) })
	// Hosts behind one NAT, as under VirtualBox, all have the same address.
	addresses := filter(t.host.Addresses, func(address string) bool {
		shared := slices.ContainsFunc(others, func(other hostinfo.Host) bool { return other.Addresses.Has(address) })
		return !shared && !t.host.Floating.Has(address)
	})
	for _, node := range q.Snapshot.Nodes {
		drained := plan.Node != nil && plan.Node.Name == node.Name
		runsElsewhere := slices.ContainsFunc(others, func(other hostinfo.Host) bool { return other.NodeName == node.Name })
		if node.Ready != "True" || !node.InternalIPs.Meets(addresses) || drained || runsElsewhere {
			continue
		}
		return op.Refuse(codes.Ambiguous, "%s is Ready at the address of host %s, whose kubelet has no such name", node.Object, t.host).
			Because(q.describeHost(*t.host), "the name of its kubelet is "+cmp.Or(t.host.NodeName, "not known")).
			Then("If that Node's kubelet runs on this host, drain the Node and stop the kubelet. " +
				"Once the Node is no longer Ready, run the same command again.")
	}
	return nil
}

// unwipeable refuses --reset where it would wipe nothing, although the subject's data may still exist.
func (q inquiry) unwipeable(t target, plan op.Plan) *reason.Reason {
	// With Machines, a reset also means deleting the Machine, which needs no host.
	hasMachines := slices.ContainsFunc(q.Snapshot.Nodes, func(node k8s.Node) bool { return node.Machine != "" })
	if !q.Request.Reset || plan.Wipe || q.Request.Gone || hasMachines {
		return nil
	}
	request := q.Request
	request.MemberID, request.Reset = t.id, false
	withoutReset := request.Command(q.Facts.Selector)
	switch {
	case t.named == nil:
		return op.Refuse(codes.NotInInventory, "%s cannot be wiped, because the inventory has no host for it", plan.Subject).
			Because(t.evidence...).
			Then("Add its host to the inventory, and run the same command again. Or leave out --reset:\n%s", withoutReset)
	case q.nothingToWipe(t, plan):
		return nil
	}
	return op.Refuse(codes.NoIdentity, "host %s cannot be wiped, because nothing proves that its data is that of %s", t.named, plan.Subject).
		Because(t.evidence...).
		Then("Leave out --reset. If the host still has that data, wipe it by hand afterwards:\n%s", withoutReset)
}

// nothingToWipe reports whether the host that the request names has shown that it lacks the subject's data.
func (q inquiry) nothingToWipe(t target, plan op.Plan) bool {
	host := t.named
	switch {
	case t.goal == op.RemoveWorker && host.MachineID == plan.Node.MachineID:
		// This system ran the kubelet, with files that we may not know. Only our own wipe leaves a fence.
		return host.Fence != nil && host.Authority == ""
	case t.goal == op.CleanUp && (q.ownID(*host) != 0 || q.etcd.Foreign[host.Key] != ""):
		return true // it has been installed again since
	}
	return host.Authority == "" && q.etcd.IdentityOf(*host).MemberID == 0
}
