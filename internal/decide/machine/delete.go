package machine

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// The annotations by which a Machine's controller skips a stage.
const (
	SkipDrain          = "machine.cluster.x-k8s.io/exclude-node-draining"
	SkipVolumeWait     = "machine.cluster.x-k8s.io/exclude-wait-for-node-volume-detach"
	SkipOpenShiftDrain = "machine.openshift.io/exclude-node-draining"
)

// Move is the next thing to do to a Machine. One of its fields is set.
type Move struct {
	Delete   bool
	Annotate []string
	// Waiting says what for.
	Waiting string
}

// Changes reports whether the move is more than a wait.
func (m Move) Changes() bool { return m.Delete || len(m.Annotate) > 0 }

// Next decides how to move the plan's Machine on, once the member has left. The snapshot must
// have a quorum read that was made after the Machine was read.
func Next(plan op.Plan, m k8s.Machine, now observed.Snapshot) (Move, *reason.Reason) {
	members := now.Etcd.Membership
	if !now.Etcd.Quorum {
		return Move{Waiting: "no quorum confirms that the member is gone"}, nil
	}
	if members.Has(plan.Subject.MemberID) {
		return Move{}, op.Refuse(codes.WorkLeft, "%s is a member again, as after a restored backup", plan.Subject).Then("Check the cluster.")
	}
	// OpenShift's etcd operator can add the host back as a learner until its Machine is marked deleted.
	// After that, it removes the learner itself.
	if back := returned(plan, m, members); back != nil {
		if !m.Deleting && back.Learner && slices.ContainsFunc(m.Hooks, isPreDrain) && m.API == k8s.OpenShiftAPI {
			return Move{Delete: true}, nil
		}
		return Move{Waiting: fmt.Sprintf("member %s has joined at its address", back)}, nil
	}
	if usurped(plan, m, now) {
		return Move{}, op.Refuse(codes.WorkLeft, "node %s is now another host's, and the controller of %s would delete it", m.Node, m.Object).
			Then("Have the new host join under another name.")
	}

	var skips []string
	switch {
	case m.API == k8s.ClusterAPI && (plan.KubeletDead || plan.Node == nil):
		skips = []string{SkipDrain, SkipVolumeWait}
	case m.API == k8s.ClusterAPI:
		skips = []string{SkipDrain}
	case m.Deleting && !slices.ContainsFunc(m.Hooks, isPreDrain):
		// This one skips every pre-drain hook too, so it waits until their owners have lifted them.
		skips = []string{SkipOpenShiftDrain}
	}
	if skips = slices.DeleteFunc(skips, func(skip string) bool { return slices.Contains(m.Skips, skip) }); len(skips) > 0 {
		return Move{Annotate: skips}, nil
	}
	if !m.Deleting {
		return Move{Delete: true}, nil
	}
	return Move{Waiting: string(m.Stage)}, nil
}

func isPreDrain(hook k8s.MachineHook) bool { return hook.Stage == k8s.StagePreDrainHook }

// returned finds a member that has joined at the host's address since the plan was made.
func returned(plan op.Plan, m k8s.Machine, members raft.Membership) *raft.Member {
	former, _ := plan.Membership.Member(plan.Subject.MemberID)
	addresses := m.Addresses.With(former.PeerAddresses()...)
	if plan.Node != nil {
		addresses = addresses.With(plan.Node.InternalIPs...)
	}
	return find(members.Members, func(member raft.Member) bool {
		return !plan.Membership.Has(member.ID) && addresses.Meets(member.PeerAddresses())
	})
}

// usurped reports whether the Machine's node name has passed to a successor. Both controllers delete
// the Node by its name.
func usurped(plan op.Plan, m k8s.Machine, now observed.Snapshot) bool {
	node := find(now.Nodes, func(node k8s.Node) bool { return node.Name == m.Node })
	doomed, _ := identify.Remains(plan, now)
	return node != nil && !slices.ContainsFunc(doomed, func(object k8s.Object) bool { return object.UID == node.UID })
}

// Overdue words a Machine that is still there when the time is up.
func Overdue(m k8s.Machine, waiting string) *reason.Reason {
	refusal := op.Refuse(codes.WorkLeft, "%s is still there", m.Object)
	if waiting != "" && waiting != string(m.Stage) {
		refusal.Because(waiting)
	}
	if m.Deleting {
		refusal.Because(Standing(m)...)
	}
	return refusal.Because(complaints(m)...).Then("Find out why its controller has not let go: unseat lifts no hook, and no finalizer but the one in its plan.")
}
