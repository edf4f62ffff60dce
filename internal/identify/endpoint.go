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
	own := t.row.Addresses()
	if host := t.host; host != nil {
		own = filter(own.With(slices.Concat(host.Addresses, host.Listing.Addresses())...), func(address string) bool { return !host.Floating.Has(address) })
	}
	published := cluster.NamesOf(q.Facts.APIAddress)
	var pins []string
	for _, host := range filter(q.hosts, func(host cluster.Host) bool { return q.etcd.Foreign[host.Key] == "" }) {
		if t.host != nil && t.host.SameMachine(host) {
			continue // its settings leave with it
		}
		published = published.With(host.APIAddress)
		if server := cluster.URLHost(host.KubeletServer); own.Has(server) {
			pins = append(pins, fmt.Sprintf("the kubelet on %s reaches the API at %s alone", host, server))
		}
	}
	for _, address := range published {
		// The distribution publishes what the name resolves to, as the cluster sees it.
		endpoints := q.Snapshot.APIEndpoints
		resolvesHere := !cluster.IsIP(address) && own.Meets(endpoints)
		switch {
		case own.Has(address), resolvesHere && len(filter(endpoints, own.Has)) == len(endpoints):
			pins = append(pins, fmt.Sprintf("the cluster's API address %s leads to this host alone", address))
		default:
			plan.FollowUps = append(plan.FollowUps, fmt.Sprintf("Take %s out of the balancer or DNS records behind %s.", t.row.Addresses(), address))
		}
	}
	if len(pins) > 0 && plan.Health != cluster.Dead && t.host != nil {
		return cluster.Refuse(cluster.EndpointIsTarget, "removing %s would cut the cluster off from its API: %s", plan.Subject, pins[0]).
			Because(pins...).
			Then("Point each of these at a balancer or at a controller that stays, then run the same command again.")
	}
	for _, pin := range pins {
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf("Change the API address: %s.", pin))
	}
	return nil
}
