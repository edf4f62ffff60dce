package explain

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func (w Writer) machineFinding(problem reason.Problem) *op.Finding {
	switch p := problem.(type) {
	case reason.MachinesUnread:
		return machinesUnchecked(p.Error, "Fix that, then run the same command again.")
	case reason.MachinesElsewhere:
		return machinesUnchecked(ownedElsewhere(p.Example), nameManagement)
	case reason.MachineStuckAtProvider:
		return w.stuckAtProvider(p)
	case reason.MachineStuckAtNode:
		return w.stuckAtNode(p)
	}
	return nil
}

func machinesUnchecked(why, repair string) *op.Finding {
	return &op.Finding{
		Subject: "the Machines", Message: "the Machines were not checked", Evidence: []string{why}, Repair: repair,
	}
}

func (w Writer) stuckAtProvider(p reason.MachineStuckAtProvider) *op.Finding {
	m, state := p.State.Machine, "has failed"
	if m.Deleting {
		state = "is being deleted"
	}
	finding := &op.Finding{
		Subject: m.String(), Evidence: slices.Concat(deletionLines(m), instanceLines(p.State)),
		Message: fmt.Sprintf("%s %s, and %s", m.Object, state, instanceWords[p.State.Instance]),
	}
	note := func(line string) { finding.Evidence = append(finding.Evidence, line) }
	if len(m.Skips) > 0 && m.Node == "" {
		note("annotation " + m.Skips[0] + " does not help, since there is no node to drain")
	}
	if obstacle := w.Refusal(p.Obstacle); obstacle != nil {
		if obstacle.Code == codes.ManagedElsewhere {
			note(obstacle.Message)
		}
		finding.Repair = obstacle.Next
		return finding
	}

	if len(p.Others) > 0 {
		finding.Message += fmt.Sprintf("; the same goes for %d more of MachineSet %s", len(p.Others), m.Owner.Set)
		note("the others: " + english.Few(p.Others, mostMachines))
	}
	finding.Repair = "Drop the finalizer that waits for the instance. " +
		"A VM that the provider never recorded would leak:\n" + w.RemoveCommand(p.Release)
	if p.ReplacedBy != nil {
		note(ownerReplaces(*p.ReplacedBy))
		finding.Repair = correctTemplate(*p.ReplacedBy, m.ControlPlane) + "\n" + finding.Repair
	}
	return finding
}

func (w Writer) stuckAtNode(p reason.MachineStuckAtNode) *op.Finding {
	m := p.State.Machine
	finding := &op.Finding{
		Subject: m.String(), Evidence: slices.Concat(deletionLines(m), providerLines(p.State)),
		Message: fmt.Sprintf("%s of node %s is being deleted, and is at %s", m.Object, m.Node, m.Stage),
		Repair:  "Give it time, or clear what it waits for. To follow it:\n" + onMachine("describe", m.Ref()),
	}
	note := func(lines ...string) { finding.Evidence = append(finding.Evidence, lines...) }
	if p.NodeReused {
		note("the Node of that name is now another's, " +
			"and this Machine's controller cordons it and will delete it all the same")
	}
	if p.Drain != nil {
		note(DrainBlockers(*p.Drain)...)
		for _, returner := range p.Drain.Returning.Items {
			note(fmt.Sprintf("%s lands on node %s again after each eviction, through %s, "+
				"so the drain never finds the node empty", returner.Owner, m.Node, returner.Through))
		}
	}
	if p.EndDrain {
		finding.Repair = "Once only those pods are left, end the drain:\n" +
			onMachine("annotate", m.Ref(), k8s.SkipDrain+"=true")
	}
	if member := p.ControlPlane; member != nil {
		note(machineMembership(*member))
		note(unsafeShortCuts(m, *member)...)
		finding.Repair = w.removeMachineNode(*member)
	}
	if p.Occupied != nil {
		note(w.Refusal(p.Occupied).Message)
		finding.Repair = "First clear the node: its removal would lose that.\n" + finding.Repair
	}
	return finding
}

// machineMembership says whether a Machine's host is still in etcd.
func machineMembership(known reason.MachineMember) string {
	const likely = "which is therefore likely a voter; only etcd knows"
	switch {
	case known.Member != nil && known.Member.Learner:
		return fmt.Sprintf("member %s is still a learner in etcd", known.Member)
	case known.Member != nil:
		return fmt.Sprintf("member %s is still a voter in etcd, and is %s", known.Member, known.Health)
	case known.Absent:
		return "etcd has no member of its name or address"
	case known.Listed != 0:
		return fmt.Sprintf("%s still lists member %s at its address, %s", known.Roster, known.Listed, likely)
	case known.Named != "":
		return fmt.Sprintf("its Node still names etcd member %s, %s", known.Named, likely)
	}
	return "it may still be a voter; only etcd knows"
}

// unsafeShortCuts warns of the usual ways to hurry a deletion, while the Machine's host may be a member.
func unsafeShortCuts(m k8s.Machine, known reason.MachineMember) (lines []string) {
	switch {
	case known.Absent:
		return nil
	case m.API == k8s.OpenShiftAPI:
		return []string{"annotation " + k8s.SkipOpenShiftDrain + " is not safe: " +
			"it skips the quorum hook too, so the instance would be destroyed as a voter"}
	case m.Stage == k8s.StageDrain, m.Stage == k8s.StageVolumeDetach:
		lines = []string{"a hook that would remove the member runs only after this stage"}
	}
	if known.Named != "" {
		return append(lines, "kubectl delete node "+m.Node+" is not safe unchecked: "+
			"it removes the member with no proof that the other voters are healthy")
	}
	return append(lines, "kubectl delete node "+m.Node+" would end the drain, and would not remove the member")
}

// removeMachineNode is the repair for a control-plane Machine.
func (w Writer) removeMachineNode(known reason.MachineMember) string {
	if known.NoInventory {
		w.Selector = append([]string{"-c", "INVENTORY"}, w.Selector...)
	}
	lead := "Remove the node."
	if known.Remove.Gone {
		lead = "If the host is dead for good, remove the node."
	}
	return lead + " That proves quorum, takes the member out of etcd, and then lets the Machine go:\n" +
		w.RemoveCommand(known.Remove)
}
