package dependants

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// Controllers returns each controller, present or former, as the target that it would be. With no member
// list, the rows of Kubernetes objects stand for them. A cluster of one needs its controller in any case.
func Controllers(rows []cluster.Row, hosts []cluster.Host, etcd cluster.Etcd) (targets []Target) {
	current := func(row cluster.Row) bool { return row.Member != nil || len(etcd.Members) == 0 }
	var taken cluster.Names
	for _, row := range filter(rows, current) {
		taken = taken.With(row.Addresses()...).With(row.Names()...)
	}
	for _, row := range rows {
		name := row.Name()
		if row.Node != nil {
			name = row.Node.Name // k3s and RKE2 give a member's name a random suffix
		}
		target := Target{
			Subject: cluster.Subject{Name: name, MemberID: row.MemberID()}, Host: row.Host, Node: row.Node,
			Ways: row.Addresses().With(row.Names()...), Taken: taken, Authority: etcd.Authority, HasAPI: true,
			Serving: current(row) && row.Condition.Health != cluster.Dead, Left: !current(row),
		}
		if current(row) {
			target.Taken = filter(taken, func(way string) bool { return !target.Ways.Has(way) })
		}
		if !current(row) || len(filter(rows, current)) > 1 {
			targets = append(targets, target)
		}
	}
	for _, host := range hosts {
		id := etcd.IdentityOf(host).MemberID
		left := id != 0 && etcd.Quorum && !etcd.Has(id)
		known := slices.ContainsFunc(targets, func(t Target) bool { return t.Ways.Meets(host.Names()) })
		if (left || host.ServesAPI) && !known && etcd.Foreign[host.Key] == "" {
			targets = append(targets, Target{
				Subject: cluster.Subject{Name: host.Hostname}, Host: &host, Taken: taken, Authority: etcd.Authority,
				HasAPI: true, Serving: !left && !host.Retired(), Left: left,
			})
		}
	}
	return targets
}

// Diagnose reports a controller on which things depend alone.
func Diagnose(target Target, seen Seen) (cluster.Finding, bool) {
	found := filter(Find(target, seen), Dependant.certain)
	if len(found) == 0 {
		return cluster.Finding{}, false
	}
	name, repair := target.Subject.Name, newSearch(target, seen).repair(found)
	if target.Serving && target.Taken.Has(seen.Replacement.Host) && !isReplica(found[0]) {
		repair = "To survive the loss of any controller, put a balancer or a floating address in front of the API, " +
			"and use that below. To be able to remove " + name + ", another controller will do.\n" + repair
	}
	return cluster.Finding{
		Kind: cluster.FindingSoleDependency, Subject: name,
		Message:  fmt.Sprintf("the cluster depends on %s alone: %s", name, found[0]),
		Evidence: evidence(found), Repair: repair,
	}, true
}

// Unseen says what the doctor could not look at, and so knows nothing of.
func Unseen(seen Seen) (lines []string) {
	for _, denied := range seen.Denied {
		lines = append(lines, "what depends on each controller, in part: "+denied)
	}
	anyone := Target{HasAPI: true}
	if nodes := Unconfirmed(anyone, seen); len(nodes) > 0 {
		lines = append(
			lines,
			"the API server that the kubelets of "+cluster.Few(nodes, 5)+" use, since they could not be asked",
		)
	}
	var proxies []string
	for _, d := range newSearch(anyone, seen).proxies() {
		if d.Kind == UnaskedProxy {
			proxies = append(proxies, d.Node)
		}
	}
	if len(proxies) > 0 {
		lines = append(
			lines,
			"the API server that kube-proxy on "+cluster.Few(proxies, 5)+" uses, since it is older than its ConfigMap",
		)
	}
	return lines
}
