package machine

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Diagnose reports each Machine that is being deleted or has failed. The findings
// add what etcd says, if it was asked, and the drains what holds each cordoned node.
func Diagnose(findings observed.Findings, drains []nodedrain.Forecast, seen k8s.MachineSurvey) []reason.Problem {
	d := diagnosis{survey: survey{seen}, findings: findings, drains: drains}
	d.own = d.ours()
	machines := d.Machines
	if d.Management != "" && len(d.own) > 0 {
		machines = d.own
	}
	var found []reason.Problem
	owned := find(d.Nodes, func(node k8s.MachineNode) bool { return node.Machine.Name != "" })
	if owned != nil && len(d.own) == 0 {
		example := reason.MachineElsewhere{Node: owned.Name, Machine: owned.Machine, Management: d.Management}
		found = append(found, reason.MachinesElsewhere{Example: example})
	}

	var batches [][]k8s.Machine
	for _, m := range machines {
		m = d.traced(m)
		switch {
		case m.Node != "" && m.Deleting && m.Stage != k8s.StageInfrastructure:
			found = append(found, d.stuckAtNode(m))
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
		found = append(found, stuckAtProvider(batch))
	}
	return found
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

// stuckAtProvider reports Machines that are alike, and whose trouble lies with the provider.
func stuckAtProvider(batch []k8s.Machine) reason.Problem {
	m := batch[0]
	stuck := reason.MachineStuckAtProvider{State: stateOf(m)}
	if _, stuck.Obstacle = releaseOf(m); stuck.Obstacle != nil {
		return stuck
	}
	stuck.ReplacedBy = replacedBy(m)
	stuck.Release = op.Request{Machines: []string{m.Ref().String()}, Release: true, Reset: !m.Deleting}
	if len(batch) > 1 {
		stuck.Release.Machines, stuck.Release.MachineSet = nil, m.Namespace+"/"+m.Owner.Set
	}
	for _, other := range batch[1:] {
		stuck.Others = append(stuck.Others, other.Name)
	}
	return stuck
}

// stuckAtNode reports a deletion that has not got past the Machine's node.
func (d diagnosis) stuckAtNode(m k8s.Machine) reason.Problem {
	stuck := reason.MachineStuckAtNode{State: stateOf(m)}
	if !slices.ContainsFunc(d.own, func(own k8s.Machine) bool { return own.UID == m.UID }) {
		return stuck // its node is another cluster's
	}
	node := d.node(m.Node)
	if stuck.NodeReused = node != nil && !tied(m, *node); stuck.NodeReused {
		return stuck
	}
	if m.Stage == k8s.StageDrain {
		stuck.Drain = find(d.drains, func(drain nodedrain.Forecast) bool { return drain.Node == m.Node })
	}
	if m.ControlPlane {
		stuck.ControlPlane = d.memberOf(m, *cmp.Or(node, &k8s.MachineNode{}))
	} else {
		stuck.EndDrain = m.API == k8s.ClusterAPI && stuck.Drain != nil && len(stuck.Drain.Returning.Items) > 0
	}
	stuck.Occupied = Vacated(m.Node, d.Tenants)
	return stuck
}

// memberOf says whether a Machine's host is still in etcd, and how to remove it. The node is zero if it is gone.
func (d diagnosis) memberOf(m k8s.Machine, node k8s.MachineNode) *reason.MachineMember {
	snapshot, hosts := d.findings.Snapshot, d.findings.Facts.Hosts
	names, addresses := netname.NamesOf(m.Node, node.Member), m.Addresses
	if same := find(snapshot.Nodes, func(other k8s.Node) bool { return other.Name == m.Node }); same != nil {
		addresses = addresses.With(same.InternalIPs...)
	}
	known := &reason.MachineMember{Named: node.Member, Remove: op.Request{Host: m.Node}, NoInventory: len(hosts) == 0}
	known.Member = find(snapshot.Etcd.Members, func(member raft.Member) bool {
		return names.Has(member.Name) || addresses.Meets(member.PeerAddresses())
	})
	if known.Member != nil {
		known.Health = snapshot.Etcd.Condition(known.Member.ID).Health
	}
	known.Absent = known.Member == nil && snapshot.Etcd.Quorum
	if known.Listed = snapshot.Roster.VoterAt(addresses); known.Listed != 0 {
		known.Roster = snapshot.Roster.Object
	}

	// Names and addresses both get reused, so a pin takes the two together.
	for _, member := range snapshot.Etcd.Members {
		if names.Has(member.Name) && addresses.Meets(member.PeerAddresses()) {
			known.Remove.MemberID = member.ID
		}
	}
	answers := func(host hostinfo.Host) bool { return host.Reached() && host.Names().Has(m.Node) }
	known.Remove.Gone = !node.Ready && !slices.ContainsFunc(hosts, answers)
	return known
}
