package op

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/raft"
)

// Job is the input of the steps that carry out a plan.
type Job struct {
	Request Request       `json:"request"`
	Plan    Plan          `json:"plan"`
	Holder  claims.Holder `json:"holder"`
	// Then is as in [claims.Hold].
	Then *claims.Subject `json:"then,omitempty"`
	Done
}

// Done is what the steps of one round have done so far, as far as later ones need to know.
type Done struct {
	// Epoch is that at which the round took the claim.
	Epoch  int64       `json:"epoch,omitempty"`
	Backup *BackupFile `json:"backup,omitempty"`
	// Drained is the Seen of the drain's last progress.
	Drained []byte `json:"drained,omitempty"`
	// Uncordoned means that the drain went on without a cordon.
	Uncordoned bool `json:"uncordoned,omitempty"`
	// StopPostponed means that the host could not be stopped before the leave, as the plan has it.
	StopPostponed bool `json:"stopPostponed,omitempty"`
	// Changed lists the steps that have reported a change.
	Changed []Step `json:"changed,omitempty"`
}

// With returns what is done once a step has made this report.
func (d Done) With(step Step, report Report) Done {
	d.Epoch, d.Backup = cmp.Or(report.Epoch, d.Epoch), cmp.Or(report.Backup, d.Backup)
	d.StopPostponed = d.StopPostponed || report.StopPostponed
	if step == Drain {
		d.Drained, d.Uncordoned = report.Drained, report.Uncordoned
	}
	if len(report.Changes) > 0 && !d.HasChanged(step) {
		d.Changed = append(slices.Clone(d.Changed), step)
	}
	return d
}

// HasChanged reports whether a step has changed anything.
func (d Done) HasChanged(step Step) bool { return slices.Contains(d.Changed, step) }

// EvictedLivePods reports whether the drain may have taken away something that served the cluster, such as a webhook.
func (j Job) EvictedLivePods() bool {
	return j.HasChanged(Drain) && !j.Plan.KubeletDead && j.Plan.Drain != nil && j.Plan.Drain.Evict > 0
}

// Report is the result of a step that changes something.
type Report struct {
	// Changes has a line for each thing that is different now.
	Changes []string `json:"changes,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	// FollowUps is what the step leaves to the operator.
	FollowUps []string `json:"followUps,omitempty"`

	// Epoch, Backup, Drained, Uncordoned and StopPostponed are as in [Done].
	Epoch         int64       `json:"epoch,omitempty"`
	Backup        *BackupFile `json:"backup,omitempty"`
	Drained       []byte      `json:"drained,omitempty"`
	Uncordoned    bool        `json:"uncordoned,omitempty"`
	StopPostponed bool        `json:"stopPostponed,omitempty"`
	// BackupDropped means that Undo has deleted the round's backup.
	BackupDropped bool `json:"backupDropped,omitempty"`
	// Membership is from a quorum read after the leave.
	Membership *raft.Membership `json:"membership,omitempty"`
	// Standing is what Undo found.
	Standing Standing `json:"standing,omitempty"`
	// Left is what Undo or Cleanup could not finish.
	Left *Refusal `json:"left,omitempty"`

	// Problem and Remarks are Left and further Notes as the step decided them. Package explain words them before the
	// report is stored. Problem is a *reason.Reason.
	Problem error    `json:"-"`
	Remarks []Remark `json:"-"`
}

// Standing says on which side of the leave an interrupted run stands.
type Standing string

// What Undo can find.
const (
	Undone    Standing = "Undone"    // nothing was removed, and all is as it was unless something is left
	TakenOver Standing = "TakenOver" // another run has the claim, and with it the undo
	InFlight  Standing = "InFlight"  // a removal request may still commit
	HasLeft   Standing = "HasLeft"   // the member is gone, so the only way is forward
)

// Pinned returns the request that takes the job up again: the same one, with the member IDs that the plan found.
func (j Job) Pinned() Request { return j.Request.Pinned(j.Plan) }
