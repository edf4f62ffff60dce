package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Controllers returns each controller, present or former, as the target that it would be. With no member
// list, the rows of Kubernetes objects stand for them. A cluster of one needs its controller in any case.
func Controllers(rows []observed.Row, hosts []hostinfo.Host, etcd observed.Etcd) (targets []Target) {
	current := func(row observed.Row) bool { return row.Member != nil || len(etcd.Members) == 0 }
	var taken netname.Names
	for _, row := range lists.Filter(rows, current) {
		taken = taken.With(row.Addresses()...).With(row.Names()...)
	}
	for _, row := range rows {
		name := row.Name()
		if row.Node != nil {
			name = row.Node.Name // k3s and RKE2 give a member's name a random suffix
		}
		target := Target{
			Subject: claims.Subject{Name: name, MemberID: row.MemberID()}, Host: row.Host, Node: row.Node,
			Ways: row.Addresses().With(row.Names()...), Taken: taken, Authority: etcd.Authority, HasAPI: true,
			Serving: current(row) && row.Condition.Health != raft.Dead, Left: !current(row),
		}
		if current(row) {
			target.Taken = lists.Filter(taken, func(way string) bool { return !target.Ways.Has(way) })
		}
		if !current(row) || len(lists.Filter(rows, current)) > 1 {
			targets = append(targets, target)
		}
	}
	for _, host := range hosts {
		id := etcd.IdentityOf(host).MemberID
		left := id != 0 && etcd.Quorum && !etcd.Has(id)
		known := slices.ContainsFunc(targets, func(t Target) bool { return t.Ways.Meets(host.Names()) })
		if (left || host.ServesAPI) && !known && etcd.Foreign[host.Key] == "" {
			targets = append(targets, Target{
				Subject: claims.Subject{Name: host.Hostname}, Host: &host, Taken: taken, Authority: etcd.Authority,
				HasAPI: true, Serving: !left && !host.Retired(), Left: left,
			})
		}
	}
	return targets
}

// Diagnose reports a controller on which things depend alone.
func Diagnose(target Target, seen Seen) (reason.Problem, bool) {
	found := lists.Filter(Find(target, seen), depend.Dependant.Certain)
	if len(found) == 0 {
		return nil, false
	}
	return reason.SoleDependency{
		Host:       target.Subject.Name,
		Found:      withReplacement(found, target, seen),
		NoBalancer: target.Serving && target.Taken.Has(seen.Replacement.Host) && found[0].Kind != depend.LastReplica,
	}, true
}

// Unseen returns what the doctor could not look at, and so knows nothing of.
func Unseen(seen Seen) reason.DependantsUnseen {
	anyone := Target{HasAPI: true}
	unseen := reason.DependantsUnseen{Denied: seen.Denied, Kubelets: Unconfirmed(anyone, seen)}
	for _, d := range newSearch(anyone, seen).proxies() {
		if d.Kind == depend.UnaskedProxy {
			unseen.Proxies = append(unseen.Proxies, d.Node)
		}
	}
	return unseen
}
