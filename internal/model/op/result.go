package op

import (
	"time"

	"github.com/unseat/unseat/internal/model/raft"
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

// SavedBackup is a backup that was found.
type SavedBackup struct {
	Host  string    `json:"host"`
	Path  string    `json:"path"`
	Taken time.Time `json:"taken"`
	Age   Duration  `json:"age"`
	// Before is the member that its run set out to remove. It is zero for a backup that was taken on request.
	Before raft.ID `json:"before,omitempty"`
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
	MemberID raft.ID `json:"memberID"`
	Plan     *Plan   `json:"plan,omitempty"`
	// Joined is the controller that a join or a replacement has added.
	Joined *Member `json:"joined,omitempty"`
	// Membership is the cluster's after the leave.
	Membership *raft.Membership `json:"membership,omitempty"`
	Backup     *BackupFile      `json:"backup,omitempty"`
	Approval   *Approval        `json:"approval,omitempty"`
	Changes    []string         `json:"changes,omitempty"`
	Notes      []string         `json:"notes,omitempty"`
	// FollowUps is what remains for the operator.
	FollowUps []string `json:"followUps,omitempty"`
	// InventoryPatch is the change of hosts, as a unified diff. Only the command line sets it.
	InventoryPatch string `json:"inventoryPatch,omitempty"`
	// Removals holds, in a batch, the result of each removal that has ended.
	Removals []Result `json:"removals,omitempty"`
	// Side says on which side of the leave the run is. It is empty in a result from an earlier release.
	Side Side `json:"side,omitempty"`
	// State says in a sentence where a run that ended short has left the cluster.
	State   string   `json:"state,omitempty"`
	Refusal *Refusal `json:"refusal,omitempty"`
}
