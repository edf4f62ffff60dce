package identify

import (
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// kubeletWorks reports whether the target's kubelet can still stop its pods.
func kubeletWorks(t target, node k8s.Node) bool {
	if t.host == nil || !serviceRuns(*t.host) || node.Ready == "Unknown" {
		return false
	}
	// A controller's kubelet loses the API with its member, unless it reaches the API elsewhere.
	return t.goal == op.RemoveWorker || t.row.Condition.Health == raft.Healthy || kubeletUsesOtherServer(t)
}

// kubeletUsesOtherServer reports whether the target's kubelet reaches the API at another host or a balancer.
func kubeletUsesOtherServer(t target) bool {
	host, server := t.host, netname.URLHost(t.host.KubeletServer)
	own := t.row.Addresses().With(provenNames(t.row)...).With(host.Addresses...).
		With(host.Names()...).With(host.Listing.Addresses()...)
	return server != "" && !netname.IsLoopback(server) && (!own.Has(server) || host.Floating.Has(server))
}
