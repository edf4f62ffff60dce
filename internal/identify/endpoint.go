package identify

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// endpoint refuses to take away the one address at which the cluster's API is found. Where
// nothing more can break, it adds the edits that remain to the plan.
func (q inquiry) endpoint(t target, plan *cluster.Plan) *cluster.Refusal {
	if servesAPI := t.goal == cluster.RemoveWorker && t.host != nil && t.host.ServesAPI; t.goal != cluster.RemoveMember && !servesAPI {
		return nil
	}
	todo := func(format string, args ...any) {
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf(format, args...))
	}
	// The target's own settings leave with it.
	staying := filter(q.hosts, func(host cluster.Host) bool {
		return host.Reached() && q.etcd.Foreign[host.Key] == "" && (t.host == nil || !t.host.SameMachine(host))
	})
	own, published := waysTo(t, staying), cluster.NamesOf(q.Facts.APIAddress)
	var pins, joiners []string
	for _, host := range staying {
		published = published.With(host.APIAddress)
		if server := cluster.URLHost(host.KubeletServer); own.Has(server) {
			pins = append(pins, fmt.Sprintf("the kubelet on %s reaches the API at %s alone", host, server))
		}
		// On k3s and RKE2 a member starts from its own data, and an agent from the servers that it has
		// seen. An API-only server has neither in releases before March 2025.
		if own.Has(host.JoinAddress) && host.ServesAPI {
			pins = append(pins, fmt.Sprintf("the API server on %s has %s as its `server` setting, and may not start without it", host, host.JoinAddress))
		} else if own.Has(host.JoinAddress) {
			joiners = append(joiners, host.String())
		}
	}
	for _, address := range published {
		// The distribution publishes what the name resolves to, as the cluster sees it.
		endpoints := q.Snapshot.APIEndpoints
		resolvesHere := !cluster.IsIP(address) && own.Meets(endpoints) && len(filter(endpoints, own.Has)) == len(endpoints)
		if own.Has(address) || resolvesHere {
			pins = append(pins, fmt.Sprintf("the cluster's API address %s leads to this host alone", address))
		} else {
			todo("Take %s out of the balancer or DNS records behind %s.", t.row.Addresses(), address)
		}
	}
	if len(pins) > 0 && plan.Health != cluster.Dead && t.host != nil {
		return cluster.Refuse(cluster.EndpointIsTarget, "removing %s would cut the cluster off from its API: %s", plan.Subject, pins[0]).
			Because(pins...).
			Then("Point each of these at a balancer or at a controller that stays, then run the same command again.")
	}
	if unasked := q.Snapshot.UnaskedKubelets; unasked != "" {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("the kubelets of %s could not be asked; one that reaches the API at %s alone will lose it", unasked, plan.Subject.Name))
	}
	for _, pin := range pins {
		todo("Change the API address: %s.", pin)
	}
	if len(joiners) > 0 {
		todo("Change the `server` setting of %s, and of any other host on which it names %s. Such a host still restarts, but cannot join afresh.",
			cluster.Few(joiners, 5), plan.Subject.Name)
	}
	return nil
}

// kubeletLooksOut reports whether the target's kubelet reaches the API at another host, or through a balancer.
func kubeletLooksOut(t target) bool {
	server := cluster.URLHost(t.host.KubeletServer)
	return server != "" && !cluster.IsLoopback(server) && !waysTo(t, nil).Has(server)
}

// MayPinKubelets reports whether a worker that was not read may reach the API at one controller alone.
// On k0s with no balancer, each goes to the controller that made its token.
func MayPinKubelets(hosts []cluster.Host) bool {
	workers := filter(hosts, func(host cluster.Host) bool { return host.Reached() && host.Worker })
	if len(workers) == 0 {
		return !slices.ContainsFunc(hosts, func(host cluster.Host) bool { return host.APIAddress != "" })
	}
	return slices.ContainsFunc(workers, func(worker cluster.Host) bool {
		server := cluster.URLHost(worker.KubeletServer)
		return !cluster.IsLoopback(server) && slices.ContainsFunc(hosts, func(host cluster.Host) bool {
			return !host.Worker && !host.Floating.Has(server) && host.Listing.Addresses().With(host.Addresses...).With(host.Names()...).Has(server)
		})
	})
}

// waysTo returns the addresses and names that lead other hosts to the target, and to none that stays.
func waysTo(t target, staying []cluster.Host) cluster.Names {
	ways := t.row.Addresses().With(provenNames(t.row)...)
	if host := t.host; host != nil {
		// Hosts behind one address differ by port, so that address is no more the target's than theirs.
		listed := filter(host.Listing.Addresses(), func(address string) bool {
			return !slices.ContainsFunc(staying, func(other cluster.Host) bool { return other.Listing.Addresses().Has(address) })
		})
		ways = filter(ways.With(slices.Concat(host.Addresses, host.Names(), listed)...), func(way string) bool { return !host.Floating.Has(way) })
	}
	return filter(ways, func(way string) bool { return !cluster.IsLoopback(way) })
}
