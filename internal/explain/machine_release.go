package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func (w Writer) machineReleaseRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.NoSuchMachine:
		what := "Machine"
		if f.OfSet {
			what = "Machine of a MachineSet"
		}
		return say("%s has no %s %s", cmp.Or(f.Management, "cluster "+f.Cluster), what, f.Name).
			Because("Machines with no node: " + cmp.Or(english.Few(f.WithoutNode, mostMachines), "none")).
			Then("Check the name. If another cluster manages the Machine, name that one with --management-kubeconfig.")
	case reason.MachineInBothAPIs:
		return say("both %s and %s have a Machine %s", f.Machines[0].API, f.Machines[1].API, f.Machines[0]).
			Then("Delete the one that you mean:\n%s", deleteEither(f.Machines))
	case reason.InstanceCouldLeak:
		return say("%s %s, so dropping its finalizer could leak a VM",
			f.State.Machine.Object, instanceWords[f.State.Instance]).
			Because(instanceLines(f.State)...).Then("%s", w.providerRepair(f.State))
	case reason.MachineHeld:
		return say("Machine %s %s, but %s", f.Machine, instanceWords[k8s.InstanceNever], machineHold(f)).
			Then("That is not for unseat to drop. Have its owner let go, then run the same command again. "+
				"To see the Machine:\n%s",
				onMachine("describe", f.Machine))
	case reason.ReleaseNeedsConsent:
		return w.releaseNeedsConsent(f)
	case reason.ReleaseChanged:
		return say("Machine %s is no longer held by what the plan pinned", f.Machine).Then("Run the same command again.")
	}
	return nil
}

func machineHold(f reason.MachineHeld) string {
	finalizers := strings.Join(f.Holder.Finalizers, ", ")
	switch f.By {
	case reason.HeldByHook:
		return "it is held by " + hookName(f.Hook)
	case reason.HeldWithoutInfrastructure:
		return "it has no infrastructure object to wait for"
	case reason.HeldByUnclearFinalizer:
		return fmt.Sprintf("%s has no one finalizer of its provider's among [%s]", f.Holder, finalizers)
	default:
		return fmt.Sprintf("it is not held by finalizer %s; it has [%s]", f.Finalizer, finalizers)
	}
}

func (w Writer) releaseNeedsConsent(f reason.ReleaseNeedsConsent) *op.Refusal {
	plan := w.Plan(op.Plan{Remarks: f.Remarks})
	refusal := say("removing %s drops finalizer %s, and a VM could leak", f.Request.Subject(), f.Finalizer).
		Because(plan.Evidence...).Because(plan.Warnings...)
	var needed []string
	if !f.Request.Release {
		needed = append(needed, "--release")
	}
	if f.NotDeleting != nil {
		needed = append(needed, "--reset")
		refusal.Because(fmt.Sprintf("Machine %s is not being deleted yet, and deleting one takes the same consent as a wipe",
			f.NotDeleting))
	}
	return refusal.Then("To consent:\n%s", w.RemoveCommand(f.Request, needed...))
}

// providerRepair says how to let the provider delete an instance itself.
func (w Writer) providerRepair(state reason.MachineState) string {
	m := state.Machine
	describe, edit := onMachine("describe", m.Ref()), onMachine("edit", m.Ref())
	if infra := m.Infrastructure; infra != nil {
		edit = kubectlOn("edit", infra.Group, infra.Object)
	}
	switch {
	case state.Instance == k8s.InstanceUnknown:
		return "Give its controller time, or repair its access to the provider, " +
			"so that it can look for the instance and delete it. To follow that:\n" + describe
	case len(m.Errors)+len(m.Events) > 0:
		return "Put back the settings under which the instance was made, such as its zone, " +
			"and repair the provider's access. Its controller then deletes it:\n" + edit
	case m.Deleting:
		return "Its controller deletes the instance. To see what that waits for:\n" + describe
	case m.ControlPlane && m.Node != "":
		return "Remove its node, which takes the member out of etcd first:\n" +
			w.withoutSelector().Command("remove", m.Node, "-c", "INVENTORY")
	}
	return "Have its controller delete it, with the instance:\n" + onMachine("delete", m.Ref())
}

func machineReleaseRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.NeverHadInstance:
		lines := []string{fmt.Sprintf("Machine %s %s", r.First.Machine.Ref(), instanceWords[k8s.InstanceNever])}
		lines = append(lines, instanceLines(r.First)...)
		if len(r.Others) > 0 {
			lines = append(lines, "nor had "+english.Few(r.Others, mostMachines))
		}
		return lines, true
	case reason.ProviderNotAsked:
		return oneLine("the provider is not asked: if it made an instance that it never recorded, " +
			"that VM leaks, and stays until someone deletes it there")
	case reason.OwnerRemakesMachines:
		return oneLine("%s", ownerReplaces(r.Owner))
	case reason.MachinesLeftAlone:
		return oneLine("left alone, since each has or may have an instance, or waits for something else: %s",
			english.Few(r.Names, mostMachines))
	case reason.CorrectTemplate:
		return oneLine("%s", correctTemplate(r.Owner, r.ControlPlane))
	case reason.MoreMachines:
		return oneLine("Run the same command again for the other %d Machines.", r.Count)
	case reason.CheckProvider:
		return oneLine("Check that the provider has no VM for %s.", english.Few(r.Names, mostMachines))
	}
	return nil, false
}
