package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// identityFinding words the problems that package identify finds.
func (w Writer) identityFinding(problem reason.Problem) *op.Finding {
	return cmp.Or(w.clusterFinding(problem), w.memberFinding(problem), w.objectFinding(problem), w.hostFinding(problem))
}

// Unchecked says what the doctor could not look at, so that a lack of findings on it means nothing.
func Unchecked(snapshot observed.Snapshot) []string {
	if snapshot.APIProblem == "" {
		return nil
	}
	return []string{"Nodes, CRs, the claim and what depends on each controller, " +
		"since the Kubernetes API was not read: " + snapshot.APIProblem}
}

// findingOn makes a finding of words that were put together as for a refusal.
func findingOn(subject string, words *op.Refusal) *op.Finding {
	return &op.Finding{Subject: subject, Message: words.Message, Evidence: words.Evidence, Repair: words.Next}
}

func (w Writer) clusterFinding(problem reason.Problem) *op.Finding {
	subject := func(l reason.ClusterLabel) string {
		return "cluster " + cmp.Or(l.Cluster, l.ClusterID.String(), "of this kubeconfig")
	}
	switch p := problem.(type) {
	case reason.ProblemWithEffects:
		finding := w.identityFinding(p.Cause)
		for _, effect := range p.Effects {
			finding.Evidence = english.AppendNew(finding.Evidence, w.asEffect(effect))
		}
		return finding
	case reason.ClusterRefusesAll:
		return findingOn(subject(p.ClusterLabel), w.Refusal(p.Cause))
	case reason.ObjectsNotChecked:
		return findingOn(subject(p.ClusterLabel),
			say("the Kubernetes API cannot be read, so Nodes, CRs and the claim were not checked").
				Because(p.Problem).Then("Make an API server reachable, then run the same command again."))
	case reason.ClaimOutlivesMember:
		held := p.Hold.Subject
		return findingOn(held.String(), say("the claim is still held for %s, which has left", held).
			Because(p.Hold.String()).
			Then("It blocks nothing. If that run is over, clean up after it:\n%s", w.RemoveCommand(p.Finish)))
	case reason.ClaimBlocksRemovals:
		held, commands := p.Hold.Subject, w.withInventory(p.Offline)
		repair := "Wait for that run. If it was abandoned, finish it:\n" + commands.RemoveCommand(p.Finish)
		if p.Hold.Phase() != claims.Leaving {
			repair += "\nOr put its host back:\n" + commands.RestoreCommand(held.Name, held.MemberID)
		}
		return findingOn(held.String(), say("the claim is held for %s, and blocks every other removal", held).
			Because(p.Hold.String()).Then("%s", repair))
	}
	return nil
}

// asEffect words a problem as evidence for the one that it follows from.
func (w Writer) asEffect(problem reason.Problem) []string {
	switch p := problem.(type) {
	case reason.HostStoppedByRemoval:
		return []string{"that removal has stopped host " + p.Host.String()}
	case reason.ServiceOutlivesMember, reason.RemovedHostListed:
		return []string{w.identityFinding(p).Message}
	}
	return w.identityFinding(problem).Evidence
}

func (w Writer) memberFinding(problem reason.Problem) *op.Finding {
	on := func(member raft.Member, o reason.Observations, state, repair string) *op.Finding {
		subject := "member " + member.String()
		return findingOn(subject, sayAbout(o, "%s %s", subject, state).Then("%s", repair))
	}
	switch p := problem.(type) {
	case reason.MemberNeverStarted:
		return on(p.Member, p.Observations, "was added and has never started",
			"If no join is under way, remove it:\n"+w.RemoveCommand(p.Removal))
	case reason.MemberStillStarting:
		return on(p.Member, p.Observations, "was added and has not finished starting",
			"Wait for its join to end, then run the same command again.")
	case reason.DeadMemberListed:
		return on(p.Member, p.Observations, "is dead and still listed",
			"Bring it back. Or, if it is dead for good:\n"+w.RemoveCommand(p.Removal))
	case reason.MemberHealthUnknown:
		return on(p.Member, p.Observations, "has not proved its health, which blocks the removal of other voters",
			"Make its host reachable and its "+p.Store+" healthy, then run the same command again.")
	case reason.MemberNotInInventory:
		return findingOn("member "+p.Member.String(), memberNotInInventory(p))
	case reason.MemberHasConflicts:
		row := RowOf(p.Rows[0])
		return findingOn(row.String(), sayAbout(p.Observations, "the sources disagree on %s: %s", row, row.Conflicts[0]).
			Then("Correct the source that is out of date. Until then, name this member by its ID, %s. "+
				"To compare the sources:\n%s", row.MemberID(), w.withInventory(p.Offline).MembersCommand()))
	case reason.RecordOutOfDate:
		row := p.Rows[0]
		format := map[observed.Verdict]string{
			observed.VerdictSaysLeft:    "the CR of %s says that it has left, and etcd still lists it",
			observed.VerdictNoRecord:    "%s has no CR",
			observed.VerdictBlankRecord: "the CR of %s has no status",
		}[row.Verdict]
		return findingOn(row.String(), sayAbout(p.Observations, format, row).
			Then("Restart the controller of %s, which writes its CR when it starts.", row.Name()))
	}
	return nil
}

func (w Writer) objectFinding(problem reason.Problem) *op.Finding {
	askEtcd := func(subject string, offline bool, words *op.Refusal) *op.Finding {
		members := w.withInventory(offline).MembersCommand()
		return findingOn(subject, words.Then("Only etcd knows who is a member. To ask it:\n%s", members))
	}
	switch p := problem.(type) {
	case reason.RecordAsksToLeave:
		subject := p.Record.String()
		if p.Member != nil {
			subject = "member " + p.Member.String()
		}
		return findingOn(subject, say("%s, which blocks every other removal", asksToLeave(p.Record)).
			Then("Wait for the distribution to remove it. If it should stay:\n%s", clearLeave(p.Record)))
	case reason.ObjectsOfNoMember:
		return findingOn(p.Name, w.objectsOfNoMember(p))
	case reason.RecordSaysLeft:
		return askEtcd(p.Record.String(), p.Offline, say("%s says that its member has left", p.Record))
	case reason.RecordWithoutStatus:
		return askEtcd(p.Record.String(), p.Offline, say("%s has no status", p.Record))
	case reason.RecordsCollide:
		shared := "address " + p.Address
		if p.MemberID != 0 {
			shared = "member ID " + p.MemberID.String()
		}
		return askEtcd(p.Records[0].String(), p.Offline,
			say("%s and %s both have the %s", p.Records[0], p.Records[1], shared))
	case reason.ControllerNodeNotReady:
		return askEtcd(p.Node.String(), p.Offline, say("control-plane %s is not ready", p.Node.Object).
			Because("its Ready condition is "+cmp.Or(p.Node.Ready, "missing")))
	case reason.ControllerLeaseExpired:
		return askEtcd(p.Lease.For, p.Offline,
			say("controller %s has stopped renewing its Lease, so it may be down", p.Lease.For).
				Because(fmt.Sprintf("%s was last renewed %s ago", p.Lease.Object, time.Duration(p.Age))))
	}
	return nil
}

func (w Writer) objectsOfNoMember(p reason.ObjectsOfNoMember) *op.Refusal {
	words := say("%s has objects in Kubernetes and no member in %s", p.Name, p.Store)
	for _, object := range p.Objects {
		words.Because(object.String() + " belongs to no member")
	}
	switch {
	case len(p.MayBelongTo) > 0:
		return words.Because("they may yet belong to " + eitherMember(p.MayBelongTo) + " under another name").
			Then("Make every member's host reachable, or remove the dead members, then run the same command again.")
	case p.EntryReused:
		return words.Then("The inventory's %s now leads to a member. Correct that entry, then delete them:\n%s",
			p.Name, w.RemoveCommand(p.CleanUp))
	}
	return words.Then("Delete them:\n%s", w.RemoveCommand(p.CleanUp))
}

func (w Writer) hostFinding(problem reason.Problem) *op.Finding {
	on := func(host reason.HostLabel, words *op.Refusal) *op.Finding {
		return findingOn("host "+host.String(), words)
	}
	switch p := problem.(type) {
	case reason.HostStoppedByRemoval:
		repair := "If that removal was abandoned, put the host back:\n" + w.RestoreCommand(p.Host.Address, p.MemberID)
		if p.Quorum {
			repair += "\nOr finish it:\n" + w.RemoveCommand(op.Request{Host: p.Host.Address, MemberID: p.MemberID})
		}
		return on(p.Host, sayAbout(p.Observations, "a removal stopped host %s, and member %s has not left",
			p.Host, p.MemberID).Then("%s", repair))
	case reason.ListedHostUnreached:
		return on(p.Host.HostLabel, say("host %s cannot be reached", p.Host).Because(p.Host.Problem).
			Then("Make it reachable, or drop it from the inventory if it is gone for good."))
	case reason.ListedHostForeign:
		return on(p.Host, sayAbout(p.Observations, "host %s is not part of this cluster: %s", p.Host, p.Why).
			Then("Drop it from the inventory, or correct its address there."))
	case reason.ServiceOutlivesMember:
		stop := op.Request{Host: p.Host.Address, MemberID: p.MemberID}
		return on(p.Host, sayAbout(p.Observations, "member %s has left, and service %s is still on at its host %s",
			p.MemberID, p.Service, p.Host).Then("Stop and disable it:\n%s", w.RemoveCommand(stop)))
	case reason.RemovedHostListed:
		wipe := op.Request{Host: p.Host.Address, MemberID: p.MemberID, Reset: true, UpdateInventory: true}
		return on(p.Host, sayAbout(p.Observations,
			"host %s was removed, is still in the inventory, and holds the cluster's keys in %s",
			p.Host, strings.Join(p.Folders, ", ")).
			Then("Wipe it, and drop it from the inventory:\n%s", w.RemoveCommand(wipe)))
	case reason.NodeNameUnintended:
		return on(p.Host, sayAbout(p.Observations, "the node of host %s is named %s, because %s",
			p.Host, p.NodeName, p.Cause).Then("%s", p.Cure))
	}
	return nil
}
