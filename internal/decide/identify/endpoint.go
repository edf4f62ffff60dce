package identify

import (
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// addresses returns those that the cluster has for the target. Of a member that is gone, only its
// leftover objects and the inventory still know any.
func addresses(t target, own observed.Row) netname.Names {
	known := t.row.Addresses().With(own.Addresses()...)
	if t.goal == op.CleanUp && t.named != nil {
		known = known.With(t.named.Listing.Addresses()...)
	}
	return known
}

// kubeletLooksOut reports whether the target's kubelet reaches the API at another host, or through a balancer.
func kubeletLooksOut(t target) bool {
	host, server := t.host, netname.URLHost(t.host.KubeletServer)
	own := t.row.Addresses().With(provenNames(t.row)...).With(host.Addresses...).
		With(host.Names()...).With(host.Listing.Addresses()...)
	return server != "" && !netname.IsLoopback(server) && (!own.Has(server) || host.Floating.Has(server))
}
