package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// OpenShiftFinalizer holds an OpenShift Machine until its provider confirms that the instance is gone.
const OpenShiftFinalizer = "machine.machine.openshift.io"

const leak = "the provider is not asked: if it made an instance that it never recorded, that VM leaks, and stays until someone deletes it there"

// PlanRelease plans the release of the Machines that a request names.
func PlanRelease(request op.Request, selector []string, seen k8s.MachineSurvey) (op.Plan, *reason.Reason) {
	s := survey{seen}
	plan := op.Plan{Cluster: request.Cluster, Selector: selector, Goal: op.ReleaseMachines, Subject: request.Subject()}
	machines, refusal := s.named(request)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	var spared []string
	var firstRefusal *reason.Reason
	var grounds []string
	for _, m := range machines {
		m = s.traced(m)
		release, refusal := releaseOf(m)
		switch {
		case refusal != nil && request.MachineSet == "":
			return op.Plan{}, refusal
		case refusal != nil:
			// A set has good Machines beside the bad ones. Once the bad ones are released, those are no news.
			if spared = append(spared, m.Name); m.Deleting || m.Node == "" || !slices.Contains(s.ReleasedSets, netname.Canonical(request.MachineSet)) {
				firstRefusal = cmp.Or(firstRefusal, refusal)
			}
			continue
		}
		if _, why := InstanceOf(m); len(plan.Releases) == 0 {
			grounds = slices.Concat(why, complaints(m))
		}
		plan.Releases = append(plan.Releases, release)
		if line := replacement(m); line != "" && !slices.Contains(plan.Warnings, line) {
			plan.Warnings, plan.FollowUps = append(plan.Warnings, line), append(plan.FollowUps, stopRemaking(m))
		}
	}
	if len(plan.Releases) == 0 && firstRefusal != nil {
		return op.Plan{}, firstRefusal
	}
	if len(spared) > 0 {
		plan.Warnings = append(plan.Warnings, "left alone, since each has or may have an instance, or waits for something else: "+few(spared))
	}
	if more := len(plan.Releases) - op.MostMachines; more > 0 {
		plan.Releases = plan.Releases[:op.MostMachines]
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf("Run the same command again for the other %d Machines.", more))
	}
	if plan.Idle = len(plan.Releases) == 0; !plan.Idle {
		explainRelease(&plan, grounds)
	}
	plan.Seal()
	return plan, releaseConsent(request, plan)
}

func explainRelease(plan *op.Plan, grounds []string) {
	var names []string
	for _, release := range plan.Releases {
		names = append(names, release.Machine.Name)
	}
	plan.Evidence = append([]string{fmt.Sprintf("Machine %s %s", plan.Releases[0].Machine, NeverHad)}, grounds...)
	if len(names) > 1 {
		plan.Evidence = append(plan.Evidence, "nor had "+few(names[1:]))
	}
	plan.Warnings = append([]string{leak}, plan.Warnings...)
	plan.FollowUps = append(plan.FollowUps, "Check that the provider has no VM for "+few(names)+".")
}

func releaseConsent(request op.Request, plan op.Plan) *reason.Reason {
	var flags []string
	evidence := slices.Concat(plan.Evidence, plan.Warnings)
	if !request.Release && !plan.Idle {
		flags = append(flags, "--release")
	}
	if fresh := find(plan.Releases, func(release k8s.Release) bool { return release.Delete }); fresh != nil && !request.Reset {
		flags = append(flags, "--reset")
		evidence = append(evidence, fmt.Sprintf("Machine %s is not being deleted yet, and deleting one takes the same consent as a wipe", fresh.Machine))
	}
	if len(flags) == 0 {
		return nil
	}
	return op.Refuse(codes.ConsentNeeded, "removing %s drops finalizer %s, and a VM could leak", plan.Subject, plan.Releases[0].Finalizer).
		Because(evidence...).Then("To consent:\n%s", request.Command(plan.Selector, flags...))
}

// named finds a request's Machines. One that a run has released is no typing error.
func (s survey) named(request op.Request) ([]k8s.Machine, *reason.Reason) {
	matching := func(wanted func(k8s.Machine) bool) []k8s.Machine {
		return slices.DeleteFunc(slices.Clone(s.Machines), func(m k8s.Machine) bool { return !wanted(m) })
	}
	if set := netname.Canonical(request.MachineSet); set != "" {
		found := matching(func(m k8s.Machine) bool { return m.Owner != nil && m.Namespace+"/"+m.Owner.Set == set })
		if len(found) == 0 && !slices.Contains(s.ReleasedSets, set) {
			return nil, s.unknown(request, "no Machine of a MachineSet "+set)
		}
		return found, nil
	}
	var machines []k8s.Machine
	for _, name := range netname.NamesOf(request.Machines...) {
		found := matching(func(m k8s.Machine) bool { return m.Ref().String() == name })
		switch {
		case len(found) > 1:
			return nil, op.Refuse(codes.Ambiguous, "both %s and %s have a Machine %s", found[0].API, found[1].API, name).
				Then("Delete the one that you mean:\n%s\n%s", deleteCommand(found[0].Ref()), deleteCommand(found[1].Ref()))
		case len(found) == 0 && !slices.Contains(s.Released, name):
			return nil, s.unknown(request, "no Machine "+name)
		}
		machines = append(machines, found...)
	}
	return machines, nil
}

func (s survey) unknown(request op.Request, what string) *reason.Reason {
	var known []string
	for _, m := range s.Machines {
		if m.Node == "" {
			known = append(known, m.Ref().String())
		}
	}
	return op.Refuse(codes.UnknownMachine, "%s has %s", cmp.Or(s.Management, "cluster "+request.Cluster), what).
		Because("Machines with no node: " + cmp.Or(few(known), "none")).
		Then("Check the name. If another cluster manages the Machine, name that one with --management-kubeconfig.")
}

// releaseOf finds the finalizer that waits for an instance which never was.
func releaseOf(m k8s.Machine) (k8s.Release, *reason.Reason) {
	release := k8s.Release{Machine: m.Ref(), UID: m.UID, Delete: !m.Deleting, Holder: m.Object, Finalizer: OpenShiftFinalizer}
	if refusal := cmp.Or(instanceless(m), unpaused(m)); refusal != nil {
		return release, refusal
	}
	elsewhere := func(why string) *reason.Reason {
		return op.Refuse(codes.ManagedElsewhere, "%s %s, but %s", m.Object, NeverHad, why).
			Then("That is not for unseat to drop. Have its owner let go. To see the Machine:\n%s", onMachine("describe", m))
	}
	// With no Node, both controllers skip the pre-drain hooks.
	if hook := find(m.Hooks, func(hook k8s.MachineHook) bool { return !isPreDrain(hook) }); hook != nil {
		return release, elsewhere("it is held by " + hook.String())
	}
	if m.API == k8s.ClusterAPI {
		// Cluster API's own finalizer only waits for the provider's. Without that one, it finishes by itself.
		if m.Infrastructure == nil {
			return release, elsewhere("it has no infrastructure object to wait for")
		}
		own := slices.DeleteFunc(slices.Clone(m.Infrastructure.Finalizers), func(name string) bool { return !strings.Contains(name, m.Infrastructure.Group) })
		if len(own) != 1 {
			return release, elsewhere(fmt.Sprintf("%s has no one finalizer of its provider's among [%s]", m.Infrastructure.Object, strings.Join(m.Infrastructure.Finalizers, ", ")))
		}
		release.Holder, release.Finalizer = m.Infrastructure.Object, own[0]
	}
	if !slices.Contains(release.Holder.Finalizers, release.Finalizer) {
		return release, elsewhere(fmt.Sprintf("it is not held by finalizer %s; it has [%s]", release.Finalizer, strings.Join(m.Finalizers, ", ")))
	}
	release.Holder.Version, release.Holder.Finalizers = "", nil
	return release, nil
}

// instanceless refuses a Machine that has an instance or may have one, with the repair.
func instanceless(m k8s.Machine) *reason.Reason {
	instance, grounds := InstanceOf(m)
	if instance == NeverHad {
		return nil
	}
	code := codes.InstanceUnknown
	if instance == HasOne {
		code = codes.HasInstance
	}
	return op.Refuse(code, "%s %s, so dropping its finalizer could leak a VM", m.Object, instance).
		Because(grounds...).Because(complaints(m)...).Then("%s", providerRepair(m, instance))
}

// providerRepair says how to let the provider delete an instance itself.
func providerRepair(m k8s.Machine, instance Instance) string {
	edit := onMachine("edit", m)
	if infra := m.Infrastructure; infra != nil {
		edit = kubectl("edit", infra.Group, infra.Object)
	}
	switch {
	case instance == CannotTell:
		return "Give its controller time, or mend its access to the provider, so that it can look for the instance and delete it. To follow that:\n" + onMachine("describe", m)
	case len(m.Errors)+len(m.Events) > 0:
		return "Put back the settings under which the instance was made, such as its zone, and mend the provider's access. Its controller then deletes it:\n" + edit
	case m.Deleting:
		return "Its controller deletes the instance. To see what that waits for:\n" + onMachine("describe", m)
	case m.ControlPlane && m.Node != "":
		return "Remove its node, which takes the member out of etcd first:\n" + op.Command("remove", m.Node, "-c", "INVENTORY")
	}
	return "Have its controller delete it, with the instance:\n" + deleteCommand(m.Ref())
}

// ReleaseMove is the next thing to do for a release. With nothing set, it is to wait.
type ReleaseMove struct {
	Delete bool
	// Drop is the holder as it now stands, if its finalizer may go.
	Drop *k8s.Object
}

// NextRelease diagnoses a Machine afresh, and moves only if that gives the release that was planned.
func NextRelease(planned k8s.Release, m k8s.Machine) (ReleaseMove, *reason.Reason) {
	holder := m.Object
	if m.API == k8s.ClusterAPI {
		if m.Infrastructure == nil && m.Unread == "" && m.Deleting {
			return ReleaseMove{}, nil
		}
		holder = cmp.Or(m.Infrastructure, &k8s.Infrastructure{}).Object
	}
	if m.Deleting && holder.UID == planned.Holder.UID && !slices.Contains(holder.Finalizers, planned.Finalizer) {
		return ReleaseMove{}, nil
	}
	now, refusal := releaseOf(m)
	switch {
	case refusal != nil:
		return ReleaseMove{}, refusal
	case now.Holder.UID != planned.Holder.UID || now.Finalizer != planned.Finalizer:
		return ReleaseMove{}, op.Refuse(codes.PlanChanged, "%s is no longer held by what the plan pinned", m.Object).Then("Run the same command again.")
	case !m.Deleting:
		return ReleaseMove{Delete: planned.Delete}, nil
	case m.Stage == k8s.StageInfrastructure && holder.Deleting:
		// The controller has reached this stage, so no call of its own to create the instance is under way.
		return ReleaseMove{Drop: &holder}, nil
	}
	return ReleaseMove{}, nil
}
