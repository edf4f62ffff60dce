package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Diagnose lists what is wrong with a cluster, most urgent first. It ignores the request. It offers
// to remove a member only if a quorum has proved it dead.
//
// One cause is one problem: what follows from an earlier one becomes its effect.
//
// Without hosts and a member list, it says only what the Kubernetes objects show by themselves.
func Diagnose(findings observed.Findings) []reason.Problem {
	findings.Request = op.Request{Cluster: findings.Request.Cluster}
	d := diagnosis{inquiry: inquire(findings)}
	d.checkCluster()
	d.checkClaim()
	d.checkFences()
	if len(d.etcd.Members) == 0 {
		d.checkRecordsAlone()
		d.checkNodesAlone()
		d.checkLeases()
	} else {
		d.checkMembers()
		d.checkAgreement()
		d.checkLeftovers()
	}
	d.checkHosts()
	return d.problems()
}

func (d *diagnosis) checkCluster() {
	label := reason.ClusterLabel{Cluster: d.Facts.Cluster, ClusterID: d.etcd.ClusterID}
	kind, cause := d.whyNoQuorumRead()
	unread := cause != nil && !d.etcd.Quorum
	if cause != nil {
		var explained netname.Names
		if unread {
			explained = unreachedKeys(d.hosts)
		}
		d.report(reason.ClusterRefusesAll{ClusterLabel: label, As: kind, Cause: cause}, explained...)
	}
	if alarms := quorum.Unalarmed(d.etcd); alarms != nil {
		d.report(reason.ClusterRefusesAll{ClusterLabel: label, As: op.FindingAlarm, Cause: alarms})
	}
	if problem := d.Snapshot.APIProblem; problem != "" && !unread {
		d.report(reason.ObjectsNotChecked{ClusterLabel: label, Problem: problem})
	}
}

// whyNoQuorumRead returns the likeliest reason why the hosts give no member list to rely on, or nil.
func (d *diagnosis) whyNoQuorumRead() (op.FindingKind, *reason.Reason) {
	if d.offline {
		return "", nil
	}
	switch noCluster, unasked := d.oneCluster(), d.unaskedMajority(); {
	case unasked != nil && (noCluster == nil || noCluster.Code == unasked.Code()):
		return op.FindingUnreachableHost, reason.Of(*unasked)
	case noCluster != nil:
		return op.FindingNoEtcd, noCluster
	}
	return op.FindingNoQuorum, d.orLapsed(quorum.Lost(d.Findings))
}

func (d *diagnosis) checkClaim() {
	hold := d.Snapshot.Claim.Hold
	if hold == nil {
		return
	}
	finish := d.goneIfNeeded(op.Request{Host: hold.Subject.Name, MemberID: hold.Subject.MemberID})
	names := hold.Subject.Names.With(hold.Subject.Name)
	if d.etcd.Quorum && claim.Spent(d.Snapshot.Claim, d.etcd.Membership) {
		d.report(reason.ClaimOutlivesMember{Hold: hold.Brief(), Finish: finish}, names...)
	} else {
		d.report(reason.ClaimBlocksRemovals{Hold: hold.Brief(), Finish: finish, Offline: d.offline}, names...)
	}
}

func (d *diagnosis) checkFences() {
	for _, host := range lists.Filter(d.hosts, d.stoppedByUs) {
		var claimed netname.Names
		if hold := d.Snapshot.Claim.Hold; hold != nil && hold.Subject.MemberID == host.Fence.MemberID {
			claimed = hold.Subject.Names.With(hold.Subject.Name)
		}
		d.reportUnlessEffect(claimed, reason.HostStoppedByRemoval{
			Host: reason.LabelOf(host), MemberID: host.Fence.MemberID, Quorum: d.etcd.Quorum, Observations: d.about(host),
		})
	}
}

func (d *diagnosis) checkMembers() {
	if !d.etcd.Quorum {
		return // the problem with quorum has each member's health, and no removal could commit
	}
	for _, row := range d.members() {
		member, seen, dead := *row.Member, d.aboutRows(row), row.Condition.Health == raft.Dead
		switch {
		case row.Host != nil && d.stoppedByUs(*row.Host):
		case member.Name == "" && dead:
			d.report(reason.MemberNeverStarted{Member: member, Removal: d.pinned(row), Observations: seen})
		case member.Name == "":
			d.report(reason.MemberStillStarting{Member: member, Observations: seen})
		case dead:
			d.report(reason.DeadMemberListed{Member: member, Removal: d.pinned(row), Observations: seen},
				d.unreachedEntries(row)...)
		case len(d.entriesFor(row, nil)) == 0:
			d.report(d.notInInventory(row))
		case row.Condition.Health == raft.Unknown:
			d.report(reason.MemberHealthUnknown{Member: member, Observations: seen}, d.unreachedEntries(row)...)
		}
	}
}

func (d *diagnosis) checkAgreement() {
	for _, row := range d.members() {
		if len(row.Conflicts) > 0 {
			d.report(reason.MemberHasConflicts{Offline: d.offline, Observations: d.aboutRows(row)})
		}
		leaving := lists.Filter(row.Records, asksToLeave)
		for _, record := range leaving {
			d.report(reason.RecordAsksToLeave{Record: record, Member: row.Member})
		}
		missing := row.Verdict == observed.VerdictNoRecord && d.Snapshot.APIProblem == ""
		wrong := row.Verdict == observed.VerdictSaysLeft || row.Verdict == observed.VerdictBlankRecord
		if len(leaving) == 0 && (missing || wrong) {
			d.report(reason.RecordOutOfDate{Observations: d.aboutRows(row)})
		}
	}
}

// checkLeftovers reports the objects of no member. Only a quorum read shows that there is none.
func (d *diagnosis) checkLeftovers() {
	if !d.etcd.Quorum {
		return
	}
	survivors := d.survivors(target{})
	for _, row := range lists.Filter(d.rows, func(row observed.Row) bool { return row.Member == nil }) {
		problem := reason.ObjectsOfNoMember{
			Name:        row.Name(),
			Store:       d.etcd.Store(),
			Objects:     unshared(row, survivors).Objects(),
			CleanUp:     d.cleanUp(row),
			MayBelongTo: d.possibleOwners(row),
			EntryReused: slices.ContainsFunc(d.hosts, func(host hostinfo.Host) bool {
				return Lists(host, row.Name()) && d.etcd.Has(d.ownID(host))
			}),
		}
		if len(problem.Objects) == 0 {
			continue // a member may use them, and its row says so
		}
		// A spent claim's repair deletes them too.
		sameRepair := claim.Spent(d.Snapshot.Claim, d.etcd.Membership) && len(problem.MayBelongTo) == 0
		if !sameRepair || !d.addEffect(row.Names(), problem) {
			d.report(problem, row.Names().With(d.unreachedEntries(row)...)...)
		}
	}
}

func (d *diagnosis) checkHosts() {
	for _, host := range lists.Filter(d.hosts, hostinfo.Host.Listed) {
		label, seen, id := reason.LabelOf(host), d.about(host), d.ownID(host)
		left := d.etcd.Quorum && d.memberHasLeft(host)
		switch {
		case !host.Reached():
			d.reportUnlessEffect(netname.NamesOf(host.Key), reason.ListedHostUnreached{Host: d.seen(host)})
		case d.etcd.IsForeign(host) && !d.etcd.Split:
			d.report(reason.ListedHostForeign{Host: label, Why: d.etcd.Foreign[host.Key], Observations: seen})
		case left && host.Service != nil && !host.Retired():
			d.reportUnlessEffect(namesOfHost(host),
				reason.ServiceOutlivesMember{Host: label, MemberID: id, Service: host.Service.Name, Observations: seen})
		case left, removedWorker(host):
			d.reportUnlessEffect(namesOfHost(host),
				reason.RemovedHostListed{Host: label, MemberID: id, Folders: host.WipedPaths(), Observations: seen})
		case host.IsMisnamed():
			d.report(reason.NodeNameUnintended{
				Host: label, NodeName: host.NodeName, Cause: host.NodeNameCause, Cure: host.NodeNameCure, Observations: seen,
			})
		}
	}
}

// removedWorker reports whether a removal has retired a worker, and its kubelet still has a kubeconfig.
func removedWorker(host hostinfo.Host) bool {
	removed := host.Retired() && host.Fence != nil && host.Fence.State == hostinfo.FenceLeft
	hasKeys := host.KubeletServer != "" || host.Authority != ""
	return host.Worker && removed && hasKeys
}
