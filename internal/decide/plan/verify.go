package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Afterwards is how a cluster does once a host is removed.
type Afterwards struct {
	Dependants Dependants
	// Unserved holds the API's floating addresses at which no host that stays has answered in time.
	Unserved []UnservedAddress
	// SilentNodes holds the plan's unconfirmed Nodes that have not renewed their Leases since.
	SilentNodes []string
}

// UnservedAddress is a floating address, and what went wrong when it was last tried.
type UnservedAddress struct{ Address, Problem string }

// Problems lists all that is not well.
func (a Afterwards) Problems() (problems []*reason.Reason) {
	for _, unserved := range a.Unserved {
		problems = append(problems, dependants.AddressDown(unserved.Address, unserved.Problem))
	}
	if remaining := dependants.Remaining(a.Dependants.Target, a.Dependants.Seen); remaining != nil {
		problems = append(problems, remaining)
	}
	if len(a.SilentNodes) > 0 {
		problems = append(problems, dependants.Silenced(a.SilentNodes, a.Dependants.Seen.Replacement))
	}
	return problems
}

// Verify refuses, with WorkLeft, unless the cluster does well without the job's host.
func Verify(job op.Job, afterwards Afterwards) *reason.Reason {
	if problems := afterwards.Problems(); len(problems) > 0 {
		return dependants.WorkLeft(job, problems)
	}
	return nil
}

// FloatingToAwait returns the floating addresses that must be served again once the plan's host is removed. That
// includes one which has left another host since the plan was made: it may have gone to the removed one.
func FloatingToAwait(planned op.Plan, now Dependants) netname.Names {
	addresses := dependants.Unsettled(now.Target, now.Seen)
	for _, host := range planned.Others {
		for _, address := range host.Held() {
			stillHolds := func(read hostinfo.Host) bool { return read.Key == host.Key && read.Addresses.Has(address) }
			if !slices.ContainsFunc(now.Seen.Hosts, stillHolds) {
				addresses = addresses.With(address)
			}
		}
	}
	return addresses
}
