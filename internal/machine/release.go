package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
)

// OpenShiftFinalizer holds an OpenShift Machine until its provider confirms that the instance is gone.
const OpenShiftFinalizer = "machine.machine.openshift.io"

const leak = "the provider is not asked: if it made an instance that it never recorded, that VM leaks, and stays until someone deletes it there"

// PlanRelease plans the release of the Machines that a request names.
func PlanRelease(request cluster.Request, selector []string, seen cluster.MachineSurvey) (cluster.Plan, *cluster.Refusal) {
	s := survey{seen}
	plan := cluster.Plan{Cluster: request.Cluster, Selector: selector, Goal: cluster.ReleaseMachines, Subject: request.Subject()}
	machines, refusal := s.named(request)
	if refusal != nil {
		return cluster.Plan{}, refusal
	}
	var spared []string
	var firstRefusal *cluster.Refusal
	var grounds []string
	for _, m := range machines {
		m = s.traced(m)
		release, refusal := releaseOf(m)
		switch {
		case refusal != nil && request.MachineSet == "":
			return cluster.Plan{}, refusal
		case refusal != nil:
			// A set has good Machines beside the bad ones. Once the bad ones are released, those are no news.
			if spared = append(spared, m.Name); m.Deleting || m.Node == "" || !slices.Contains(s.ReleasedSets, cluster.Canonical(request.MachineSet)) {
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
		return cluster.Plan{}, firstRefusal
	}
	if len(spared) > 0 {
		plan.Warnings = append(plan.Warnings, "left alone, since each has or may have an instance, or waits for something else: "+few(spared))
	}
	if more := len(plan.Releases) - cluster.MostMachines; more > 0 {
		plan.Releases = plan.Releases[:cluster.MostMachines]
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf("Run the same command again for the other %d Machines.", more))
	}
	if plan.Idle = len(plan.Releases) == 0; !plan.Idle {
		explainRelease(&plan, grounds)
	}
	plan.Seal()
	return plan, releaseConsent(request, plan)
}

func explainRelease(plan *cluster.Plan, grounds []string) {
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

func releaseConsent(request cluster.Request, plan cluster.Plan) *cluster.Refusal {
	var flags []string
	evidence := slices.Concat(plan.Evidence, plan.Warnings)
	if !request.Release && !plan.Idle {
		flags = append(flags, "--release")
	}
	if fresh := find(plan.Releases, func(release cluster.Release) bool { return release.Delete }); fresh != nil && !request.Reset {
		flags = append(flags, "--reset")
		evidence = append(evidence, fmt.Sprintf("Machine %s is not being deleted yet, and deleting one takes the same consent as a wipe", fresh.Machine))
	}
	if len(flags) == 0 {
		return nil
	}
	return cluster.Refuse(cluster.ConsentNeeded, "removing %s drops finalizer %s, and a VM could leak", plan.Subject, plan.Releases[0].Finalizer).
		Because(evidence...).Then("To consent:\n%s", request.Command(plan.Selector, flags...))
}

// named finds a request's Machines. One that a run has released is no typing error.
func (s survey) named(request cluster.Request) ([]cluster.Machine, *cluster.Refusal) {
	matching := func(wanted func(cluster.Machine) bool) []cluster.Machine {
		return slices.DeleteFunc(slices.Clone(s.Machines), func(m cluster.Machine) bool { return !wanted(m) })
	}
	if set := cluster.Canonical(request.MachineSet); set != "" {
		found := matching(func(m cluster.Machine) bool { return m.Owner != nil && m.Namespace+"/"+m.Owner.Set == set })
		if len(found) == 0 && !slices.Contains(s.ReleasedSets, set) {
			return nil, s.unknown(request, "no Machine of a MachineSet "+set)
		}
		return found, nil
	}
	var machines []cluster.Machine
	for _, name := range cluster.NamesOf(request.Machines...) {
		found := matching(func(m cluster.Machine) bool { return m.Ref().String() == name })
		switch {
		case len(found) > 1:
			return nil, cluster.Refuse(cluster.Ambiguous, "both %s and %s have a Machine %s", found[0].API, found[1].API, name).
				Then("Delete the one that you mean:\n%s\n%s", deleteCommand(found[0].Ref()), deleteCommand(found[1].Ref()))
		case len(found) == 0 && !slices.Contains(s.Released, name):
			return nil, s.unknown(request, "no Machine "+name)
		}
		machines = append(machines, found...)
	}
	return machines, nil
}

func (s survey) unknown(request cluster.Request, what string) *cluster.Refusal {
	var known []string
	for _, m := range s.Machines {
		if m.Node == "" {
			known = append(known, m.Ref().String())
		}
	}
	return cluster.Refuse(cluster.UnknownMachine, "%s has %s", cmp.Or(s.Management, "cluster "+request.Cluster), what).
		Because("Machines with no node: " + cmp.Or(few(known), "none")).
		Then("Check the name. If another cluster manages the Machine, name that one with --management-kubeconfig.")
}

// releaseOf finds the finalizer that waits for an instance which never was.
func releaseOf(m cluster.Machine) (cluster.Release, *cluster.Refusal) {
	release := cluster.Release{Machine: m.Ref(), UID: m.UID, Delete: !m.Deleting, Holder: m.Object, Finalizer: OpenShiftFinalizer}
	if refusal := cmp.Or(instanceless(m), unpaused(m)); refusal != nil {
		return release, refusal
	}
	elsewhere := func(why string) *cluster.Refusal {
		return cluster.Refuse(cluster.ManagedElsewhere, "%s %s, but %s", m.Object, NeverHad, why).
			Then("That is not for unseat to drop. Have its owner let go. To see the Machine:\n%s", onMachine("describe", m))
	}
	// With no Node, both controllers skip the pre-drain hooks.
	if hook := find(m.Hooks, func(hook cluster.MachineHook) bool { return !isPreDrain(hook) }); hook != nil {
		return release, elsewhere("it is held by " + hook.String())
	}
	if m.API == cluster.ClusterAPI {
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
func instanceless(m cluster.Machine) *cluster.Refusal {
	instance, grounds := InstanceOf(m)
	if instance == NeverHad {
		return nil
	}
	code := cluster.InstanceUnknown
	if instance == HasOne {
		code = cluster.HasInstance
	}
	return cluster.Refuse(code, "%s %s, so dropping its finalizer could leak a VM", m.Object, instance).
		Because(grounds...).Because(complaints(m)...).Then("%s", providerRepair(m, instance))
}

// providerRepair says how to let the provider delete an instance itself.
func providerRepair(m cluster.Machine, instance Instance) string {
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
		return "Remove its node, which takes the member out of etcd first:\n" + cluster.Command("remove", m.Node, "-c", "INVENTORY")
	}
	return "Have its controller delete it, with the instance:\n" + deleteCommand(m.Ref())
}

// ReleaseMove is the next thing to do for a release. With nothing set, it is to wait.
type ReleaseMove struct {
	Delete bool
	// Drop is the holder as it now stands, if its finalizer may go.
	Drop *cluster.Object
}

// NextRelease diagnoses a Machine afresh, and moves only if that gives the release that was planned.
func NextRelease(planned cluster.Release, m cluster.Machine) (ReleaseMove, *cluster.Refusal) {
	holder := m.Object
	if m.API == cluster.ClusterAPI {
		if m.Infrastructure == nil && m.Unread == "" && m.Deleting {
			return ReleaseMove{}, nil
		}
		holder = cmp.Or(m.Infrastructure, &cluster.Infrastructure{}).Object
	}
	if m.Deleting && holder.UID == planned.Holder.UID && !slices.Contains(holder.Finalizers, planned.Finalizer) {
		return ReleaseMove{}, nil
	}
	now, refusal := releaseOf(m)
	switch {
	case refusal != nil:
		return ReleaseMove{}, refusal
	case now.Holder.UID != planned.Holder.UID || now.Finalizer != planned.Finalizer:
		return ReleaseMove{}, cluster.Refuse(cluster.PlanChanged, "%s is no longer held by what the plan pinned", m.Object).Then("Run the same command again.")
	case !m.Deleting:
		return ReleaseMove{Delete: planned.Delete}, nil
	case m.Stage == cluster.StageInfrastructure && holder.Deleting:
		// The controller has reached this stage, so no call of its own to create the instance is under way.
		return ReleaseMove{Drop: &holder}, nil
	}
	return ReleaseMove{}, nil
}
