package identify

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// warnings returns what the operator should know before agreeing to a plan.
func (q inquiry) warnings(t target, plan op.Plan) []op.Remark {
	remarks := q.warningsOnSurvivors(t)
	if q.claimIsFor(plan.Subject) {
		remarks = append(remarks, reason.TakesClaimOver{Hold: q.Snapshot.Claim.Hold.Brief()})
	}
	if t.goal == op.RemoveMember && plan.After.Spare == 0 {
		remarks = append(remarks, reason.NoSpareVoterLeft{})
	}
	if t.host == nil {
		return append(remarks, q.warningsWithoutHost(t, plan.Subject)...)
	}
	host, store := reason.LabelOf(*t.host), q.etcd.Store()
	if len(t.host.Backups) > 0 {
		remarks = append(remarks, reason.BackupsLeaveWithHost{Host: host, Store: store, Backups: t.host.Backups})
	}
	if plan.Wipe && t.host.SnapshotDir != "" {
		remarks = append(remarks, reason.WipeDeletesSnapshots{
			Host: host, Store: store, Distribution: t.host.Distribution, Folder: t.host.SnapshotDir,
		})
	}
	return remarks
}

func (q inquiry) warningsOnSurvivors(t target) (remarks []op.Remark) {
	for _, row := range q.otherMembers(t.id) {
		switch {
		case row.Member.Learner:
			remarks = append(remarks, reason.LearnerStays{Member: *row.Member})
		case row.Condition.Health != raft.Healthy:
			state := reason.MemberCondition{Member: *row.Member, Condition: row.Condition}
			remarks = append(remarks, reason.UnhealthyMemberStays{MemberCondition: state})
		}
		if t.goal == op.CleanUp && row.Names().Has(q.Request.Host) {
			remarks = append(remarks, reason.NameHasNewOwner{Name: q.Request.Host, Member: *row.Member})
		}
	}
	return remarks
}

// warningsWithoutHost warns whoever would expect a host to be stopped or wiped.
func (q inquiry) warningsWithoutHost(t target, subject claims.Subject) []op.Remark {
	switch {
	case t.namedAnswers() && (t.goal == op.RemoveMember || t.named.Service != nil || q.Request.Reset),
		t.named != nil && t.named.Answer.HasNewKey() && t.goal == op.RemoveMember:
		return []op.Remark{reason.NamedHostUntouched{Host: reason.LabelOf(*t.named), Subject: subject}}
	case q.Request.Reset:
		return []op.Remark{reason.NoHostIsWiped{Subject: subject}}
	}
	return nil
}

// followUps returns what remains for the operator afterwards.
func (q inquiry) followUps(t target, plan op.Plan) (remarks []op.Remark) {
	if t.host != nil && t.host.Service == nil && t.goal == op.RemoveMember {
		remarks = append(remarks, reason.NoServiceToDisable{Host: reason.LabelOf(*t.host), Distribution: t.host.Distribution})
	}
	if t.host != nil && !plan.Wipe {
		kept := reason.HostKeepsData{Host: reason.LabelOf(*t.host), Folders: t.host.WipedPaths()}
		if t.host.Listed() {
			kept.Wipe = &op.Request{Host: t.host.Listing.Address, MemberID: t.id, Reset: true}
			kept.Dropped = q.Request.UpdateInventory
		}
		remarks = append(remarks, kept)
	}
	hadData := t.goal == op.RemoveWorker || t.goal == op.RemoveMember && t.row.Member.Name != ""
	if t.host == nil && !t.namedAnswers() && hadData {
		remarks = append(remarks, reason.DisksKeepData{Name: plan.Subject.Name})
	}
	if entry := q.entryOf(t); entry != nil {
		remarks = append(remarks, q.stillListed(*entry, plan))
	}
	return remarks
}
