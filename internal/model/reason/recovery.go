package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// ClaimChangedHands is a claim that another run took while it was being freed.
type ClaimChangedHands struct{}

// Code returns Busy.
func (ClaimChangedHands) Code() codes.Code { return codes.Busy }

// ClaimReadRaced is a cluster that changed between the reads of its members and of its claim.
type ClaimReadRaced struct{}

// Code returns Busy.
func (ClaimReadRaced) Code() codes.Code { return codes.Busy }

// ClaimUnreadable is a claim that no API server can give.
type ClaimUnreadable struct {
	Problem string `json:"problem"`
}

// Code returns APIUnavailable.
func (ClaimUnreadable) Code() codes.Code { return codes.APIUnavailable }

// RemovalMayCommit is a hold that cannot be freed, since its removal request may still commit.
type RemovalMayCommit struct {
	Hold  claims.Hold `json:"hold"`
	Store string      `json:"store"`
}

// Code returns Busy.
func (RemovalMayCommit) Code() codes.Code { return codes.Busy }

// RemovalJustBegan is a run that took the claim while a host was being restored.
type RemovalJustBegan struct {
	Holder  claims.Holder  `json:"holder"`
	Subject claims.Subject `json:"subject"`
}

// Code returns Busy.
func (RemovalJustBegan) Code() codes.Code { return codes.Busy }

// HolderStillRuns is a hold whose workflow is open.
type HolderStillRuns struct {
	Hold claims.Hold `json:"hold"`
}

// Code returns Busy.
func (HolderStillRuns) Code() codes.Code { return codes.Busy }

// HolderMayRun is a hold whose workflow this Temporal server does not know.
type HolderMayRun struct {
	Hold claims.Hold `json:"hold"`
}

// Code returns Busy.
func (HolderMayRun) Code() codes.Code { return codes.Busy }

// TooLateToRestore is a host whose member has left. Finish is the request that wipes it.
type TooLateToRestore struct {
	Subject claims.Subject `json:"subject"`
	Finish  op.Request     `json:"finish"`
}

// Code returns NoMatch.
func (TooLateToRestore) Code() codes.Code { return codes.NoMatch }

// ForcedPastUndo is a claim that was freed by force although its undo failed.
type ForcedPastUndo struct {
	Failure Failure `json:"failure"`
}

// Section says where the remark is shown.
func (ForcedPastUndo) Section() op.Section { return op.Warnings }

// ForcedPastRemoval is a claim that was freed by force although its removal request may still commit.
type ForcedPastRemoval struct {
	Subject claims.Subject `json:"subject"`
}

// Section says where the remark is shown.
func (ForcedPastRemoval) Section() op.Section { return op.Warnings }

// FreedHold is the hold that an unlock has ended.
type FreedHold struct {
	Hold claims.Hold `json:"hold"`
}

// Section says where the remark is shown.
func (FreedHold) Section() op.Section { return op.Evidence }

// SpentClaimFreed is a claim that was still held for a member that had left.
type SpentClaimFreed struct {
	Subject claims.Subject `json:"subject"`
}

// Section says where the remark is shown.
func (SpentClaimFreed) Section() op.Section { return op.FollowUps }

// HoldNotUndone is a restore or an unlock that has taken the claim over, and could not put back what it records.
type HoldNotUndone struct {
	Subject claims.Subject `json:"subject"`
	Failure Failure        `json:"failure"`
}

// Code returns that of the cause, or else UndoFailed.
func (f HoldNotUndone) Code() codes.Code {
	if f.Failure.Cause != nil {
		return f.Failure.Cause.Code
	}
	return codes.UndoFailed
}
