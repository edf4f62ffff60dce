package identify

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Diagnose lists what is wrong with a cluster, most urgent first, each thing with its repair. It
// ignores the request. It advises removing a member only if a quorum has proved it dead.
//
// One cause is one finding: what follows from an earlier finding becomes its evidence.
//
// Without hosts and a member list, it says only what the Kubernetes objects show by themselves.
func Diagnose(findings observed.Findings) []op.Finding {
	findings.Request = op.Request{Cluster: findings.Request.Cluster}
	d := diagnosis{inquiry: inquire(findings), found: []op.Finding{}}
	if d.offline {
		// Every repair needs the hosts, so the flags that led here will not do.
		d.Facts.Selector = []string{"-c", "INVENTORY"}
	}
	d.checkCluster()
	d.checkClaim()
	d.checkFences()
	if len(d.etcd.Members) == 0 {
		d.checkObjectsAlone()
	} else {
		d.checkMembers()
		d.checkAgreement()
		d.checkLeftovers()
	}
	d.checkHosts()
	return d.found
}

type diagnosis struct {
	inquiry
	found []op.Finding
	// causes holds the names and addresses of the hosts that a finding accounts for.
	causes []cause
}

func (d *diagnosis) report(kind op.FindingKind, subject, message, repair string, evidence ...string) {
	d.found = append(d.found, op.Finding{Kind: kind, Subject: subject, Message: message, Evidence: append([]string{}, evidence...), Repair: repair})
}

func (d *diagnosis) reportRefusal(kind op.FindingKind, subject string, refusal *reason.Reason) {
	d.report(kind, subject, refusal.Message, refusal.Next, refusal.Evidence...)
}

func (d *diagnosis) checkCluster() {
	name := "cluster " + cmp.Or(d.Facts.Cluster, d.etcd.ClusterID.String(), "of this kubeconfig")
	if !d.offline {
		switch noEtcd, unseen := d.anyEtcd(), d.quorumUnseen(); {
		case unseen != nil && (noEtcd == nil || noEtcd.Code == unseen.Code):
			d.reportRefusal(op.FindingUnreachableHost, name, unseen)
		case noEtcd != nil:
			d.reportRefusal(op.FindingNoEtcd, name, noEtcd)
		case !d.etcd.Quorum:
			d.reportRefusal(op.FindingNoQuorum, name, quorum.Quorate(d.etcd))
		}
	}
	unread := len(d.found) > 0 && !d.etcd.Quorum
	if unread {
		d.accountsForUnreached(d.hosts)
	}
	if refusal := quorum.Unalarmed(d.etcd); refusal != nil {
		d.reportRefusal(op.FindingAlarm, name, refusal)
	}
	if problem := d.Snapshot.APIProblem; problem != "" && !unread {
		d.report(op.FindingAPIUnavailable, name, "the Kubernetes API cannot be read, so Nodes, CRs and the claim were not checked",
			"Make an API server reachable, then run the same command again.", problem)
	}
}

// stoppedByUs reports whether a removal stopped the host, and its member may still be listed.
func (q inquiry) stoppedByUs(host hostinfo.Host) bool {
	fence := host.Fence
	return fence != nil && fence.State == hostinfo.FenceStopped && q.etcd.Foreign[host.Key] == "" && fence.ClusterID == q.etcd.ClusterID &&
		(host.Service == nil || !host.Service.Active) && (len(q.etcd.Members) == 0 || q.etcd.Has(fence.MemberID))
}

func (d *diagnosis) checkFences() {
	for _, host := range filter(d.hosts, d.stoppedByUs) {
		name := host.Listing.Address
		if hold := d.Snapshot.Claim.Hold; hold != nil && hold.Subject.MemberID == host.Fence.MemberID &&
			d.addToCause(hold.Subject.Names.With(hold.Subject.Name), "that removal has stopped host "+host.String()) {
			continue
		}
		repair := "If that removal was abandoned, put the host back:\n" + op.RestoreCommand(name, host.Fence.MemberID, d.Facts.Selector)
		if d.etcd.Quorum {
			repair += "\nOr finish it:\n" + op.Request{Host: name, MemberID: host.Fence.MemberID}.Command(d.Facts.Selector)
		}
		d.report(op.FindingStoppedHost, "host "+host.String(),
			fmt.Sprintf("a removal stopped host %s, and member %s has not left", host, host.Fence.MemberID), repair, d.describeHost(host))
	}
}

func (d *diagnosis) checkClaim() {
	hold := d.Snapshot.Claim.Hold
	if hold == nil {
		return
	}
	finish := d.workable(op.Request{Host: hold.Subject.Name, MemberID: hold.Subject.MemberID}).Command(d.Facts.Selector)
	if d.etcd.Quorum && claim.Spent(d.Snapshot.Claim, d.etcd.Membership) {
		d.report(op.FindingSpentClaim, hold.Subject.String(), fmt.Sprintf("the claim is still held for %s, which has left", hold.Subject),
			"It blocks nothing. If that run is over, clean up after it:\n"+finish, hold.String())
		d.accountsFor(hold.Subject.Names.With(hold.Subject.Name)...)
		return
	}
	repair := "Wait for that run. If it was abandoned, finish it:\n" + finish
	if hold.Phase() != claims.Leaving {
		repair += "\nOr put its host back:\n" + op.RestoreCommand(hold.Subject.Name, hold.Subject.MemberID, d.Facts.Selector)
	}
	d.report(op.FindingHeldClaim, hold.Subject.String(), fmt.Sprintf("the claim is held for %s, and blocks every other removal", hold.Subject), repair, hold.String())
	d.accountsFor(hold.Subject.Names.With(hold.Subject.Name)...)
}

// workable adds --gone to a request that is refused only for want of a host.
func (q inquiry) workable(request op.Request) op.Request {
	q.Request = request
	_, refusal := q.plan()
	request.Gone = refusal != nil && (refusal.Code == codes.HostUnreachable || refusal.Code == codes.AccessDenied) && !q.etcd.Condition(request.MemberID).Alive
	return request
}

func (d *diagnosis) checkMembers() {
	if !d.etcd.Quorum {
		return // the finding on quorum has each member's health, and no removal could commit
	}
	for _, row := range filter(d.rows, hasMember) {
		evidence, dead := d.describeRows(row), row.Condition.Health == raft.Dead
		switch {
		case row.Host != nil && d.stoppedByUs(*row.Host):
		case row.Member.Name == "" && dead:
			d.report(op.FindingUnstartedMember, row.String(), row.String()+" was added and has never started",
				"If no join is under way, remove it:\n"+d.pinned(row), evidence...)
		case row.Member.Name == "":
			d.report(op.FindingUnstartedMember, row.String(), row.String()+" was added and has not finished starting",
				"Wait for its join to end, then run the same command again.", evidence...)
		case dead:
			d.report(op.FindingGhostMember, row.String(), row.String()+" is dead and still listed",
				"Bring it back. Or, if it is dead for good:\n"+d.pinned(row), evidence...)
			d.accountsForUnreached(d.listedAs(row))
		case len(d.entriesFor(row, nil)) == 0:
			d.reportRefusal(op.FindingNotInInventory, row.String(), d.notInInventory(row))
		case row.Condition.Health == raft.Unknown:
			d.report(op.FindingUnknownHealth, row.String(), row.String()+" has not proved its health, which blocks the removal of other voters",
				"Make its host reachable and its "+d.etcd.Store()+" healthy, then run the same command again.", evidence...)
			d.accountsForUnreached(d.listedAs(row))
		}
	}
}

func (d *diagnosis) checkAgreement() {
	for _, row := range filter(d.rows, hasMember) {
		evidence := d.describeRows(row)
		if len(row.Conflicts) > 0 {
			d.report(op.FindingDisagreement, row.String(), fmt.Sprintf("the sources disagree on %s: %s", row, row.Conflicts[0]),
				"Correct the source that is out of date. Until then, name this member by its ID, "+row.Member.ID.String()+". To compare the sources:\n"+d.membersCommand(), evidence...)
		}
		restart := fmt.Sprintf("Restart the controller of %s, which writes its CR when it starts.", row.Name())
		switch {
		case slices.ContainsFunc(row.Records, func(record k8s.Record) bool { return record.Leave }):
			d.checkLeave(row.Records, row.String())
		case row.Verdict == observed.VerdictSaysLeft:
			d.report(op.FindingDisagreement, row.String(), fmt.Sprintf("the CR of %s says that it has left, and etcd still lists it", row), restart, evidence...)
		case row.Verdict == observed.VerdictNoRecord && d.Snapshot.APIProblem == "":
			d.report(op.FindingDisagreement, row.String(), row.String()+" has no CR", restart, evidence...)
		case row.Verdict == observed.VerdictBlankRecord:
			d.report(op.FindingDisagreement, row.String(), fmt.Sprintf("the CR of %s has no status", row), restart, evidence...)
		}
	}
}

func (d *diagnosis) checkLeave(records []k8s.Record, subject string) {
	for _, record := range filter(records, func(record k8s.Record) bool { return record.Leave }) {
		d.report(op.FindingDisagreement, subject, asksToLeave(record)+", which blocks every other removal",
			"Wait for the distribution to remove it. If it should stay:\n"+clearLeave(record))
	}
}

// checkLeftovers reports the objects of no member. Only a quorum read shows that there is none.
func (d *diagnosis) checkLeftovers() {
	if !d.etcd.Quorum {
		return
	}
	survivors := d.survivors(target{})
	for _, row := range filter(d.rows, func(row observed.Row) bool { return row.Member == nil }) {
		objects := unshared(row, survivors).Objects()
		if len(objects) == 0 {
			continue // a member may use them, and its row says so
		}
		var evidence []string
		for _, object := range objects {
			evidence = append(evidence, object.String()+" belongs to no member")
		}
		repair := "Delete them:\n" + d.sweep(row)
		if slices.ContainsFunc(d.hosts, func(host hostinfo.Host) bool { return Lists(host, row.Name()) && d.etcd.Has(d.ownID(host)) }) {
			repair = fmt.Sprintf("The inventory's %s now leads to a member. Correct that entry, then delete them:\n%s", row.Name(), d.sweep(row))
		}
		if d.inDoubt(row) {
			evidence = append(evidence, "they may yet belong to "+either(d.unaccounted(nil))+" under another name")
			repair = "Make every member's host reachable, or remove the dead members, then run the same command again."
		}
		// A spent claim's repair deletes them too.
		spent := claim.Spent(d.Snapshot.Claim, d.etcd.Membership)
		if !spent || d.inDoubt(row) || !d.addToCause(row.Names(), evidence...) {
			message := row.Name() + " has objects in Kubernetes and no member in " + d.etcd.Store()
			d.report(op.FindingLeftover, row.Name(), message, repair, evidence...)
			d.accountsFor(row.Names()...)
			d.accountsForUnreached(d.listedAs(row))
		}
	}
}

// checkObjectsAlone says what the objects show with no member list to hold them against.
func (d *diagnosis) checkObjectsAlone() {
	compare := "Only etcd knows who is a member. To ask it:\n" + d.membersCommand()
	records := sortedBy(d.Snapshot.Records, func(record k8s.Record) string { return record.Name })
	for i, record := range records {
		subject := record.String()
		switch {
		case record.Joined == "False":
			d.report(op.FindingLeftover, subject, subject+" says that its member has left", compare)
			d.accountsFor(record.Name)
		case record.Leave:
			d.checkLeave(records[i:i+1], subject)
		case record.MemberID == 0 && record.PeerAddress == "":
			d.report(op.FindingDisagreement, subject, subject+" has no status", compare)
		}
		for _, other := range records[i+1:] {
			if record.MemberID != 0 && record.MemberID == other.MemberID {
				d.report(op.FindingDisagreement, subject, fmt.Sprintf("%s and %s both have the member ID %s", subject, other.Object, record.MemberID), compare)
			} else if netname.NamesOf(record.PeerAddress).Has(other.PeerAddress) {
				d.report(op.FindingDisagreement, subject, fmt.Sprintf("%s and %s both have the address %s", subject, other.Object, record.PeerAddress), compare)
			}
		}
	}
	for _, node := range sortedBy(d.Snapshot.Nodes, func(node k8s.Node) string { return node.Name }) {
		if !node.Worker && node.Ready != "True" {
			d.report(op.FindingNodeNotReady, node.String(), fmt.Sprintf("control-plane %s is not ready", node.Object), compare, "its Ready condition is "+cmp.Or(node.Ready, "missing"))
			d.accountsFor(node.Name)
		}
	}
	d.checkLeases(compare)
}

// checkLeases finds the controllers that have gone quiet. One that runs no kubelet has no other sign of life.
func (d *diagnosis) checkLeases(repair string) {
	for _, lease := range sortedBy(d.Snapshot.Companions, func(c k8s.Companion) string { return c.String() }) {
		ofController := !lease.OfNode || slices.ContainsFunc(d.Snapshot.Nodes, func(node k8s.Node) bool {
			return node.Name == lease.For && !node.Worker
		})
		if !ofController || lease.Expires.IsZero() || !d.Snapshot.ReadAt.After(lease.Expires) {
			continue
		}
		elapsed := d.Snapshot.ReadAt.Sub(lease.Renewed).Round(time.Second)
		age := fmt.Sprintf("%s was last renewed %s ago", lease.Object, elapsed)
		if !d.addToCause(netname.NamesOf(lease.For), age) {
			message := "controller " + lease.For + " has stopped renewing its Lease, so it may be down"
			d.report(op.FindingStaleLease, lease.For, message, repair, age)
			d.accountsFor(lease.For)
		}
	}
}

func (d *diagnosis) checkHosts() {
	for _, host := range filter(d.hosts, hostinfo.Host.Listed) {
		subject, id := "host "+host.String(), d.ownID(host)
		left := id != 0 && d.etcd.Quorum && !d.etcd.Has(id)
		switch why := d.etcd.Foreign[host.Key]; {
		case !host.Reached() && d.addToCause(netname.NamesOf(host.Key), host.Problem):
		case !host.Reached():
			d.report(op.FindingUnreachableHost, subject, subject+" cannot be reached",
				"Make it reachable, or drop it from the inventory if it is gone for good.", host.Problem)
		case why != "" && !d.etcd.Split:
			d.report(op.FindingForeignHost, subject, fmt.Sprintf("%s is not part of this cluster: %s", subject, why),
				"Drop it from the inventory, or correct its address there.", d.describeHost(host))
		case left && host.Service != nil && !host.Retired():
			message := fmt.Sprintf("member %s has left, and service %s is still on at its %s",
				id, host.Service.Name, subject)
			if !d.addToCause(namesOfHost(host), message) {
				stop := op.Request{Host: host.Listing.Address, MemberID: id}.Command(d.Facts.Selector)
				d.report(op.FindingLeftover, subject, message, "Stop and disable it:\n"+stop, d.describeHost(host))
			}
		case left, removedWorker(host):
			message := fmt.Sprintf("%s was removed, is still in the inventory, and holds the cluster's keys in %s",
				subject, host.Folders())
			if !d.addToCause(namesOfHost(host), message) {
				wipe := op.Request{Host: host.Listing.Address, MemberID: id, Reset: true}.Command(d.Facts.Selector)
				d.report(op.FindingRemovedHost, subject, message,
					"Wipe it, and then drop it from the inventory:\n"+wipe, d.describeHost(host))
			}
		case host.Misnamed() != "":
			d.report(op.FindingMisnamedNode, subject, host.Misnamed(), host.NodeNameCure, d.describeHost(host))
		}
	}
}

// removedWorker reports whether a removal has retired a worker, and its kubelet still has a kubeconfig.
func removedWorker(host hostinfo.Host) bool {
	hasKeys := host.KubeletServer != "" || host.Authority != ""
	return host.Worker && host.Retired() && host.Fence != nil && host.Fence.State == hostinfo.FenceLeft && hasKeys
}

// Unseen says what the findings cannot show, so that a lack of findings on it means nothing.
func Unseen(findings observed.Findings) []string {
	if problem := findings.Snapshot.APIProblem; problem != "" {
		return []string{"Nodes, CRs, the claim and what depends on each controller, " +
			"since the Kubernetes API was not read: " + problem}
	}
	return nil
}
