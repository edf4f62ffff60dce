package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/recovering"
)

// What keeps a recovery from being planned.
type (
	// OptionNotForRecovery is a field of a request that only a removal or a join takes.
	OptionNotForRecovery struct {
		Field string `json:"field"`
	}
	// NoUsableData means that no survivor's data can be read.
	NoUsableData struct {
		Survivors []recovering.Survivor `json:"survivors"`
		Backups   []op.SavedBackup      `json:"backups,omitempty"`
		Again     op.Request            `json:"again"`
	}
	// SurvivorWithoutPeerURL is a survivor whose member cannot be given a peer URL.
	SurvivorWithoutPeerURL struct {
		Host string `json:"host"`
	}
	// VoterWithoutService is a host that has a voter's data, and no service with which unseat could start that.
	VoterWithoutService struct {
		Host string `json:"host"`
	}
	// RunningMemberUnread is a member that answers, and whose files could not be read as a whole.
	RunningMemberUnread struct {
		Host    string `json:"host"`
		Problem string `json:"problem"`
	}
	// EtcdTooNew is data from a later etcd than the one whose libraries unseat has.
	EtcdTooNew struct {
		Version string `json:"version"`
		Known   string `json:"known"`
	}
	// BackupNotFound is a name that fits no backup that the worker may read.
	BackupNotFound struct {
		Name    string           `json:"name"`
		Backups []op.SavedBackup `json:"backups,omitempty"`
	}
	// BackupDamaged is a file that is not a whole snapshot.
	BackupDamaged struct {
		Path   string `json:"path"`
		Damage string `json:"damage"`
	}
	// BackupOfOtherCluster is a snapshot with another certificate authority, or with no sign of being this cluster's.
	BackupOfOtherCluster struct {
		Path     string `json:"path"`
		Unproved bool   `json:"unproved,omitempty"`
	}
	// SurvivorNewerThanBackup refuses to give up writes that need not be lost.
	SurvivorNewerThanBackup struct {
		Host     string            `json:"host"`
		Revision int64             `json:"revision"`
		Backup   recovering.Backup `json:"backup"`
		Instead  op.Request        `json:"instead"`
	}
)

// What stops a recovery. In each, Host is the host's name and address.
type (
	// RivalRecovery is a host that another run has taken, or has recovered.
	RivalRecovery struct {
		Host string `json:"host"`
	}
	// SurvivorRanAgain is a member that was started after its data had been copied.
	SurvivorRanAgain struct {
		Host string `json:"host"`
	}
	// SurvivorCannot is something that a host has failed to do.
	SurvivorCannot struct {
		Host    string  `json:"host"`
		Setback Setback `json:"setback"`
	}
	// DataMovedOn is a log or a backup that is no longer as the plan found it.
	DataMovedOn struct {
		What string `json:"what"`
	}
	// SourceDamaged is the data that the plan meant to keep.
	SourceDamaged struct {
		Host   string `json:"host"`
		Damage string `json:"damage"`
	}
	// FormerMemberAnswers is a member of a backup that is neither a survivor nor lost, and listens for its peers.
	FormerMemberAnswers struct {
		Member string `json:"member"`
		Peer   string `json:"peer"`
	}
	// HeldByRecovery refuses a removal's command.
	HeldByRecovery struct {
		Host HostLabel `json:"host"`
	}
	// AllMembersNew stops the cleanup of a removal that a recovery has overtaken. Its host may be a survivor.
	AllMembersNew struct {
		Subject claims.Subject `json:"subject"`
	}
	// RecoveryCannotBeUndone refuses to restore a host of a recovery that is, or may be, past its point of no return.
	RecoveryCannotBeUndone struct {
		// Unasked is the peer URL of the host that knows, if that has not answered.
		Unasked string `json:"unasked,omitempty"`
	}
	// NewClusterNotWell means that the survivors have been started, and do not serve as the plan has it.
	NewClusterNotWell struct {
		Problems []string `json:"problems"`
	}
)

// How a recovery ends short.
type (
	// RecoveryNotUndone is a run that has stopped, and whose undo has failed.
	RecoveryNotUndone struct {
		Stopped *op.Refusal `json:"stopped"`
		Undo    *op.Refusal `json:"undo"`
		Host    string      `json:"host"`
		Again   op.Request  `json:"again"`
	}
	// RecoveryUnfinished is a failure past the point of no return, before the API has served.
	RecoveryUnfinished struct {
		Failed *op.Refusal `json:"failed"`
		Again  op.Request  `json:"again"`
	}
	// LostNotCleanedUp is a recovery that has won the quorum back, and has left objects of lost hosts.
	LostNotCleanedUp struct {
		Failed *op.Refusal  `json:"failed"`
		Left   []op.Request `json:"left"`
	}
)

// RecoveryState is where a recovery has left the cluster.
type RecoveryState int

// The states of a recovery.
const (
	StateRecoveryUnderWay RecoveryState = iota
	StateRecoveryUndone
	StateRecoveryNotUndone
	StateRecoveryTakenOver
	StateDataReplaced
	StateRecovered
)

// The remarks on a recovery.
type (
	// DataKept says where each survivor stands, and whose data all of them get.
	DataKept struct{ Plan recovering.Plan }
	// WritesAtStake says which writes may be lost. Complete means that each committed one is on a survivor.
	WritesAtStake struct {
		Plan     recovering.Plan
		Complete bool
	}
	// LostMayReturn says what hosts that boot again can do.
	LostMayReturn struct{ Lost []recovering.Lost }
	// RevisionRaised has the last revision of the data that is kept, and the first of the new members.
	RevisionRaised struct{ From, To int64 }
	// CopyKept is the folder with a survivor's earlier data.
	CopyKept struct{ Host, Path string }
	// VotersToAdd has the hosts that are no members afterwards.
	VotersToAdd struct{ Hosts []string }
)

// Code implements [Facts].
func (OptionNotForRecovery) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (NoUsableData) Code() codes.Code { return codes.NoQuorum }

// Code implements [Facts].
func (SurvivorWithoutPeerURL) Code() codes.Code { return codes.NoIdentity }

// Code implements [Facts].
func (BackupNotFound) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (BackupDamaged) Code() codes.Code { return codes.BadRequest }

// Code implements [Facts].
func (BackupOfOtherCluster) Code() codes.Code { return codes.ForeignCluster }

// Code implements [Facts].
func (SurvivorNewerThanBackup) Code() codes.Code { return codes.ConsentNeeded }

// Code implements [Facts].
func (RivalRecovery) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (SurvivorRanAgain) Code() codes.Code { return codes.HostChanged }

// Code implements [Facts].
func (SurvivorCannot) Code() codes.Code { return codes.HostUnfit }

// Code implements [Facts].
func (DataMovedOn) Code() codes.Code { return codes.PlanChanged }

// Code implements [Facts].
func (SourceDamaged) Code() codes.Code { return codes.HostUnfit }

// Code implements [Facts].
func (HeldByRecovery) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (RecoveryCannotBeUndone) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (NewClusterNotWell) Code() codes.Code { return codes.WorkLeft }

// Code implements [Facts].
func (RecoveryNotUndone) Code() codes.Code { return codes.UndoFailed }

// Code implements [Facts].
func (RecoveryUnfinished) Code() codes.Code { return codes.WorkLeft }

// Code implements [Facts].
func (LostNotCleanedUp) Code() codes.Code { return codes.WorkLeft }

// Code implements [Facts].
func (VoterWithoutService) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (RunningMemberUnread) Code() codes.Code { return codes.HostUnfit }

// Code implements [Facts].
func (EtcdTooNew) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (FormerMemberAnswers) Code() codes.Code { return codes.NotInInventory }

// Code implements [Facts].
func (AllMembersNew) Code() codes.Code { return codes.MembershipChanged }

// Section implements [op.Remark].
func (DataKept) Section() op.Section { return op.Evidence }

// Section implements [op.Remark].
func (WritesAtStake) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (LostMayReturn) Section() op.Section { return op.Warnings }

// Section implements [op.Remark].
func (VotersToAdd) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (CopyKept) Section() op.Section { return op.FollowUps }

// Section implements [op.Remark].
func (RevisionRaised) Section() op.Section { return op.Evidence }
