package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/codes"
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
		return op.Refuse(codes.BadRequest, "gone and reset contradict each other: a host that is gone cannot be wiped, and it has no Machine to delete").
			Then("Correct the request and start it again.")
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
		return plan, op.Refuse(codes.ManagedElsewhere, "worker %s is owned by %s, whose controller drains and removes it", plan.Subject, m.Object).
			Then("Delete the Machine:\n%s", deleteCommand(m.Ref()))
	}
	if refusal := cmp.Or(unpaused(*m), Vacated(m.Node, s.Tenants), consent(job, *m)); refusal != nil {
		return plan, refusal
	}
	plan.Machine, plan.Idle = new(abridged(*m)), false
	plan.Evidence = append(slices.Clone(plan.Evidence), fmt.Sprintf("%s owns node %s", m.Object, m.Node))
	plan.Warnings = slices.Concat(plan.Warnings, s.warnings(*m))
	plan.Seal()
	return plan, nil
}

// machineOf finds the Machine of a plan's host. It is nil if there is none, or none any more.
func (s survey) machineOf(plan op.Plan) (*k8s.Machine, *reason.Reason) {
	if plan.Node == nil {
		return s.bereftMachine(plan)
	}
	node := s.node(plan.Node.Name)
	if node == nil || node.UID != plan.Node.UID {
		return nil, op.Refuse(codes.PlanChanged, "node %s changed while the plan was made", plan.Node.Name).Then("Run the same command again.")
	}
	if node.Machine == (k8s.MachineRef{}) {
		return nil, nil
	}
	switch m := s.machine(node.Machine); {
	case m == nil && len(s.ours()) > 0:
		return nil, nil // its siblings are here, so it is gone and not elsewhere
	case m == nil:
		return nil, op.Refuse(codes.ManagedElsewhere, "node %s is owned by Machine %s, which is not in %s", node.Name, node.Machine, cmp.Or(s.Management, "this cluster")).
			Then("Name the cluster that manages it with --management-kubeconfig. Or delete the Machine there:\n%s", deleteCommand(node.Machine))
	case !tied(*m, *node):
		return nil, op.Refuse(codes.ManagedElsewhere, "node %s names %s, which does not name it back", node.Name, m.Object).
			Because(fmt.Sprintf("the Node has provider ID %q", node.ProviderID), fmt.Sprintf("the Machine has node %q and provider ID %q", m.Node, m.ProviderID)).
			Then("Check that %s manages the node. To see the Machine:\n%s", cmp.Or(s.Management, "this cluster"), onMachine("describe", *m))
	default:
		return m, nil
	}
}

// bereftMachine finds a Machine that has outlived the host's Node.
func (s survey) bereftMachine(plan op.Plan) (*k8s.Machine, *reason.Reason) {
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
		bereft := m.ControlPlane && m.Node != "" && s.node(m.Node) == nil
		return !bereft || others.Meets(m.Addresses.With(m.Node)) || !own.Meets(m.Addresses) && !plan.Subject.Names.With(plan.Subject.Name).Has(m.Node)
	})
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return &found[0], nil
	}
	return nil, op.Refuse(codes.ManagedElsewhere, "both %s and %s may be that of %s", found[0].Object, found[1].Object, plan.Subject).
		Then("Delete the one that is out of date, then run the same command again:\n%s\n%s", deleteCommand(found[0].Ref()), deleteCommand(found[1].Ref()))
}

func unpaused(m k8s.Machine) *reason.Reason {
	if !m.Paused {
		return nil
	}
	return op.Refuse(codes.ManagedElsewhere, "%s is paused, so something else is in charge of it", m.Object).
		Then("Wait for whatever paused it or its cluster, such as a move or a migration. To see why:\n%s", onMachine("describe", m))
}

// consent holds the deletion of a Machine to the same consent as a wipe.
func consent(job op.Job, m k8s.Machine) *reason.Reason {
	if m.Deleting || job.Request.Reset {
		return nil
	}
	refusal := op.Refuse(codes.ConsentNeeded, "removing %s deletes %s, and that destroys its instance and its disks", job.Plan.Subject, m.Object)
	if line := replacement(m); line != "" {
		refusal.Because(line)
	}
	return refusal.Then("Leave it all to the Machine's controllers:\n%s\nOr consent:\n%s", deleteCommand(m.Ref()), job.Again("--reset"))
}

func (s survey) warnings(m k8s.Machine) []string {
	var lines []string
	if m.Deleting {
		lines = Standing(m)[:1]
	}
	if line := replacement(m); line != "" {
		lines = append(lines, line+", so this replaces the node and does not shrink the cluster")
	}
	if len(m.Hooks) > 0 {
		var hooks []string
		for _, hook := range m.Hooks {
			hooks = append(hooks, hook.String())
		}
		lines = append(lines, fmt.Sprintf("%s has %s, which the removal waits for and never lifts", m.Object, strings.Join(hooks, " and ")))
	}
	if promoted := find(s.Nodes, func(node k8s.MachineNode) bool { return node.Promoting }); promoted != nil {
		lines = append(lines, fmt.Sprintf("Harvester is promoting node %s; if its member joins before the leave, the run stops unless it has --replan", promoted.Name))
	} else if slices.ContainsFunc(s.Nodes, func(node k8s.MachineNode) bool { return node.Harvester }) {
		lines = append(lines, fmt.Sprintf("once node %s is gone, Harvester promotes a worker if it has an eligible one, so a member may join before the run ends", m.Node))
	}
	return lines
}

// Recheck refuses, before the leave, if the deletion of the plan's Machine could not follow it.
// The Machine is nil if it is gone.
func Recheck(job op.Job, now *k8s.Machine, tenants k8s.Tenants) *reason.Reason {
	pinned := job.Plan.Machine
	switch {
	case now == nil:
	case now.UID != pinned.UID || now.Node != pinned.Node:
		return op.Refuse(codes.PlanChanged, "%s is no longer the one that the plan pinned", pinned.Object).Then("Start again from fresh facts:\n%s", job.Again())
	case now.Paused:
		return unpaused(*now)
	}
	return Vacated(pinned.Node, tenants)
}
