package admit

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// mostSkew is how far a newcomer's clock may be from a controller's. Beyond a few seconds, new certificates and
// tokens are not valid yet, and Leases look expired.
const mostSkew = 5 * time.Second

// Complete returns the whole plan: of the join, or of the replacement.
func (d Draft) Complete(seen joining.Inspection) (op.Plan, *reason.Reason) {
	plan := d.Plan
	if !plan.Join.Present {
		newcomer, why := d.newcomer(seen)
		if why != nil {
			return op.Plan{}, why
		}
		plan.Join, plan.Wipe, plan.Remarks = &newcomer, newcomer.Wipe, d.remarks(newcomer, seen)
	}
	d.keepInventoryTrue(&plan)
	plan.Seal()
	switch {
	case d.Old == nil:
		return plan, nil
	case d.removesFirst:
		return op.Replacement(d.removal(), plan), nil
	}
	removal := d.removal()
	if !plan.Idle && removal.Goal == op.RemoveMember && removal.Host != nil {
		// With one voter more, its own vote is no longer needed.
		if removal.Before, removal.After = plan.After, plan.Before; !removal.Host.Sick() {
			removal.Order = op.StopFirst
		}
	}
	return op.Replacement(plan, removal), nil
}

// removal returns the old controller's plan, without the remarks that a join makes untrue.
func (d Draft) removal() op.Plan {
	removal := *d.Old
	if d.keepsEntry() {
		removal.InventoryWork = op.InventoryWork{}
	}
	removal.Remarks = slices.DeleteFunc(slices.Clone(removal.Remarks), func(remark op.Remark) bool {
		switch remark.(type) {
		case reason.NoSpareVoterLeft:
			return !d.removesFirst && !d.Plan.Idle && d.Plan.Before.Spare > 0
		case reason.HostStaysInInventory, reason.NamedHostUntouched, reason.ApplyRestartsControllers:
			return d.keepsEntry()
		}
		return false
	})
	return removal
}

func (d Draft) newcomer(seen joining.Inspection) (joining.Newcomer, *reason.Reason) {
	if d.resumed != nil && d.resumed.Join != nil {
		return d.resumed.Join.Newcomer, nil
	}
	n := *d.Plan.Join
	if d.Old != nil && d.Old.Machine != nil {
		n.OwnerOf = &d.Old.Machine.Object
		if d.Request.InPlace() { // the machine that answers now is not the one that will join
			n.Host = hostinfo.Host{Listing: n.Host.Listing, Problem: "its Machine has yet to be made"}
		}
		return n, nil
	}
	n.Procedure = seen.Procedure
	switch {
	case d.Host.Key == "":
		return n, reason.Of(reason.NewcomerNotListed{Name: d.Request.New})
	case !d.Host.Reached() && (d.Host.Denied || !n.Manual()):
		return n, reason.Of(reason.NewcomerUnreached{Name: d.Request.New, Problem: d.Host.Problem, Denied: d.Host.Denied})
	case n.Manual():
		return n, nil
	}

	n.Version, n.AddsItself, n.LastJoin = seen.Like.Version, seen.AddsItself, seen.Host.LastJoin
	n.PeerURL, n.LikeAddress, n.Node = d.peerURL(seen.Host), netname.URLHost(d.LikePeer()), d.node(seen)
	n.Renames = renames(n, seen)
	n.Keepalived = seen.Like.RunsKeepalived && seen.Host.HasKeepalived && len(n.Like.Keeps) > 0
	if seen.Host.Version != seen.Like.Version {
		n.Program = seen.Like.Program
	}
	var why *reason.Reason
	if n.Wipe, why = d.needsWipe(seen.Host); why != nil {
		return n, why
	}
	if misfits := d.misfits(n, seen); len(misfits) > 0 {
		return n, reason.Of(reason.NewcomerUnfit{Host: d.Host.String(), Like: n.Like.String(), Misfits: misfits})
	}
	return n, nil
}

// needsWipe says whether the newcomer has data that must go first, or refuses one whose data is not ours to wipe.
func (d Draft) needsWipe(own joining.System) (bool, *reason.Reason) {
	host := d.Host
	ours := host.Authority != "" && host.Authority == d.etcd.Authority && !d.etcd.IsForeign(host)
	facts := reason.NewcomerNotBlank{Host: host.String(), Has: cmp.Or(host.Distribution, own.Occupied)}
	switch {
	case d.removesFirst && d.Old.Wipe && d.Old.Host.SameMachine(host), facts.Has == "":
		return false, nil
	case !ours:
		return false, reason.Of(facts)
	case slices.ContainsFunc(d.Snapshot.Nodes, func(node k8s.Node) bool {
		return host.Runs(node) && node.Ready == "True"
	}),
		host.Worker && host.Service != nil && host.Service.Active && host.KubeletServer != "":
		facts.Removal = &op.Request{Host: host.Listing.Address, Reset: true}
		return false, reason.Of(facts)
	case !d.Request.Reset:
		again := d.Request
		again.Reset = true
		return false, reason.Of(reason.NewcomerHasOldData{Host: host.String(), Folders: host.WipedPaths(), Again: again})
	}
	return true, nil
}

// node returns the Node that the newcomer is to have, or nil.
func (d Draft) node(seen joining.Inspection) *joining.Node {
	like := d.Plan.Join.Like
	// Static pods need a kubelet, whatever the inventory says.
	if kubelet, known := d.role(); !like.StaticPods && (known && !kubelet || !known && like.NodeName == "") {
		return nil
	}
	node := joining.Node{Name: netname.Canonical(cmp.Or(d.Host.Listing.Hostname, d.Host.Hostname))}
	if d.Request.InPlace() && d.Old != nil && d.Old.Node != nil {
		node.Name = d.Old.Node.Name
	}
	node.Ready = slices.ContainsFunc(d.memberRows(), func(row observed.Row) bool {
		return row.Node != nil && row.Node.Ready == "True"
	})
	if seen.Node != nil {
		replaces := d.Old != nil && d.Old.Node != nil
		node.Labels = maps.Clone(seen.Node.Labels)
		maps.DeleteFunc(node.Labels, func(key, _ string) bool { return describesMachine(key, replaces) })
		node.Taints = slices.DeleteFunc(slices.Clone(seen.Node.Taints), joining.Taint.Passing)
	}
	return &node
}

// describesMachine reports whether a label is true of one machine alone. A successor takes its predecessor's place
// in the topology, unless it has one of its own.
func describesMachine(label string, replaces bool) bool {
	domain, _, _ := strings.Cut(label, "/")
	switch domain {
	case "kubernetes.io", "beta.kubernetes.io", "feature.node.kubernetes.io":
		return label != "kubernetes.io/role"
	case "topology.kubernetes.io", "failure-domain.beta.kubernetes.io":
		return !replaces
	}
	return label == "node.kubernetes.io/instance-type"
}

func (d Draft) misfits(n joining.Newcomer, seen joining.Inspection) (misfits []reason.Misfit) {
	own, like := seen.Host, seen.Like
	add := func(applies bool, kind reason.MisfitKind, has, wants string) {
		if applies {
			misfits = append(misfits, reason.Misfit{Kind: kind, Has: has, Wants: wants})
		}
	}
	skew := own.Ahead - like.Ahead
	add(own.Architecture != like.Architecture, reason.OtherArchitecture, own.Architecture, like.Architecture)
	add(own.Version != like.Version && n.Program == "", reason.OtherVersion, own.Version, like.Version)
	add(skew.Abs()-own.Doubt-like.Doubt > mostSkew, reason.SkewedClock, skew.Round(time.Second).String(), "")
	add(d.Host.Listing.Worker, reason.ListedAsWorker, "", "")
	add(n.PeerURL == "", reason.NoPeerAddress, d.Host.Listing.PrivateAddress, "")
	// The other controllers would not hear of it, so it would take the floating address beside its holder.
	add(len(like.KeeperPeers) > 0 && !like.KeeperPeers.Meets(d.Host.Addresses),
		reason.NotKeeperPeer, n.Address(), like.KeeperPeers.String())
	for _, blocked := range seen.Blocked {
		misfits = append(misfits, reason.Misfit{Kind: reason.NoRoute, Blocked: blocked})
	}
	return append(misfits, d.clashes(n)...)
}

// clashes returns what has one of the newcomer's names, and will still be there when it joins.
func (d Draft) clashes(n joining.Newcomer) (misfits []reason.Misfit) {
	goes := func(object k8s.Object) bool {
		return d.removesFirst && slices.ContainsFunc(d.Old.Objects, func(old k8s.Object) bool {
			return old.UID == object.UID
		})
	}
	rows := d.memberRows()
	for _, name := range n.Names() {
		ofMember := slices.IndexFunc(rows, func(row observed.Row) bool { return row.Names().Has(name) })
		ofNode := slices.IndexFunc(d.Snapshot.Nodes, func(node k8s.Node) bool {
			return node.Name == name && !goes(node.Object)
		})
		switch {
		case ofMember >= 0:
			misfits = append(misfits, reason.Misfit{Kind: reason.NameTaken, Has: name, Wants: rows[ofMember].String()})
		case ofNode >= 0 && d.Snapshot.Nodes[ofNode].Worker:
			misfits = append(misfits, reason.Misfit{Kind: reason.NameTaken, Has: name, Wants: "Node " + name})
		case ofNode >= 0:
			misfits = append(misfits, reason.Misfit{Kind: reason.NameLeftOver, Has: name, Wants: "Node " + name})
		}
	}
	return misfits
}

func (d Draft) remarks(n joining.Newcomer, seen joining.Inspection) (remarks []op.Remark) {
	host, like := n.Host.String(), n.Like.String()
	switch {
	case d.resumed != nil:
		remarks = append(remarks, reason.TakesClaimOver{Hold: d.resumed.Brief()})
	case !n.Manual():
		remarks = append(remarks, reason.NewcomerFits{
			Host: host, Like: like, Architecture: seen.Host.Architecture, Blank: n.Host.Distribution == "",
		})
	}
	if !n.Manual() && seen.Like.RunsKeepalived && !seen.Host.HasKeepalived && len(n.Like.Keeps) > 0 {
		remarks = append(remarks, reason.NewcomerLacksKeepalived{Host: host, Like: like, Addresses: n.Like.Keeps})
	}
	return remarks
}
