package machine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Diagnose explains each Machine that is being deleted or has failed, with its repair. The findings
// add what etcd says, if it was asked, and the drains what holds each cordoned node.
func Diagnose(findings observed.Findings, drains []nodedrain.Forecast, seen k8s.MachineSurvey) []op.Finding {
	d := diagnosis{survey: survey{seen}, findings: findings, drains: drains}
	d.own = d.ours()
	machines := d.Machines
	if d.Management != "" && len(d.own) > 0 {
		machines = d.own
	}
	var found []op.Finding
	if node := find(d.Nodes, func(node k8s.MachineNode) bool { return node.Machine.Name != "" }); node != nil && len(d.own) == 0 {
		found = append(found, Unread(fmt.Sprintf("node %s is owned by Machine %s, which is not in %s", node.Name, node.Machine, cmp.Or(d.Management, "this cluster")),
			"Name the cluster that manages it with --management-kubeconfig."))
	}

	var batches [][]k8s.Machine
	for _, m := range machines {
		m = d.traced(m)
		switch {
		case m.Node != "" && m.Deleting && m.Stage != k8s.StageInfrastructure:
			found = append(found, d.ofNode(m))
		case !m.Deleting && (m.Node != "" || !m.Failed && len(m.Errors) == 0):
		default:
			if i := slices.IndexFunc(batches, func(batch []k8s.Machine) bool { return alike(batch[0], m) }); i >= 0 {
				batches[i] = append(batches[i], m)
			} else {
				batches = append(batches, []k8s.Machine{m})
			}
		}
	}
	for _, batch := range batches {
		found = append(found, d.ofInstance(batch))
	}
	return found
}

// Unread is the finding that the Machines could not be checked.
func Unread(why, repair string) op.Finding {
	return op.Finding{Kind: op.FindingMachinesUnread, Subject: "the Machines", Message: "the Machines were not checked", Evidence: []string{why}, Repair: repair}
}

type diagnosis struct {
	survey
	own      []k8s.Machine
	findings observed.Findings
	drains   []nodedrain.Forecast
}

// alike reports whether two Machines of one set can be released together.
func alike(a, b k8s.Machine) bool {
	_, refusedA := releaseOf(a)
	_, refusedB := releaseOf(b)
	return refusedA == nil && refusedB == nil && a.Deleting == b.Deleting &&
		a.Owner != nil && b.Owner != nil && a.Owner.Set != "" && a.Owner.Set == b.Owner.Set && a.Namespace == b.Namespace
}

// ofInstance explains Machines whose trouble lies with the provider.
func (d diagnosis) ofInstance(batch []k8s.Machine) op.Finding {
	m := batch[0]
	instance, grounds := InstanceOf(m)
	finding := op.Finding{Kind: op.FindingFailedMachine, Subject: m.String(), Message: fmt.Sprintf("%s has failed, and %s", m.Object, instance)}
	if m.Deleting {
		finding.Kind, finding.Message = op.FindingDeletingMachine, fmt.Sprintf("%s is being deleted, and %s", m.Object, instance)
		finding.Evidence = Standing(m)
	}
	finding.Evidence = slices.Concat(finding.Evidence, grounds, complaints(m))
	if len(m.Skips) > 0 && m.Node == "" {
		finding.Evidence = append(finding.Evidence, "annotation "+m.Skips[0]+" does not help, since there is no node to drain")
	}
	if _, refusal := releaseOf(m); refusal != nil {
		if refusal.Code == codes.ManagedElsewhere {
			finding.Evidence = append(finding.Evidence, refusal.Message)
		}
		finding.Repair = refusal.Next
		return finding
	}

	request := op.Request{Machines: []string{m.Ref().String()}, Release: true, Reset: !m.Deleting}
	if len(batch) > 1 {
		var names []string
		for _, other := range batch[1:] {
			names = append(names, other.Name)
		}
		request.Machines, request.MachineSet = nil, m.Namespace+"/"+m.Owner.Set
		finding.Message += fmt.Sprintf("; the same goes for %d more of MachineSet %s", len(names), m.Owner.Set)
		finding.Evidence = append(finding.Evidence, "the others: "+few(names))
	}
	finding.Repair = "Drop the finalizer that waits for the instance. A VM that the provider never recorded would leak:\n" + request.Command(d.findings.Facts.Selector)
	if line := replacement(m); line != "" {
		finding.Evidence, finding.Repair = append(finding.Evidence, line), stopRemaking(m)+"\n"+finding.Repair
	}
	return finding
}

// ofNode explains a deletion that has not got past the Machine's node.
func (d diagnosis) ofNode(m k8s.Machine) op.Finding {
	finding := op.Finding{
		Kind: op.FindingDeletingMachine, Subject: m.String(), Evidence: slices.Concat(Standing(m), complaints(m)),
		Message: fmt.Sprintf("%s of node %s is being deleted, and is at %s", m.Object, m.Node, m.Stage),
		Repair:  "Give it time, or clear what it waits for. To follow it:\n" + onMachine("describe", m),
	}
	note := func(format string, args ...any) {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf(format, args...))
	}
	if find(d.own, func(own k8s.Machine) bool { return own.UID == m.UID }) == nil {
		return finding // its node is another cluster's
	}
	node := d.node(m.Node)
	if node != nil && !tied(m, *node) {
		note("the Node of that name is now another's, and this Machine's controller cordons it and will delete it all the same")
		return finding
	}

	returning := false
	if drain := find(d.drains, func(drain nodedrain.Forecast) bool { return drain.Node == m.Node }); drain != nil && m.Stage == k8s.StageDrain {
		finding.Evidence = append(finding.Evidence, explain.DrainBlockers(*drain)...)
		for _, owner := range drain.Returning.Items {
			returning = true
			note("%s lands on node %s again after each eviction, through %s, so the drain never finds the node empty", owner.Owner, m.Node, owner.Through)
		}
	}
	occupied := Vacated(m.Node, d.Tenants)
	switch {
	case m.ControlPlane:
		finding.Evidence = append(finding.Evidence, d.membership(m, node)...)
		finding.Repair = d.removal(m, node == nil || !node.Ready)
	case returning && m.API == k8s.ClusterAPI:
		finding.Repair = "Once only those pods are left, end the drain:\n" + onMachine("annotate", m, SkipDrain+"=true")
	}
	if occupied != nil {
		note("%s", occupied.Message)
		finding.Repair = "First clear the node: its removal would lose that.\n" + finding.Repair
	}
	return finding
}

func (d diagnosis) addresses(m k8s.Machine) netname.Names {
	if known := find(d.findings.Snapshot.Nodes, func(known k8s.Node) bool { return known.Name == m.Node }); known != nil {
		return m.Addresses.With(known.InternalIPs...)
	}
	return m.Addresses
}

// membership says whether a Machine's host is still in etcd, and why the short cuts are not safe.
func (d diagnosis) membership(m k8s.Machine, node *k8s.MachineNode) []string {
	etcd := d.findings.Snapshot.Etcd
	node = cmp.Or(node, &k8s.MachineNode{})
	addresses := d.addresses(m)
	member := find(etcd.Members, func(member raft.Member) bool {
		return addresses.Meets(member.PeerAddresses()) || netname.NamesOf(m.Node, node.Member).Has(member.Name)
	})
	listed := d.findings.Snapshot.Roster.VoterAt(addresses)
	var lines []string
	switch {
	case member != nil && member.Learner:
		lines = []string{fmt.Sprintf("member %s is still a learner in etcd", member)}
	case member != nil:
		lines = []string{fmt.Sprintf("member %s is still a voter in etcd, and is %s", member, etcd.Condition(member.ID).Health)}
	case etcd.Quorum:
		return []string{"etcd has no member of its name or address"}
	case listed != 0:
		lines = []string{fmt.Sprintf("%s still lists member %s at its address, which is therefore likely a voter; only etcd knows", d.findings.Snapshot.Roster.Object, listed)}
	case node.Member != "":
		lines = []string{fmt.Sprintf("its Node still names etcd member %s, which is therefore likely a voter; only etcd knows", node.Member)}
	default:
		lines = []string{"it may still be a voter; only etcd knows"}
	}
	if m.API == k8s.OpenShiftAPI {
		return append(lines, "annotation "+SkipOpenShiftDrain+" is not safe: it skips the quorum hook too, so the instance would be destroyed as a voter")
	}
	if m.Stage == k8s.StageDrain || m.Stage == k8s.StageVolumeDetach {
		lines = append(lines, "a hook that would remove the member runs only after this stage")
	}
	if node.Member != "" {
		return append(lines, fmt.Sprintf("kubectl delete node %s is not safe unchecked: it removes the member with no proof that the other voters are healthy", m.Node))
	}
	return append(lines, fmt.Sprintf("kubectl delete node %s would end the drain, and would not remove the member", m.Node))
}

// removal is the repair for a control-plane Machine.
func (d diagnosis) removal(m k8s.Machine, silent bool) string {
	node, facts := m.Node, d.findings.Facts
	if len(facts.Hosts) == 0 {
		facts.Selector = append([]string{"-c", "INVENTORY"}, facts.Selector...)
	}
	request := op.Request{Host: node}
	// Names and addresses both get reused, so a pin takes the two together.
	names := netname.NamesOf(node, cmp.Or(d.node(node), &k8s.MachineNode{}).Member)
	for _, member := range d.findings.Snapshot.Etcd.Members {
		if names.Has(member.Name) && d.addresses(m).Meets(member.PeerAddresses()) {
			request.MemberID = member.ID
		}
	}
	lead := "Remove the node."
	if silent && !slices.ContainsFunc(facts.Hosts, func(host hostinfo.Host) bool { return host.Reached() && host.Names().Has(node) }) {
		request.Gone, lead = true, "If the host is dead for good, remove the node."
	}
	return lead + " That proves quorum, takes the member out of etcd, and then lets the Machine go:\n" + request.Command(facts.Selector)
}
