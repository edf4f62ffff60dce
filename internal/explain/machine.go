package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func (w Writer) machineRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.ResetOfGoneHost:
		return say("gone and reset contradict each other: a host that is gone cannot be wiped, " +
			"and it has no Machine to delete").Then("Correct the request and start it again.")
	case reason.WorkerHasMachine:
		return say("worker %s is owned by Machine %s, whose controller drains and removes it", f.Subject, f.Machine).
			Then("Delete the Machine:\n%s", onMachine("delete", f.Machine))
	case reason.MachineNodeChanged:
		return say("node %s changed while the plan was made", f.Node).Then("Run the same command again.")
	case reason.MachineElsewhere:
		return say("%s", ownedElsewhere(f)).
			Then("%s Or delete the Machine there:\n%s", nameManagement, onMachine("delete", f.Machine))
	case reason.MachineMismatch:
		return say("node %s names %s, which does not name it back", f.Node, f.Machine.Object).
			Because(fmt.Sprintf("the Node has provider ID %q", f.ProviderID),
				fmt.Sprintf("the Machine has node %q and provider ID %q", f.Machine.Node, f.Machine.ProviderID)).
			Then("Check that %s manages the node. To see the Machine:\n%s",
				cmp.Or(f.Management, "this cluster"), onMachine("describe", f.Machine.Ref()))
	case reason.TwoMachines:
		return say("both Machine %s and Machine %s may be that of %s", f.Machines[0], f.Machines[1], f.Subject).
			Then("Delete the one that is out of date, then run the same command again:\n%s", deleteEither(f.Machines))
	case reason.MachinePaused:
		return say("Machine %s is paused, so something else is in charge of it", f.Machine).
			Then("Wait for whatever paused it or its cluster, such as a move or a migration. To see why:\n%s",
				onMachine("describe", f.Machine))
	case reason.MachineNeedsConsent:
		refusal := say("removing %s deletes Machine %s, and that destroys its instance and its disks", f.Subject, f.Machine)
		if f.ReplacedBy != nil {
			refusal.Because(ownerReplaces(*f.ReplacedBy))
		}
		return refusal.Then("Leave it all to the Machine's controllers:\n%s\nOr consent:\n%s",
			onMachine("delete", f.Machine), w.RemoveCommand(f.Again, "--reset"))
	case reason.MachineChanged:
		return say("Machine %s is no longer the one that the plan pinned", f.Machine).
			Then("Start again from fresh facts:\n%s", w.RemoveCommand(f.Again))
	case reason.VMsRunning:
		return say("node %s still runs virtual machine %s", f.Node, english.Few(f.VMs, mostMachines)).
			Because("its VirtualMachineInstance has not ended, and is on node " + f.Node + " or migrating there").
			Then("Migrate or stop each one, then run the same command again. On a dead node, stop it by force.")
	case reason.MachineIsMemberAgain:
		return say("%s is a member again, as after a restored backup", f.Subject).Then("Check the cluster.")
	case reason.MachineNodeReused:
		return say("node %s is now another host's, and the controller of Machine %s would delete it", f.Node, f.Machine).
			Then("Have the new host join under another name.")
	case reason.MachineRemains:
		refusal := say("%s is still there", f.State.Machine.Object)
		if f.Waiting.Quorum || f.Waiting.Joined != nil {
			refusal.Because(MachineWait(f.Waiting))
		}
		return refusal.Because(deletionLines(f.State.Machine)...).Because(providerLines(f.State)...).
			Then("Find out why its controller has not let go: unseat lifts no hook, and no finalizer but the one in its plan.")
	}
	return w.machineReleaseRefusal(facts)
}

func (w Writer) machineRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.MachineOwnsNode:
		return oneLine("Machine %s owns node %s", r.Machine, r.Node)
	case reason.MachineAlreadyDeleting:
		return oneLine("%s", markedDeleted(r.Machine))
	case reason.MachineGetsReplaced:
		return oneLine("%s, so this replaces the node and does not shrink the cluster", ownerReplaces(r.Owner))
	case reason.MachineHasHooks:
		var hooks []string
		for _, hook := range r.Hooks {
			hooks = append(hooks, hookName(hook))
		}
		return oneLine("Machine %s has %s, which the removal waits for and never lifts",
			r.Machine, strings.Join(hooks, " and "))
	case reason.WorkerBeingPromoted:
		return oneLine("Harvester is promoting node %s; "+
			"if its member joins before the leave, the run stops unless it has --replan", r.Node)
	case reason.WorkerMayBePromoted:
		return oneLine("once node %s is gone, Harvester promotes a worker if it has an eligible one, "+
			"so a member may join before the run ends", r.Node)
	}
	return machineReleaseRemark(remark)
}

// oneLine words a remark that takes one line.
func oneLine(format string, args ...any) ([]string, bool) {
	return []string{fmt.Sprintf(format, args...)}, true
}
