package cluster

import (
	"cmp"
	"slices"
	"time"
)

// Step is one step of a removal. All but Approve are activities, registered under these names.
type Step string

// The steps, in order.
const (
	CollectFacts Step = "CollectFacts"
	TakeSnapshot Step = "Snapshot"
	Revive       Step = "Revive"
	Identify     Step = "Identify"
	Approve      Step = "Approve"
	TakeClaim    Step = "Claim"
	Backup       Step = "Backup"
	Drain        Step = "Drain"
	HandOver     Step = "HandOver"
	StopHost     Step = "StopHost"
	EtcdLeave    Step = "EtcdLeave"
	Cleanup      Step = "Cleanup"
	Undo         Step = "Undo"
)

// Findings is the input of the steps before there is a plan: all that is known so far.
type Findings struct {
	Request  Request  `json:"request"`
	Facts    Facts    `json:"facts,omitzero"`
	Snapshot Snapshot `json:"snapshot,omitzero"`
	// Parent is set on the first step of a child workflow whose request is not repeatable.
	Parent *Execution `json:"parent,omitempty"`
}

// Stranded returns the hosts that a run has stopped, if the cluster has no quorum without them.
func (f Findings) Stranded() []Host {
	etcd := f.Snapshot.Etcd
	return slices.DeleteFunc(f.Snapshot.Hosts(f.Facts), func(host Host) bool {
		return etcd.Quorum || host.Fence == nil || host.Fence.State != FenceStopped || host.Fence.ClusterID != etcd.ClusterID || etcd.Foreign[host.Key] != ""
	})
}

// Controllers returns the hosts whose API servers speak for this cluster.
func (f Findings) Controllers() []Host {
	etcd := f.Snapshot.Etcd
	return slices.DeleteFunc(f.Snapshot.Hosts(f.Facts), func(host Host) bool {
		return !host.Reached() || etcd.Foreign[host.Key] != "" || !host.ServesAPI && !etcd.Has(etcd.IdentityOf(host).MemberID)
	})
}

// Job is the input of the steps that carry out a plan.
type Job struct {
	Request Request `json:"request"`
	Plan    Plan    `json:"plan"`
	Holder  Holder  `json:"holder"`
	Done
}

// Done is what the steps of one round have done so far, as far as later ones need to know.
type Done struct {
	// Epoch is that at which the round took the claim.
	Epoch  int64       `json:"epoch,omitempty"`
	Backup *BackupFile `json:"backup,omitempty"`
	// Drained is the Seen of the drain's last progress.
	Drained []byte `json:"drained,omitempty"`
	// Changed lists the steps that have reported a change.
	Changed []Step `json:"changed,omitempty"`
}

// With returns what is done once a step has made this report.
func (d Done) With(step Step, report Report) Done {
	d.Epoch, d.Backup = cmp.Or(report.Epoch, d.Epoch), cmp.Or(report.Backup, d.Backup)
	if step == Drain {
		d.Drained = report.Drained
	}
	if len(report.Changes) > 0 && !d.HasChanged(step) {
		d.Changed = append(slices.Clone(d.Changed), step)
	}
	return d
}

// HasChanged reports whether a step has changed anything.
func (d Done) HasChanged(step Step) bool { return slices.Contains(d.Changed, step) }

// Again returns the command that takes up this removal where it stands.
func (j Job) Again(flags ...string) string {
	return j.Request.Pinned(j.Plan).Command(j.Plan.Selector, flags...)
}

// Restore returns the command that abandons this removal and puts the host back.
func (j Job) Restore() string {
	return RestoreCommand(j.Plan.Subject.Name, j.Plan.Subject.MemberID, j.Plan.Selector)
}

// ConsentNeeded refuses a drain that would lose something, and names the flags that consent to it.
func (j Job) ConsentNeeded(flags, losses []string) *Refusal {
	return Refuse(ConsentNeeded, "draining node %s would lose data or pods", j.Plan.Node.Name).Because(losses...).
		Then("Move them first, or consent:\n%s", j.Again(flags...))
}

// Unfinished words a refusal that came after the leave, when the removal itself stands.
func (j Job) Unfinished(cause *Refusal) *Refusal {
	left := Refuse(WorkLeft, "%s is removed, but %s", j.Plan.Subject, cause.Message).Because(cause.Evidence...)
	if cause.Code == VolumeMounted {
		left.Code = VolumeMounted
	}
	return left.Then("%s To finish:\n%s", cause.Next, j.Again())
}

// Report is the result of a step that changes something.
type Report struct {
	// Changes has a line for each thing that is different now.
	Changes []string `json:"changes,omitempty"`
	Notes   []string `json:"notes,omitempty"`

	// Epoch, Backup and Drained are as in [Done].
	Epoch   int64       `json:"epoch,omitempty"`
	Backup  *BackupFile `json:"backup,omitempty"`
	Drained []byte      `json:"drained,omitempty"`
	// BackupDropped means that Undo has deleted the round's backup.
	BackupDropped bool `json:"backupDropped,omitempty"`
	// Membership is from a quorum read after the leave.
	Membership *Membership `json:"membership,omitempty"`
	// Standing is what Undo found.
	Standing Standing `json:"standing,omitempty"`
	// Left is what Undo or Cleanup could not finish.
	Left *Refusal `json:"left,omitempty"`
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

// BackupFile is a verified etcd snapshot.
type BackupFile struct {
	Host   string `json:"host"`
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Volatile means that the folder which the user chose for it is not known to be on a disk.
	Volatile bool `json:"volatile,omitempty"`
}

// Outcome is how a removal ended.
type Outcome string

// The outcomes.
const (
	Removed        Outcome = "Removed"
	AlreadyRemoved Outcome = "AlreadyRemoved"
	Planned        Outcome = "Planned"
)

// Result is the output of a removal. A run that was refused has one too, with no outcome.
type Result struct {
	Outcome  Outcome `json:"outcome,omitempty"`
	Cluster  string  `json:"cluster"`
	Host     string  `json:"host"`
	MemberID ID      `json:"memberID"`
	Plan     *Plan   `json:"plan,omitempty"`
	// Membership is the cluster's after the leave.
	Membership *Membership `json:"membership,omitempty"`
	Backup     *BackupFile `json:"backup,omitempty"`
	Approval   *Approval   `json:"approval,omitempty"`
	Changes    []string    `json:"changes,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
	// FollowUps is what remains for the operator.
	FollowUps []string `json:"followUps,omitempty"`
	// Removals holds, in a batch, the result of each removal that has ended.
	Removals []Result `json:"removals,omitempty"`
	// State says in a sentence where a run that ended short has left the cluster.
	State   string   `json:"state,omitempty"`
	Refusal *Refusal `json:"refusal,omitempty"`
}

// Progress is an activity's word to its workflow, which does not see retries or heartbeats.
type Progress struct {
	Step      Step   `json:"step"`
	Attempt   int    `json:"attempt"`
	LastError string `json:"lastError,omitempty"`
	Detail    string `json:"detail,omitempty"`
}

// ProgressSignal is the name of the signal that carries a Progress.
const ProgressSignal = "progress"

// Effects is what an attempt has done, told apart from a report that may never arrive.
type Effects struct {
	Step    Step        `json:"step"`
	Changes []string    `json:"changes,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
	Backup  *BackupFile `json:"backup,omitempty"`
}

// EffectsSignal is the name of the signal that carries Effects.
const EffectsSignal = "effects"

// StepStatus is one step that has begun.
type StepStatus struct {
	Progress
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended,omitzero"`
	// Failed means that it ended with LastError.
	Failed bool `json:"failed,omitempty"`
}

// Hear takes in news of the step, and reports false for any other: of another step, or from an attempt
// that was given up on.
func (s *StepStatus) Hear(news Progress) bool {
	if news.Step != s.Step || !s.Ended.IsZero() || news.Attempt < s.Attempt {
		return false
	}
	if news.Attempt > s.Attempt && s.LastError == "" {
		s.LastError = "its worker stopped answering"
	}
	s.Attempt, s.LastError, s.Detail = news.Attempt, cmp.Or(news.LastError, s.LastError), cmp.Or(news.Detail, s.Detail)
	return true
}

// Status is where a run stands.
type Status struct {
	// Progress is that of the latest step.
	Progress
	Request Request      `json:"request"`
	Steps   []StepStatus `json:"steps"`
	Done    bool         `json:"done"`
	// MemberIDs are those of a batch's plan, which the result holds only until its first part begins.
	MemberIDs []ID `json:"memberIDs,omitempty"`
	// Result is filled in as the run goes.
	Result Result `json:"result"`
}
