package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// objectsOf gathers the target's objects into one row, less those that a survivor may use.
func (q inquiry) objectsOf(t target) observed.Row {
	if t.goal == op.RemoveWorker {
		companions := lists.Filter(q.Snapshot.Companions, func(companion k8s.Companion) bool {
			return companion.OfNode && companion.For == t.row.Node.Name
		})
		return observed.Row{Node: t.row.Node, Companions: companions}
	}
	own := observed.Row{Records: slices.Clone(t.row.Records), Node: t.row.Node, Companions: slices.Clone(t.row.Companions)}
	if t.goal == op.CleanUp {
		for _, row := range q.rows {
			byID := slices.ContainsFunc(row.Records, func(record k8s.Record) bool {
				return t.id != 0 && record.MemberID == t.id
			})
			if row.Member != nil || !byID && !row.Names().Meets(t.names) {
				continue
			}
			own.Records, own.Companions = append(own.Records, row.Records...), append(own.Companions, row.Companions...)
			own.Node = cmp.Or(own.Node, row.Node)
		}
		own.Node = cmp.Or(q.nodeRunningOn(t.host), own.Node)
	}
	return unshared(own, q.survivors(t))
}

// nodeRunningOn returns the Node that has the name of a host's kubelet and one of its addresses, or nil.
// That Node's pods are on the host, whatever its labels are and whoever else has had its name.
func (q inquiry) nodeRunningOn(host *hostinfo.Host) *k8s.Node {
	for _, node := range q.Snapshot.Nodes {
		if host != nil && node.Name == host.NodeName && node.InternalIPs.Meets(host.Addresses) {
			return &node
		}
	}
	return nil
}

// survivors returns a row for each member that stays, and for each other kubelet that runs.
func (q inquiry) survivors(t target) []observed.Row {
	rows := q.otherMembers(t.id)
	for _, host := range q.hosts {
		isTarget := t.host != nil && t.host.SameMachine(host)
		if host.Worker && serviceRuns(host) && !q.etcd.IsForeign(host) && !isTarget {
			rows = append(rows, observed.Row{Host: &host})
		}
	}
	return rows
}

// unshared drops from own whatever one of the survivors goes by. A successor of the same name
// reuses the old objects, before any field of theirs shows it.
func unshared(own observed.Row, survivors []observed.Row) observed.Row {
	var names, addresses netname.Names
	for _, survivor := range survivors {
		names = names.With(survivor.Names()...)
		if survivor.Member != nil && survivor.Host == nil {
			addresses = addresses.With(survivor.Member.PeerAddresses()...)
		}
	}
	if node := own.Node; node != nil && (names.Has(node.Name) || addresses.Meets(node.InternalIPs)) {
		names, own.Node = names.With(node.Name), nil
	}
	own.Records = lists.Filter(own.Records, func(record k8s.Record) bool { return !names.Has(record.Name) })
	own.Companions = lists.Filter(own.Companions, func(companion k8s.Companion) bool { return !names.Has(companion.For) })
	return own
}

// Remains sorts the plan's objects by how they stand now that the member has left. Those that are
// gone, or that a current member uses, are in neither list.
func Remains(plan op.Plan, now observed.Snapshot) (toDelete, replaced []k8s.Object) {
	for _, object := range unused(plan, now).Objects() {
		switch i := slices.IndexFunc(plan.Objects, sameName(object)); {
		case i < 0:
		case plan.Objects[i].UID == object.UID:
			toDelete = append(toDelete, object)
		default:
			replaced = append(replaced, object)
		}
	}
	return toDelete, replaced
}

// Readded returns the learner that OpenShift's etcd operator has added for the plan's Node after the leave, or nil.
// It adds one for any master whose etcd pod was last seen running and not ready. With no Machine, that one stays.
func Readded(plan op.Plan, now observed.Snapshot) *raft.Member {
	former, _ := plan.Membership.Member(plan.Subject.MemberID)
	addresses := former.PeerAddresses()
	onOpenShift := slices.ContainsFunc(plan.Others, func(host hostinfo.Host) bool {
		return host.Distribution == "openshift"
	})
	hasSuccessor := slices.ContainsFunc(now.Nodes, func(node k8s.Node) bool {
		planned := plan.Node != nil && node.UID == plan.Node.UID && node.MachineID == plan.Node.MachineID
		return !planned && node.InternalIPs.Meets(addresses)
	})
	for _, member := range now.Etcd.Members {
		unstarted := member.Learner && member.Name == "" && !plan.Membership.Has(member.ID)
		if onOpenShift && !hasSuccessor && unstarted && member.PeerAddresses().Meets(addresses) {
			return &member
		}
	}
	return nil
}

// Latecomers returns the objects of the subject's name that no member uses and the plan lacks, as
// from a host that had only just started.
func Latecomers(plan op.Plan, now observed.Snapshot) []k8s.Object {
	late, names := unused(plan, now), plan.Subject.Names
	late.Records = lists.Filter(late.Records, func(record k8s.Record) bool { return names.Has(record.Name) })
	late.Companions = lists.Filter(late.Companions, func(companion k8s.Companion) bool { return names.Has(companion.For) })
	return lists.Filter(late.Objects(), func(object k8s.Object) bool {
		return !slices.ContainsFunc(plan.Objects, sameName(object))
	})
}

// unused gathers the plan's Node, and all records and companions, less those that a survivor uses.
func unused(plan op.Plan, now observed.Snapshot) observed.Row {
	survivors := lists.Filter(Join(plan.Others, now), hasMember)
	all := observed.Row{Records: now.Records, Companions: now.Companions}
	for _, node := range now.Nodes {
		// Another machine that registers under the name takes the object over, UID and all.
		if plan.Node != nil && node.Name == plan.Node.Name && node.MachineID == plan.Node.MachineID {
			all.Node = &node
		} else if node.Worker || plan.Node != nil && node.Name == plan.Node.Name {
			survivors = append(survivors, observed.Row{Node: &node})
		}
	}
	return unshared(all, survivors)
}

func sameName(object k8s.Object) func(k8s.Object) bool {
	return func(other k8s.Object) bool { return other.String() == object.String() }
}
