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
	pins := kubeletPins(own, staying)
	var joiners []string
	for _, host := range staying {
		published = published.With(host.APIAddress)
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
	if len(pins) > 0 && TakesAPIAway(*plan) {
		return cutOff(*plan, pins)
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

// Resolution is what a name for the cluster's API resolves to on one host.
type Resolution struct {
	Host      cluster.Host
	Name      string
	Addresses cluster.Names
}

// TakesAPIAway reports whether a plan stops a host whose API server others may still be using.
func TakesAPIAway(plan cluster.Plan) bool {
	return plan.Host != nil && plan.Health != cluster.Dead && (plan.Goal == cluster.RemoveMember || plan.Goal == cluster.RemoveWorker && plan.Host.ServesAPI)
}

// Dependants refuses such a plan if any of these workers, or of these names, reaches the API at its host alone.
func Dependants(plan cluster.Plan, earlier []cluster.Plan, workers []cluster.Host, names []Resolution) *cluster.Refusal {
	own := waysTo(target{host: plan.Host}, plan.Others)
	pins := kubeletPins(own, inOrder(workers))
	leaving := own
	for _, done := range earlier {
		leaving = leaving.With(waysTo(target{host: done.Host}, plan.Others)...)
	}
	for _, r := range names {
		if own.Meets(r.Addresses) && len(filter(r.Addresses, leaving.Has)) == len(r.Addresses) {
			pins = append(pins, fmt.Sprintf("on %s, the API's name %s resolves to %s alone", r.Host, r.Name, r.Addresses))
		}
	}
	return cutOff(plan, pins)
}

func kubeletPins(own cluster.Names, hosts []cluster.Host) (pins []string) {
	for _, host := range hosts {
		if server := cluster.URLHost(host.KubeletServer); own.Has(server) && !host.Retired() {
			pins = append(pins, fmt.Sprintf("the kubelet on %s reaches the API at %s alone", host, server))
		}
	}
	return pins
}

func cutOff(plan cluster.Plan, pins []string) *cluster.Refusal {
	if len(pins) == 0 {
		return nil
	}
	const most = 50
	evidence := pins
	if len(pins) > most {
		evidence = append(pins[:most:most], fmt.Sprintf("and %d more", len(pins)-most))
	}
	return cluster.Refuse(cluster.EndpointIsTarget, "removing %s would cut the cluster off from its API: %s", plan.Subject, pins[0]).
		Because(evidence...).
		Then("Point each of these at a balancer or at a controller that stays, then run the same command again.")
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
