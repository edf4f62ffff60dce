package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// plainWorker reports whether every source that knows the host, or the name, calls it a worker.
func (q inquiry) plainWorker(host *hostinfo.Host) bool {
	node := q.workerNodeOf(host)
	if node == nil || len(lists.Filter(q.rowsNamed(node.InternalIPs.With(node.Name)...), hasMember)) > 0 {
		return false
	}
	if host == nil {
		// Only its labels speak for it, so it may be the Node that some member lacks.
		return !slices.ContainsFunc(q.unaccounted(nil), func(row observed.Row) bool { return row.Node == nil })
	}
	return (host.Listing.Worker || !host.Listed()) && (host.Worker || !host.Reached())
}

// workerNodeOf returns the worker Node of a host, or of the request's name if there is no host.
func (q inquiry) workerNodeOf(host *hostinfo.Host) *k8s.Node {
	switch {
	case host == nil:
		return q.workerNode(q.Request.Host)
	case host.Reached() && host.Service != nil && !host.Worker:
		return nil
	case host.NodeName != "":
		return q.workerNode(host.NodeName)
	}
	// An address leads to a Node only from a worker's entry that gives no other name.
	node := q.workerNode(q.Request.Host)
	if node == nil && host.Listing.Worker {
		node = q.workerNode(host.Listing.Addresses().With(host.Addresses...)...)
	}
	if node == nil {
		return nil
	}
	name := netname.NamesOf(node.Name)
	byAddress := host.Listing.Worker && (host.Listing.Hostname == "" || name.Has(host.Listing.Hostname))
	taken := slices.ContainsFunc(q.hosts, func(other hostinfo.Host) bool { return name.Has(other.NodeName) })
	if taken || !name.Has(q.Request.Host) && !byAddress {
		return nil
	}
	return node
}

// workerNode returns the one worker Node that has any of names as its name or address.
func (q inquiry) workerNode(names ...string) *k8s.Node {
	nodes := lists.Filter(q.Snapshot.Nodes, func(node k8s.Node) bool {
		return node.Worker && node.InternalIPs.With(node.Name).Meets(names)
	})
	if len(nodes) != 1 {
		return nil
	}
	return &nodes[0]
}
