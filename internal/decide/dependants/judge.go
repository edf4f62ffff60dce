package dependants

import (
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Refuse says why the target must not go yet, if so. Once its API server is down nothing more can break
// with that, and only its volumes hold it.
func Refuse(target Target, seen Seen) *reason.Reason {
	found := Find(target, seen)
	if why := wouldLoseVolumes(lists.Filter(found, isReplica)); why != nil {
		return why
	}
	switch {
	case target.Serving && len(found) > 0:
		return reason.Of(reason.APIDependsOnTarget{Subject: target.Subject, Found: withReplacement(found, target, seen)})
	case len(seen.Denied) > 0 && (target.Serving || seen.ReplicasDenied):
		return reason.Of(reason.DependantsUnreadable{Subject: target.Subject, Denied: seen.Denied})
	}
	return nil
}

// Remaining says what still needs a host that has been removed, if anything.
func Remaining(target Target, seen Seen) *reason.Reason {
	// By now a floating address has moved or has not, which is for the caller to see.
	found := lists.Filter(Find(target, seen), func(d depend.Dependant) bool {
		return d.Certain() && d.Kind != depend.StrandedAddress
	})
	if len(found) == 0 {
		return nil
	}
	return reason.Of(reason.DependantsRemain{Found: withReplacement(found, target, seen)})
}

// withReplacement adds to the dependants where they can go instead.
func withReplacement(dependants []depend.Dependant, target Target, seen Seen) depend.Found {
	s := newSearch(target, seen)
	found := depend.Found{Dependants: dependants, Replacement: seen.Replacement, APIPort: seen.APIPort}
	members := lists.Filter(s.staying, func(host hostinfo.Host) bool { return servesAPI(host) && !host.Worker })
	if len(members) > 0 {
		found.Member = s.addressOf(members[0])
	}
	return found
}

// Silenced is the reason for kubelets that have not been heard from since the target went.
func Silenced(nodes []string, replacement depend.Endpoint) *reason.Reason {
	return reason.Of(reason.KubeletsSilent{Nodes: nodes, Replacement: replacement})
}

// AddressDown is the reason for a floating address that has not come back on another host.
func AddressDown(address, problem string) *reason.Reason {
	return reason.Of(reason.FloatingAddressDown{Address: address, Error: problem})
}

// WorkLeft joins all that is not well after a removal.
func WorkLeft(job op.Job, problems []*reason.Reason) *reason.Reason {
	return reason.Of(reason.ClusterUnwell{Subject: job.Plan.Subject, Problems: problems, Again: job.Pinned()})
}
