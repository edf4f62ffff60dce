package machine

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Concerned reports whether a Machine may own the host of a plan. If its Node is gone already, the
// other Nodes must tell.
func Concerned(snapshot observed.Snapshot, plan op.Plan) bool {
	if plan.Node != nil {
		return plan.Node.Machine != ""
	}
	return hasMachines(snapshot)
}

func hasMachines(snapshot observed.Snapshot) bool {
	return slices.ContainsFunc(snapshot.Nodes, func(node k8s.Node) bool { return node.Machine != "" })
}

// Admit refuses to reset a host that is gone, unless that can mean deleting its Machine.
func Admit(findings observed.Findings) *reason.Reason {
	readable := findings.Snapshot.APIProblem == ""
	if request := findings.Request; request.Gone && request.Reset && readable && !hasMachines(findings.Snapshot) {
		return reason.Of(reason.ResetOfGoneHost{})
	}
	return nil
}

// Plan adds the host's Machine to the job's plan, if it has one, or refuses.
func Plan(job op.Job, seen k8s.MachineSurvey) (op.Plan, *reason.Reason) {
	s, plan := survey{seen}, job.Plan
	m, refusal := s.machineOf(plan)
	switch {
	case refusal != nil:
		return plan, refusal
	case m == nil && plan.Node != nil && plan.Node.Machine != "":
		return plan, Vacated(plan.Node.Name, s.Tenants)
	case m == nil:
		return plan, nil
	case plan.Goal == op.RemoveWorker:
		return plan, reason.Of(reason.WorkerHasMachine{Subject: plan.Subject, Machine: m.Ref()})
	}
	if refusal := cmp.Or(unpaused(*m), Vacated(m.Node, s.Tenants), consent(job, *m)); refusal != nil {
		return plan, refusal
	}
	plan.Machine, plan.Idle = new(abridged(*m)), false
	plan.Remarks = slices.Concat(plan.Remarks, s.remarksOn(*plan.Machine))
	plan.Seal()
	return plan, nil
}

// machineOf finds the Machine of a plan's host. It is nil if there is none, or none any more.
func (s survey) machineOf(plan op.Plan) (*k8s.Machine, *reason.Reason) {
	if plan.Node == nil {
		return s.machineWithoutNode(plan)
	}
	node := s.node(plan.Node.Name)
	if node == nil || node.UID != plan.Node.UID {
		return nil, reason.Of(reason.MachineNodeChanged{Node: plan.Node.Name})
	}
	if node.Machine == (k8s.MachineRef{}) {
		return nil, nil
	}
	switch m := s.machine(node.Machine); {
	case m == nil && len(s.ours()) > 0:
		return nil, nil // its siblings are here, so it is gone and not elsewhere
	case m == nil:
		return nil, reason.Of(reason.MachineElsewhere{Node: node.Name, Machine: node.Machine, Management: s.Management})
	case !tied(*m, *node):
		return nil, reason.Of(reason.MachineMismatch{
			Node: node.Name, ProviderID: node.ProviderID, Machine: abridged(*m), Management: s.Management,
		})
	default:
		return m, nil
	}
}

// machineWithoutNode finds a Machine that has outlived the host's Node.
func (s survey) machineWithoutNode(plan op.Plan) (*k8s.Machine, *reason.Reason) {
	var own, others netname.Names
	for _, member := range plan.Membership.Members {
		if member.ID == plan.Subject.MemberID {
			own = member.PeerAddresses()
		} else {
			others = others.With(member.Name).With(member.PeerAddresses()...)
		}
	}
	for _, host := range plan.Others {
		others = others.With(host.Names()...)
	}
	found := slices.DeleteFunc(s.ours(), func(m k8s.Machine) bool {
		lostNode := m.ControlPlane && m.Node != "" && s.node(m.Node) == nil
		subjects := own.Meets(m.Addresses) || plan.Subject.Names.With(plan.Subject.Name).Has(m.Node)
		return !lostNode || !subjects || others.Meets(m.Addresses.With(m.Node))
	})
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return &found[0], nil
	}
	return nil, reason.Of(reason.TwoMachines{
		Subject: plan.Subject, Machines: [2]k8s.MachineRef{found[0].Ref(), found[1].Ref()},
	})
}

func unpaused(m k8s.Machine) *reason.Reason {
	if !m.Paused {
		return nil
	}
	return reason.Of(reason.MachinePaused{Machine: m.Ref()})
}

// consent holds the deletion of a Machine to the same consent as a wipe.
func consent(job op.Job, m k8s.Machine) *reason.Reason {
	if m.Deleting || job.Request.Reset {
		return nil
	}
	return reason.Of(reason.MachineNeedsConsent{
		Subject: job.Plan.Subject, Machine: m.Ref(), ReplacedBy: replacedBy(m), Again: job.Pinned(),
	})
}

// remarksOn returns what to know of a plan's Machine.
func (s survey) remarksOn(m k8s.Machine) []op.Remark {
	remarks := []op.Remark{reason.MachineOwnsNode{Machine: m.Ref(), Node: m.Node}}
	if m.Deleting {
		remarks = append(remarks, reason.MachineAlreadyDeleting{Machine: m})
	}
	if owner := replacedBy(m); owner != nil {
		remarks = append(remarks, reason.MachineGetsReplaced{Owner: *owner})
	}
	if len(m.Hooks) > 0 {
		remarks = append(remarks, reason.MachineHasHooks{Machine: m.Ref(), Hooks: m.Hooks})
	}
	if promoted := find(s.Nodes, func(node k8s.MachineNode) bool { return node.Promoting }); promoted != nil {
		remarks = append(remarks, reason.WorkerBeingPromoted{Node: promoted.Name})
	} else if slices.ContainsFunc(s.Nodes, func(node k8s.MachineNode) bool { return node.Harvester }) {
		remarks = append(remarks, reason.WorkerMayBePromoted{Node: m.Node})
	}
	return remarks
}

// Recheck refuses, before the leave, if the deletion of the plan's Machine could not follow it.
// The Machine is nil if it is gone.
func Recheck(job op.Job, now *k8s.Machine, tenants k8s.Tenants) *reason.Reason {
	pinned := job.Plan.Machine
	switch {
	case now == nil:
	case now.UID != pinned.UID || now.Node != pinned.Node:
		return reason.Of(reason.MachineChanged{Machine: pinned.Ref(), Again: job.Pinned()})
	case now.Paused:
		return unpaused(*now)
	}
	return Vacated(pinned.Node, tenants)
}
