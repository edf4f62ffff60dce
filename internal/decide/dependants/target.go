package dependants

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Target is a host that is to go, or has gone.
type Target struct {
	Subject claims.Subject
	// Host is nil unless a machine is proved to be the subject's.
	Host *hostinfo.Host
	Node *k8s.Node
	// Ways holds the names and addresses that it goes by. Those that another host has too count for nothing.
	Ways netname.Names
	// Taken holds the addresses and names of the other members.
	Taken netname.Names
	// Authority is the fingerprint of the cluster's certificate authority.
	Authority string
	// HasAPI means that it runs an API server or may have, and Serving that clients can still use that.
	HasAPI, Serving bool
	// Left means that it is out of the cluster already.
	Left bool
	// Repointed means that the run will move all that it can, so that only the rest counts.
	Repointed bool
	// Earlier and Later hold the other hosts of its batch.
	Earlier, Later []Target
}

// TargetOf returns the host that a plan removes.
func TargetOf(plan op.Plan) Target {
	target := Target{
		Subject: plan.Subject, Host: plan.Host, Node: plan.Node, Authority: plan.Authority,
		Ways:   plan.Addresses.With(plan.Subject.Names...),
		HasAPI: plan.Goal != op.RemoveWorker, Left: plan.Goal == op.CleanUp,
	}
	for _, member := range plan.Membership.Members {
		if member.ID == plan.Subject.MemberID {
			target.Ways = target.Ways.With(member.PeerAddresses()...).With(member.Name)
		} else {
			target.Taken = target.Taken.With(member.PeerAddresses()...).With(member.Name)
		}
	}
	if plan.Node != nil {
		target.Ways = target.Ways.With(plan.Node.InternalIPs...)
	}
	if host := plan.Host; host != nil {
		target.HasAPI = plan.Goal == op.RemoveMember || !host.Worker || host.ServesAPI
		target.Serving = target.HasAPI && plan.Goal != op.CleanUp && plan.Health != raft.Dead
	}
	return target
}

// Removed returns the target as it is once its removal is over.
func (t Target) Removed() Target {
	t.Serving, t.Left = false, true
	return t
}

// Is reports whether a host is the target's machine.
func (t Target) Is(host hostinfo.Host) bool {
	return t.Host != nil && (t.Host.Key == host.Key || t.Host.SameMachine(host))
}

// NodeName returns the name that add-ons know it by, which outlasts its Node.
func (t Target) NodeName() string {
	switch {
	case t.Node != nil:
		return t.Node.Name
	case t.Host != nil:
		return t.Host.NodeName
	}
	return ""
}

// Floating returns the floating addresses that it holds.
func (t Target) Floating() netname.Names {
	if t.Host == nil {
		return nil
	}
	return t.Host.Held()
}

// ways leaves out what can move to another host, and what leads each host to itself.
func (t Target) ways() netname.Names {
	ways, host := t.Ways, cmp.Or(t.Host, &hostinfo.Host{})
	ways = ways.With(slices.Concat(host.Addresses, host.Names(), host.Listing.Addresses())...)
	return lists.Filter(ways, func(way string) bool { return !host.Floating.Has(way) && !netname.IsLoopback(way) })
}
