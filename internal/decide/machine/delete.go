package machine

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Move is the next thing to do to a Machine. One of its fields is set.
type Move struct {
	Delete   bool
	Annotate []string
	Waiting  k8s.MachineWait
}

// Changes reports whether the move is more than a wait.
func (m Move) Changes() bool { return m.Delete || len(m.Annotate) > 0 }

// Next decides how to move the plan's Machine on, once the member has left. The snapshot must
// have a quorum read that was made after the Machine was read.
func Next(plan op.Plan, m k8s.Machine, now observed.Snapshot) (Move, *reason.Reason) {
	members := now.Etcd.Membership
	if !now.Etcd.Quorum {
		return Move{Waiting: k8s.MachineWait{Quorum: true}}, nil
	}
	if members.Has(plan.Subject.MemberID) {
		return Move{}, reason.Of(reason.MachineIsMemberAgain{Subject: plan.Subject})
	}
	// OpenShift's etcd operator can add the host back as a learner until its Machine is marked deleted.
	// After that, it removes the learner itself.
	if back := rejoined(plan, m, members); back != nil {
		if !m.Deleting && back.Learner && slices.ContainsFunc(m.Hooks, isPreDrain) && m.API == k8s.OpenShiftAPI {
			return Move{Delete: true}, nil
		}
		return Move{Waiting: k8s.MachineWait{Joined: back}}, nil
	}
	if nodeNameReused(plan, m, now) {
		return Move{}, reason.Of(reason.MachineNodeReused{Machine: m.Ref(), Node: m.Node})
	}

	var skips []string
	switch {
	case m.API == k8s.ClusterAPI && (plan.KubeletDead || plan.Node == nil):
		skips = []string{k8s.SkipDrain, k8s.SkipVolumeWait}
	case m.API == k8s.ClusterAPI:
		skips = []string{k8s.SkipDrain}
	case m.Deleting && !slices.ContainsFunc(m.Hooks, isPreDrain):
		// This one skips every pre-drain hook too, so it waits until their owners have lifted them.
		skips = []string{k8s.SkipOpenShiftDrain}
	}
	skips = slices.DeleteFunc(skips, func(skip string) bool { return slices.Contains(m.Skips, skip) })
	if len(skips) > 0 {
		return Move{Annotate: skips}, nil
	}
	if !m.Deleting {
		return Move{Delete: true}, nil
	}
	return Move{Waiting: k8s.MachineWait{Stage: m.Stage}}, nil
}

func isPreDrain(hook k8s.MachineHook) bool { return hook.Stage == k8s.StagePreDrainHook }

// rejoined finds a member that has joined at the host's address since the plan was made.
func rejoined(plan op.Plan, m k8s.Machine, members raft.Membership) *raft.Member {
	former, _ := plan.Membership.Member(plan.Subject.MemberID)
	addresses := m.Addresses.With(former.PeerAddresses()...)
	if plan.Node != nil {
		addresses = addresses.With(plan.Node.InternalIPs...)
	}
	return find(members.Members, func(member raft.Member) bool {
		return !plan.Membership.Has(member.ID) && addresses.Meets(member.PeerAddresses())
	})
}

// nodeNameReused reports whether the Machine's node name has passed to a successor. Both controllers delete
// the Node by its name.
func nodeNameReused(plan op.Plan, m k8s.Machine, now observed.Snapshot) bool {
	node := find(now.Nodes, func(node k8s.Node) bool { return node.Name == m.Node })
	doomed, _ := identify.Remains(plan, now)
	return node != nil && !slices.ContainsFunc(doomed, func(object k8s.Object) bool { return object.UID == node.UID })
}

// Overdue is the reason for a Machine that is still there when the time is up.
func Overdue(m k8s.Machine, waiting k8s.MachineWait) *reason.Reason {
	return reason.Of(reason.MachineRemains{State: stateOf(m), Waiting: waiting})
}
