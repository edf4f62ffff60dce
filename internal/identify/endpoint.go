package identify

import (
	"github.com/unseat/unseat/internal/cluster"
)

// addresses returns those that the cluster has for the target. Of a member that is gone, only its
// leftover objects and the inventory still know any.
func addresses(t target, own cluster.Row) cluster.Names {
	known := t.row.Addresses().With(own.Addresses()...)
	if t.goal == cluster.CleanUp && t.named != nil {
		known = known.With(t.named.Listing.Addresses()...)
	}
	return known
}

// kubeletLooksOut reports whether the target's kubelet reaches the API at another host, or through a balancer.
func kubeletLooksOut(t target) bool {
	host, server := t.host, cluster.URLHost(t.host.KubeletServer)
	own := t.row.Addresses().With(provenNames(t.row)...).With(host.Addresses...).
		With(host.Names()...).With(host.Listing.Addresses()...)
	return server != "" && !cluster.IsLoopback(server) && (!own.Has(server) || host.Floating.Has(server))
}
