package dependants

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Refuse says why the target must not go yet, if so. Once its API server is down nothing more can break
// with that, and only its volumes hold it.
func Refuse(target Target, seen Seen) *reason.Reason {
	found := Find(target, seen)
	if refusal := wouldLoseVolumes(filter(found, isReplica)); refusal != nil {
		return refusal
	}
	switch {
	case target.Serving && len(found) > 0:
		return op.Refuse(codes.EndpointIsTarget, "removing %s would cut the cluster off from its API: %s",
			target.Subject, found[0]).
			Because(evidence(found)...).
			Then("%s\nThen run the same command again.", newSearch(target, seen).repair(found))
	case len(seen.Denied) > 0 && (target.Serving || seen.ReplicasDenied):
		return op.Refuse(codes.AccessDenied, "the kubeconfig may not read all that could depend on %s",
			target.Subject).
			Because(seen.Denied...).Then("%s", GrantReads)
	}
	return nil
}

func isReplica(d Dependant) bool { return d.Kind == LastReplica }

// Advise adds to a plan that was not refused what its operator should know before, and do after.
func Advise(plan *op.Plan, target Target, seen Seen) {
	s, name := newSearch(target, seen), target.Subject.Name
	warn := func(format string, args ...any) { plan.Warnings = append(plan.Warnings, fmt.Sprintf(format, args...)) }
	todo := func(format string, args ...any) {
		plan.FollowUps = append(plan.FollowUps, fmt.Sprintf(format, args...))
	}

	for _, address := range target.Floating() {
		if target.HasAPI && len(APIAt(address, target, seen)) > 0 {
			warn("%s holds the API's floating address %s, which will move; "+
				"the run ends only when the API answers there again", name, address)
		} else {
			warn("%s holds the floating address %s, which will move if another host is set up to take it",
				name, address)
		}
	}
	if !target.HasAPI {
		return
	}
	if !target.Left {
		s.adviseOnHosts(plan, warn, todo)
	}
	plan.Idle = plan.Idle && len(Unsettled(target, seen)) == 0
	for _, denied := range seen.Denied {
		warn("settings that name %s may have been missed: %s", name, denied)
	}
	found := Find(target, seen)
	for _, d := range found[:min(len(found), mostLines)] {
		todo("Change the API address: %s.", d)
	}
	if certain := filter(found, Dependant.certain); len(certain) > 0 {
		plan.Idle = false
		warn("the cluster still depends on %s, so the run will end with WorkLeft and say how to repair it: %s",
			name, certain[0])
	}
}

func (s search) adviseOnHosts(plan *op.Plan, warn, todo func(format string, args ...any)) {
	name := s.target.Subject.Name
	plan.Unconfirmed = Unconfirmed(s.target, s.Seen)
	var unasked, notReady, joiners []string
	for _, node := range s.unasked() {
		if node.Ready != "True" {
			notReady = append(notReady, node.Name)
		} else if _, told := s.KubeletServers[node.Name]; !told {
			unasked = append(unasked, node.Name)
		}
	}
	switch {
	case len(plan.Unconfirmed) > 0:
		warn("the kubelets of %s could not be asked; the run ends only when each has renewed its Lease without %s",
			english.Few(plan.Unconfirmed, 5), name)
	case len(unasked) > 0:
		warn("the kubelets of %s could not be asked, but none of those nodes is connected to the API server of %s",
			english.Few(unasked, 5), name)
	}
	if len(notReady) > 0 {
		todo("Check the server in the kubelet's kubeconfig on %s, which is not Ready and could not be asked. "+
			"It must not be %s.", english.Few(notReady, 5), name)
	}

	for _, address := range s.publishedAddresses() {
		if !s.leadsHere(address) && !netname.IsLoopback(address) && !s.target.Taken.Has(address) {
			todo("Take %s out of the balancer or DNS records behind %s.", s.clusterAddresses(plan), address)
		}
	}
	for _, host := range s.staying {
		if !host.ServesAPI && s.own.Has(host.JoinAddress) {
			joiners = append(joiners, host.String())
		}
	}
	if len(joiners) > 0 {
		todo("Change the `server` setting of %s, and of any other host on which it names %s. "+
			"Such a host still restarts, but cannot join afresh.", english.Few(joiners, 5), name)
	}
}

// clusterAddresses returns the addresses at which a balancer would have the target.
func (s search) clusterAddresses(plan *op.Plan) netname.Names {
	if len(plan.Addresses) > 0 {
		return plan.Addresses
	}
	return filter(s.own, netname.IsIP)
}

// Remaining says what still needs a host that has been removed, if anything.
func Remaining(target Target, seen Seen) *reason.Reason {
	// By now a floating address has moved or has not, which is for the caller to see.
	found := filter(Find(target, seen), func(d Dependant) bool { return d.certain() && d.Kind != StrandedAddress })
	if len(found) == 0 {
		return nil
	}
	return op.Refuse(codes.WorkLeft, "the cluster still depends on it: %s", found[0]).
		Because(evidence(found)...).Then("%s", newSearch(target, seen).repair(found))
}

// Silenced words the kubelets that have not been heard from since the target went.
func Silenced(nodes []string, replacement Endpoint) *reason.Reason {
	return op.Refuse(codes.WorkLeft, "the kubelets of %s have not renewed their Leases since",
		english.Few(nodes, 5)).
		Because("they could not be asked which API server they use").
		Then("On each, see that the server in the kubelet's kubeconfig is one that stays, such as %s, "+
			"and restart the kubelet.", replacement.URL())
}

// WorkLeft joins all that is not well after a removal.
func WorkLeft(job op.Job, problems []*reason.Reason) *reason.Reason {
	left := op.Refuse(codes.WorkLeft, "%s is removed, but %s", job.Plan.Subject, problems[0].Message)
	var steps []string
	for i, problem := range problems {
		if i > 0 {
			left.Because(problem.Message)
		}
		left.Because(problem.Evidence...)
		steps = append(steps, problem.Next)
	}
	return left.Then("%s\nThen, to check again:\n%s", strings.Join(steps, "\n"), job.Again())
}
