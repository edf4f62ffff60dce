package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// StepFailed is a step that failed at every attempt.
type StepFailed struct {
	Subject  claims.Subject `json:"subject"`
	Step     op.Step        `json:"step"`
	Attempts int            `json:"attempts"`
	// Error is the last attempt's. It is empty if WorkerLost is set.
	Error      string `json:"error,omitempty"`
	WorkerLost bool   `json:"workerLost,omitempty"`
}

// Code implements [Facts].
func (StepFailed) Code() codes.Code { return codes.Failed }

// RunCancelled is a run that was cancelled before the leave.
type RunCancelled struct {
	Subject claims.Subject `json:"subject"`
}

// Code implements [Facts].
func (RunCancelled) Code() codes.Code { return codes.Cancelled }

// ApprovalTimedOut is a plan that nobody answered in time.
type ApprovalTimedOut struct {
	Subject claims.Subject `json:"subject"`
	Waited  op.Duration    `json:"waited"`
	Again   op.Request     `json:"again"`
}

// Code implements [Facts].
func (ApprovalTimedOut) Code() codes.Code { return codes.NotApproved }

// PlanRejected is a plan that a person said no to.
type PlanRejected struct {
	Subject claims.Subject `json:"subject"`
	Answer  op.Approval    `json:"answer"`
	Again   op.Request     `json:"again"`
}

// Code implements [Facts].
func (PlanRejected) Code() codes.Code { return codes.NotApproved }

// AgreedPlanChanged is a fresh plan in the place of one that a person has confirmed or approved.
type AgreedPlanChanged struct {
	Subject claims.Subject `json:"subject"`
	// Agreed and Fresh are digests.
	Agreed string `json:"agreed"`
	Fresh  string `json:"fresh"`
	// Approved is false for a plan that was confirmed before the run began.
	Approved bool       `json:"approved,omitempty"`
	Again    op.Request `json:"again"`
}

// Code implements [Facts].
func (AgreedPlanChanged) Code() codes.Code { return codes.PlanChanged }

// RunTakenOver is a run that failed, and found at its undo that another run has the claim.
type RunTakenOver struct {
	Subject claims.Subject `json:"subject"`
	Stopped *op.Refusal    `json:"stopped"`
}

// Code implements [Facts].
func (RunTakenOver) Code() codes.Code { return codes.Busy }

// RunNotUndone is a run that stopped before the leave, and whose undo failed too.
type RunNotUndone struct {
	Subject claims.Subject `json:"subject"`
	Stopped *op.Refusal    `json:"stopped"`
	Undo    *op.Refusal    `json:"undo"`
	Again   op.Request     `json:"again"`
}

// Code implements [Facts].
func (RunNotUndone) Code() codes.Code { return codes.UndoFailed }

// LeaveUnsettled is a run that cannot tell whether its member has left.
type LeaveUnsettled struct {
	Subject claims.Subject `json:"subject"`
	Store   string         `json:"store"`
	Stopped *op.Refusal    `json:"stopped"`
	// Undo is nil if the undo worked, and found that the request may still commit.
	Undo  *op.Refusal `json:"undo,omitempty"`
	Again op.Request  `json:"again"`
}

// Code implements [Facts].
func (LeaveUnsettled) Code() codes.Code { return codes.LeaveUnknown }

// CleanupFailed is a step after the leave that ended with no report.
type CleanupFailed struct {
	Subject   claims.Subject `json:"subject"`
	Failed    *op.Refusal    `json:"failed"`
	TakenOver bool           `json:"takenOver,omitempty"`
	Again     op.Request     `json:"again"`
}

// Code implements [Facts].
func (f CleanupFailed) Code() codes.Code {
	if f.Failed.Code == codes.VolumeMounted {
		return codes.VolumeMounted
	}
	return codes.WorkLeft
}
