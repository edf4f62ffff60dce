package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Trial is what has been found out so far about an address to which dependants could go.
type Trial struct {
	To depend.Endpoint
	// Certified and Uncertified hold the controllers that stay and serve the API, by whether their certificates are
	// valid for the address.
	Certified, Uncertified []hostinfo.Host
	// ServiceIPs holds the addresses of the kubernetes Service.
	ServiceIPs netname.Names
	// Resolved is what the address leads to, and Unreached the errors of the hosts that dialled it.
	Resolved  netname.Names
	Unreached []string
}

// Destinations lists the addresses to try in turn: the one that was asked for, or else the [Replacements].
func Destinations(asked op.Repointing, target Target, seen Seen) []depend.Endpoint {
	if asked.To == "" {
		return slices.Concat(Replacements(target, seen))
	}
	s, to := newSearch(target, seen), depend.ParseEndpoint(asked.To)
	// A controller's name in the inventory may mean nothing to the other hosts.
	if host, found := s.hostCalled(to.Host); found && servesAPI(host) {
		to.Host = s.addressOf(host)
	}
	if to.Port == "" {
		ports, _ := s.portsAt(to.Host)
		to.Port = ports[0]
	}
	return []depend.Endpoint{to}
}

func (s search) hostCalled(name string) (hostinfo.Host, bool) {
	return only(s.staying, func(host hostinfo.Host) bool { return !netname.IsIP(name) && host.Names().Has(name) })
}

// Dialers returns the hosts from which the new address must answer.
func Dialers(target Target, seen Seen) []hostinfo.Host {
	movable := Movable(target, seen)
	return lists.Filter(newSearch(target, seen).staying, func(host hostinfo.Host) bool {
		return slices.ContainsFunc(movable, func(d depend.Dependant) bool {
			return d.Host == host.String() || d.Host == "" && (runsKubelet(host) || servesAPI(host))
		})
	})
}

// Unfit says what is wrong with an address by all that its trial has shown, or is nil.
//
// Only the cluster's own certificates can vouch for an address. One that none is valid for is unfit before anything
// resolves or dials it, so a request cannot send a host, or its credentials, to a place of its own choosing.
func Unfit(trial Trial, target Target, seen Seen) *reason.UnfitAddress {
	s, address := newSearch(target, seen), trial.To.Host
	unfit := func(fault reason.AddressFault, details ...string) *reason.UnfitAddress {
		return &reason.UnfitAddress{Address: trial.To, Fault: fault, Details: details}
	}
	leaving := s.leaving
	for _, later := range target.Later {
		leaving = leaving.With(later.ways()...)
	}
	leadsTo := func(addresses netname.Names) bool {
		return len(trial.Resolved) > 0 && len(lists.Filter(trial.Resolved, addresses.Has)) == len(trial.Resolved)
	}
	var own netname.Names
	for _, host := range trial.Certified {
		own = own.With(lists.Filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })...)
	}
	var uncertified []string
	for _, host := range trial.Uncertified {
		uncertified = append(uncertified, host.String())
	}
	_, withoutPort := MovesTo(trial.To, target, seen)
	switch {
	case !netname.IsIP(address) && !knownToHosts(address), trial.ServiceIPs.Has(address),
		slices.ContainsFunc(trial.Resolved.With(address), netname.IsLoopback):
		return unfit(reason.AddressIsLocal)
	case leaving.Has(address), leadsTo(leaving):
		return unfit(reason.AddressLeaves)
	// A balancer may lead to any controller.
	case len(trial.Certified) == 0, len(uncertified) > 0 && len(trial.Resolved) > 0 && !leadsTo(own):
		return unfit(reason.AddressUncertified, uncertified...)
	case len(withoutPort) > 0:
		return unfit(reason.AddressNeedsPort, withoutPort...)
	case len(trial.Unreached) > 0:
		return unfit(reason.AddressUnreached, trial.Unreached...)
	}
	return nil
}

// Repoint adds to a job's plan the moves to the first address that has passed its trial.
func Repoint(job *op.Job, trials []Trial, target Target, seen Seen) *reason.Reason {
	if !target.Repointed || len(Movable(target, seen)) == 0 {
		return nil
	}
	nowhere := reason.NowhereToRepoint{Subject: target.Subject, Again: job.Pinned()}
	for _, trial := range trials {
		if unfit := Unfit(trial, target, seen); unfit != nil {
			nowhere.Tried = append(nowhere.Tried, *unfit)
			continue
		}
		moves, _ := MovesTo(trial.To, target, seen)
		job.Plan.Moves, job.Plan.Idle = &moves, false
		job.Plan.Remarks = slices.Concat(job.Plan.Remarks, moveRemarks(moves, target))
		return nil
	}
	return reason.Of(nowhere)
}

func moveRemarks(moves depend.Moves, target Target) (remarks []op.Remark) {
	if target.Taken.Has(moves.To.Host) {
		remarks = append(remarks, reason.RepointedToController{To: moves.To})
	}
	elsewhere := reason.ChangeAtSource{To: moves.To}
	for _, setting := range moves.Settings {
		if len(setting.Restarts) > 0 && !(depend.Setting{Object: setting.Object}).OfProxy() {
			elsewhere.Objects = append(elsewhere.Objects, setting.Object.String())
		}
	}
	if len(elsewhere.Objects) > 0 {
		remarks = append(remarks, elsewhere)
	}
	return remarks
}

// MayAnswer returns the hosts whose API servers may answer at a balanced address while a plan is carried out.
func MayAnswer(plan op.Plan) []hostinfo.Host {
	if !TargetOf(plan).Serving {
		return plan.Others
	}
	return append(slices.Clone(plan.Others), *plan.Host)
}
