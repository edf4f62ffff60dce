package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// UsageFault is a rule that a command line breaks.
type UsageFault string

// The rules of a command line.
const (
	UsageUnparsed  UsageFault = "Unparsed"
	UsageBadFormat UsageFault = "BadFormat"
	UsageBadLimit  UsageFault = "BadLimit"

	UsageNeedsInventory           UsageFault = "NeedsInventory"
	UsageKubeconfigNotEnough      UsageFault = "KubeconfigNotEnough"
	UsageContextAlone             UsageFault = "ContextAlone"
	UsageKubeconfigUnreadable     UsageFault = "KubeconfigUnreadable"
	UsageManagementUnreadable     UsageFault = "ManagementUnreadable"
	UsagePasswordUnreadable       UsageFault = "PasswordUnreadable"
	UsageSavedAndLive             UsageFault = "SavedAndLive"
	UsageSavedUnreadable          UsageFault = "SavedUnreadable"
	UsageStateDirUnreadable       UsageFault = "StateDirUnreadable"
	UsageTemporalConfigUnreadable UsageFault = "TemporalConfigUnreadable"
	UsageTemporalConfigUnusable   UsageFault = "TemporalConfigUnusable"

	UsageNeedsAddress      UsageFault = "NeedsAddress"
	UsageNeedsCluster      UsageFault = "NeedsCluster"
	UsageLocalFilesOnFleet UsageFault = "LocalFilesOnFleet"
	UsageNeedsRun          UsageFault = "NeedsRun"
	UsageNoOpenRun         UsageFault = "NoOpenRun"

	UsageNoStore       UsageFault = "NoStore"
	UsageSeveralStores UsageFault = "SeveralStores"
	UsageUIOnFleet     UsageFault = "UIOnFleet"
)

// BadUsage is a command line that cannot be carried out.
type BadUsage struct {
	Fault UsageFault `json:"fault"`
	// Value is the command, the format, the name or the server's address that the fault concerns.
	Value string `json:"value,omitempty"`
	Count int    `json:"count,omitempty"`
	Error string `json:"error,omitempty"`
}

// Code implements [Facts].
func (BadUsage) Code() codes.Code { return codes.BadRequest }

// SeveralRunsOpen is a command for one run, in a cluster that has several.
type SeveralRunsOpen struct {
	Runs []RunOf `json:"runs"`
}

// Code implements [Facts].
func (SeveralRunsOpen) Code() codes.Code { return codes.BadRequest }

// RunOf is a run's ID and what it removes.
type RunOf struct {
	Run     string         `json:"run"`
	Subject claims.Subject `json:"subject"`
}

// InventoryUnreadable is an inventory on the command line that cannot be used.
type InventoryUnreadable struct {
	Error string `json:"error"`
}

// Code implements [Facts].
func (InventoryUnreadable) Code() codes.Code { return codes.BadInventory }

// NoRunOnRecord is a name that no recorded run goes by.
type NoRunOnRecord struct {
	Name string `json:"name"`
}

// Code implements [Facts].
func (NoRunOnRecord) Code() codes.Code { return codes.UnknownHost }

// CommandInterrupted is a command that was interrupted with no run to follow.
type CommandInterrupted struct {
	Command string `json:"command"`
}

// Code implements [Facts].
func (CommandInterrupted) Code() codes.Code { return codes.Cancelled }

// CommandFailed is an error that has no reason of its own.
type CommandFailed struct {
	Error string `json:"error"`
}

// Code implements [Facts].
func (CommandFailed) Code() codes.Code { return codes.Failed }

// PlanGoal is what a plan is for.
type PlanGoal struct {
	Goal    op.Goal        `json:"goal"`
	Cluster string         `json:"cluster"`
	Subject claims.Subject `json:"subject"`
	Idle    bool           `json:"idle,omitempty"`
	// Successor is set in a replacement.
	Successor string `json:"successor,omitempty"`
}

// CannotAskToRemove is a removal with neither --yes nor a terminal.
type CannotAskToRemove struct {
	Plan  PlanGoal   `json:"plan"`
	Again op.Request `json:"again"`
}

// Code implements [Facts].
func (CannotAskToRemove) Code() codes.Code { return codes.ConsentNeeded }

// PlanNotConfirmed is a removal whose question got no yes.
type PlanNotConfirmed struct {
	Plan PlanGoal `json:"plan"`
}

// Code implements [Facts].
func (PlanNotConfirmed) Code() codes.Code { return codes.Cancelled }

// CannotAskToApprove is an approval with neither a digest nor a terminal.
type CannotAskToApprove struct {
	Plan   PlanGoal `json:"plan"`
	Run    string   `json:"run"`
	Digest string   `json:"digest"`
}

// Code implements [Facts].
func (CannotAskToApprove) Code() codes.Code { return codes.ConsentNeeded }

// NotAwaitingApproval is an answer to a run that asks for none.
type NotAwaitingApproval struct {
	Subject claims.Subject `json:"subject"`
	Open    OpenRun        `json:"open"`
}

// Code implements [Facts].
func (NotAwaitingApproval) Code() codes.Code { return codes.NotApproved }

// StaleDigest is an answer to another plan than the one that waits.
type StaleDigest struct {
	Subject claims.Subject `json:"subject"`
	Run     string         `json:"run"`
	Waiting string         `json:"waiting"`
	Given   string         `json:"given"`
}

// Code implements [Facts].
func (StaleDigest) Code() codes.Code { return codes.PlanChanged }

// AnswerNotTaken is an answer that the run turned down.
type AnswerNotTaken struct {
	Subject claims.Subject `json:"subject"`
	Error   string         `json:"error"`
}

// Code implements [Facts].
func (AnswerNotTaken) Code() codes.Code { return codes.NotApproved }

// AnswerNotSent is an approval whose question got no yes.
type AnswerNotSent struct {
	Subject claims.Subject `json:"subject"`
}

// Code implements [Facts].
func (AnswerNotSent) Code() codes.Code { return codes.NotApproved }

// GoalOf returns what a plan is for.
func GoalOf(plan op.Plan) PlanGoal {
	goal := PlanGoal{Goal: plan.Goal, Cluster: plan.Cluster, Subject: plan.Subject, Idle: plan.Idle}
	if plan.Goal == op.ReplaceMember {
		join, _ := plan.JoinAndRemoval()
		goal.Successor = join.Subject.Name
	}
	return goal
}
