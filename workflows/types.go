// Package workflows holds unseat's Temporal workflows, and the plain types with which to call them.
//
// It names its activities by string, so a program that imports it links no SSH, etcd or Kubernetes client.
package workflows

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/temporal/failure"
)

// The names under which a removal is started, queried and answered.
const (
	// RemoveControllerType is the workflow type. Its input is a [Request] and its output a [Result].
	RemoveControllerType = "RemoveController"
	// RemoveControllersType is the same for a request with Hosts.
	RemoveControllersType = "RemoveControllers"
	// TaskQueue is the default task queue.
	TaskQueue = "unseat"

	// StatusQuery returns a [Status].
	StatusQuery = "status"
	// ApproveName and RejectName are each an update and a signal, and take an [Approval].
	ApproveName = op.ApproveSignal // "approve"
	RejectName  = op.RejectSignal  // "reject"

	// StopWaitingSignal gives up an undo that keeps trying, or a wait for a Machine, in a run that has been
	// cancelled already. In any other run a cancellation does that.
	StopWaitingSignal = op.StopWaitingSignal // "stopWaiting"

	// StatusMemo holds the run's [Status] without its plan, and PlanMemo the [Plan], so that both
	// can be read with no worker.
	StatusMemo = "status"
	PlanMemo   = "plan"
)

type (
	// Request is the input of a removal.
	Request = op.Request
	// Result is the output of a removal.
	Result = op.Result
	// Status is where a run stands.
	Status = op.Status
	// Plan is what a removal will do.
	Plan = op.Plan
	// Approval is a person's answer to a plan.
	Approval = op.Approval
	// Refusal is why a run ended short of its goal, and the way on.
	Refusal = op.Refusal
	// Code is the kind of a refusal, and the type of the workflow's error.
	Code = codes.Code
	// Outcome is how a removal ended.
	Outcome = op.Outcome
	// Side says on which side of the leave, the point of no return, a run is.
	Side = op.Side
	// ID identifies an etcd member or cluster. It is written in hex.
	ID = raft.ID
	// Duration is a time.Duration that is written as text.
	Duration = op.Duration
)

// The outcomes of a removal.
const (
	Removed        = op.Removed
	AlreadyRemoved = op.AlreadyRemoved
	Planned        = op.Planned
)

// The sides of the leave. In a batch, and with several Machines, After applies to all and Before to at least one.
const (
	// Before means that the run has not removed its subject, and has not found it removed.
	Before = op.Before
	// After means that the subject is out for good, by this run or by an earlier one.
	After = op.After
	// Unknown means that a request to remove it may yet take effect, or that another run has taken over.
	Unknown = op.Unknown
)

// TypeFor returns the workflow type that takes a request.
func TypeFor(request Request) string {
	if request.Replaces() || request.Old != "" {
		return ReplaceControllerType
	}
	switch request.Target().(type) {
	case op.LostQuorum:
		return RecoverQuorumType
	case op.Newcomer:
		return JoinControllerType
	case op.SeveralHosts:
		return RemoveControllersType
	case op.Machines:
		return RemoveMachineType
	}
	return RemoveControllerType
}

// ParseID reads a member ID in hex.
func ParseID(text string) (ID, error) { return raft.ParseID(text) }

// ResultOf returns the result of a run that was refused, failed or was cancelled, from its error.
// The result's Refusal says why, and its State where that has left the cluster.
func ResultOf(err error) (Result, bool) { return failure.Result(err) }
