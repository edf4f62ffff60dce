package drift

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Diagnose lists where the inventory is no longer true, so that the next apply would fail or do harm. A bare list of
// hosts has no installer, and may name any part of its cluster.
func Diagnose(findings observed.Findings) (problems []reason.Problem) {
	installer, etcd := findings.Facts.Installer, findings.Snapshot.Etcd
	if installer.Name == "" || !etcd.Quorum {
		return nil
	}
	var controllers []hostinfo.Host
	settled := true
	for _, host := range findings.Snapshot.Hosts(findings.Facts) {
		isMember := host.Reached() && !etcd.IsForeign(host) && etcd.Has(etcd.IdentityOf(host).MemberID)
		isWorker := host.Role() == hostinfo.RoleWorker && !host.Retired() && host.Authority == etcd.Authority
		switch removal, wiped := wipedBy(findings, host); {
		case !host.Listed():
			settled = settled && !isMember
		case isMember && host.Listing.Worker, isWorker && !host.Listing.Worker && installer.Name == hostinfo.K0sctl:
			problems = append(problems, reason.RoleDiffers{Host: reason.LabelOf(host), IsWorker: isWorker})
		case wiped:
			problems = append(problems, reason.WipedHostListed{
				Host: reason.LabelOf(host), Removal: removal, Installer: installer.Name,
			})
		case isMember:
			controllers = append(controllers, host)
		default:
			settled = settled && host.Listing.Worker
		}
	}
	// Where the inventory's controllers are not the cluster's, that is the cause, and another finding says so.
	if len(problems) == 0 && settled && len(controllers) == len(etcd.Members) {
		problems = checkSANs(installer, controllers)
	}
	return problems
}

// wipedBy returns the removal that has left a listed host blank. Any other blank host may be waiting to join.
func wipedBy(findings observed.Findings, host hostinfo.Host) (op.Request, bool) {
	for _, removed := range slices.Backward(findings.Snapshot.Claim.Removed) {
		names := removed.Names.With(removed.Name)
		if host.Role() == hostinfo.RoleBlank && (names.Meets(host.Names()) || names.Meets(host.Listing.Addresses())) {
			return op.Request{Host: host.Listing.Address, MemberID: removed.MemberID, UpdateInventory: true}, true
		}
	}
	return op.Request{}, false
}

// checkSANs overlooks the order of the names, and which of a host's addresses is there: it would have to guess.
func checkSANs(installer hostinfo.Installer, controllers []hostinfo.Host) []reason.Problem {
	if installer.Name != hostinfo.K0sctl || installer.Unread || controllers[0].SANs == nil {
		return nil
	}
	differ := reason.SANsDiffer{Wanted: slices.Clone(installer.SANs)}
	if !installer.HasConfig {
		differ.Wanted = slices.Clone(controllers[0].SANs.Names)
	}
	given := slices.Clone(differ.Wanted)
	known := netname.NamesOf(given...)
	for _, host := range controllers {
		known, differ.Wanted = known.With(namesOf(host)...), english.AppendNew(differ.Wanted, sansOf(host))
	}
	for _, host := range controllers {
		if host.SANs == nil || !host.SANs.Generated {
			continue
		}
		has := netname.NamesOf(host.SANs.Names...)
		extra := lists.Filter(host.SANs.Names, func(name string) bool { return !known.Has(name) })
		missing := lists.Filter(given, func(name string) bool { return !has.Has(name) })
		for _, other := range controllers {
			if !namesOf(other).Meets(has) {
				missing = append(missing, sansOf(other)...)
			}
		}
		if len(extra)+len(missing) > 0 {
			differ.Hosts, differ.File = append(differ.Hosts, host.String()), host.SANs.File
			differ.Extra, differ.Missing = english.AppendNew(differ.Extra, extra), english.AppendNew(differ.Missing, missing)
		}
	}
	if len(differ.Hosts) == 0 {
		return nil
	}
	return []reason.Problem{differ}
}
