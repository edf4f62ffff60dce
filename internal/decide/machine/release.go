package machine

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// PlanRelease plans the release of the Machines that a request names.
func PlanRelease(request op.Request, seen k8s.MachineSurvey) (op.Plan, *reason.Reason) {
	s := survey{seen}
	plan := op.Plan{Cluster: request.Cluster, Goal: op.ReleaseMachines, Subject: request.Subject()}
	machines, refusal := s.named(request)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	var released []k8s.Machine
	var leftAlone []string
	var firstRefusal *reason.Reason
	partlyReleased := slices.Contains(s.ReleasedSets, netname.Canonical(request.MachineSet))
	for _, m := range machines {
		m = s.traced(m)
		switch release, refusal := releaseOf(m); {
		case refusal == nil:
			released, plan.Releases = append(released, m), append(plan.Releases, release)
		case request.MachineSet == "":
			return op.Plan{}, refusal
		default:
			leftAlone = append(leftAlone, m.Name)
			// A set has good Machines beside the bad ones. Once the bad ones are released, the good are no error.
			if good := !m.Deleting && m.Node != ""; !good || !partlyReleased {
				firstRefusal = cmp.Or(firstRefusal, refusal)
			}
		}
	}
	if len(released) == 0 && firstRefusal != nil {
		return op.Plan{}, firstRefusal
	}
	plan.Releases, plan.Idle = plan.Releases[:min(len(released), op.MostMachines)], len(released) == 0
	plan.Remarks = releaseRemarks(released, leftAlone)
	plan.Seal()
	return plan, releaseConsent(request, plan)
}

// releaseRemarks takes all the Machines that can be released, including those that do not fit into one plan.
func releaseRemarks(released []k8s.Machine, leftAlone []string) (remarks []op.Remark) {
	var names []string
	for _, m := range released[:min(len(released), op.MostMachines)] {
		names = append(names, m.Name)
	}
	if len(released) > 0 {
		remarks = []op.Remark{
			reason.NeverHadInstance{First: stateOf(released[0]), Others: names[1:]}, reason.ProviderNotAsked{},
		}
	}
	warned := map[string]bool{}
	for _, m := range released {
		if owner := replacedBy(m); owner != nil && !warned[owner.String()] {
			warned[owner.String()] = true
			remarks = append(remarks,
				reason.OwnerRemakesMachines{Owner: *owner}, reason.CorrectTemplate{Owner: *owner, ControlPlane: m.ControlPlane})
		}
	}
	if len(leftAlone) > 0 {
		remarks = append(remarks, reason.MachinesLeftAlone{Names: leftAlone})
	}
	if more := len(released) - len(names); more > 0 {
		remarks = append(remarks, reason.MoreMachines{Count: more})
	}
	if len(released) > 0 {
		remarks = append(remarks, reason.CheckProvider{Names: names})
	}
	return remarks
}

func releaseConsent(request op.Request, plan op.Plan) *reason.Reason {
	if plan.Idle {
		return nil
	}
	needed := reason.ReleaseNeedsConsent{Request: request, Finalizer: plan.Releases[0].Finalizer, Remarks: plan.Remarks}
	fresh := find(plan.Releases, func(release k8s.Release) bool { return release.Delete })
	if fresh != nil && !request.Reset {
		needed.NotDeleting = &fresh.Machine
	}
	if request.Release && needed.NotDeleting == nil {
		return nil
	}
	return reason.Of(needed)
}

// named finds a request's Machines. One that a run has released is no typing error.
func (s survey) named(request op.Request) ([]k8s.Machine, *reason.Reason) {
	if set := netname.Canonical(request.MachineSet); set != "" {
		found := s.machines(func(m k8s.Machine) bool { return m.Owner != nil && m.Namespace+"/"+m.Owner.Set == set })
		if len(found) == 0 && !slices.Contains(s.ReleasedSets, set) {
			return nil, s.unknown(request, set)
		}
		return found, nil
	}
	var machines []k8s.Machine
	for _, name := range netname.NamesOf(request.Machines...) {
		found := s.machines(func(m k8s.Machine) bool { return m.Ref().String() == name })
		switch {
		case len(found) > 1:
			return nil, reason.Of(reason.MachineInBothAPIs{Machines: [2]k8s.MachineRef{found[0].Ref(), found[1].Ref()}})
		case len(found) == 0 && !slices.Contains(s.Released, name):
			return nil, s.unknown(request, name)
		}
		machines = append(machines, found...)
	}
	return machines, nil
}

func (s survey) unknown(request op.Request, name string) *reason.Reason {
	missing := reason.NoSuchMachine{
		Name: name, OfSet: netname.Canonical(request.MachineSet) != "", Cluster: request.Cluster, Management: s.Management,
	}
	for _, m := range s.Machines {
		if m.Node == "" {
			missing.WithoutNode = append(missing.WithoutNode, m.Ref().String())
		}
	}
	return reason.Of(missing)
}
