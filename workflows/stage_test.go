package workflows_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/testsuite"
	sdkworker "go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/temporal/failure"
	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/worker"
	"github.com/unseat/unseat/workflows"
)

// stage runs the workflows on a clock that skips, with steps that only say that they ran.
type stage struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	facts observed.Facts
	// edit changes a plan before it is sealed.
	edit func(*op.Plan)
	// refusals holds what a step, such as "Claim cp3", refuses with, once.
	refusals map[string]codes.Code
	// broken holds the steps that fail at every attempt, and reports what others return.
	broken  []string
	reports map[string]op.Report

	mu      sync.Mutex
	ran     []string
	holders []claims.Holder
}

func newStage(t *testing.T) *stage {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logging.Temporal(zap.NewNop()))
	s := &stage{
		TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(),
		t:                       t, edit: func(*op.Plan) {}, refusals: map[string]codes.Code{},
	}
	s.SetTestTimeout(time.Minute)
	s.SetWorkerOptions(sdkworker.Options{
		DeadlockDetectionTimeout: time.Minute, Interceptors: []interceptor.WorkerInterceptor{&noSpareAttempts{}},
	})
	worker.RegisterWorkflows(s)
	register := func(step op.Step, function any) {
		s.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: string(step)})
	}
	register(op.CollectFacts, func(observed.Findings) (observed.Facts, error) { return s.facts, nil })
	register(op.TakeSnapshot, func(observed.Findings) (observed.Snapshot, error) { return observed.Snapshot{}, nil })
	register(op.Identify, func(in observed.Findings) (op.Plan, error) { return s.plan(in.Request), nil })
	register(op.DiagnoseMachine, func(request op.Request, _ *op.Execution) (op.Diagnosed, error) {
		return op.Diagnosed{Plan: op.Plan{Goal: op.ReleaseMachines, Subject: request.Subject()}}, nil
	})
	register(op.PlanJoin, func(in observed.Findings) (op.Plan, error) { return s.planJoin(in.Request), nil })
	register(op.PlanRecovery, func(in observed.Findings) (op.Plan, error) { return s.planRecovery(in.Request), nil })
	others := []op.Step{
		op.StartMembers, op.ResetClaim, op.UndoRecovery,
		op.UpdateSANs, op.DeleteMachine, op.Cleanup, op.Undo, op.ReleaseMachine, op.FinishJoin, op.UndoJoin, op.FreeClaim,
	}
	for _, step := range slices.Concat(op.UpToLeave, op.UpToFinish, op.UpToReplace, others) {
		register(step, s.change)
	}
	return s
}

// plan gives host cpN the member ID N.
func (s *stage) plan(request op.Request) op.Plan {
	if request.Batch() {
		var parts []op.Plan
		for _, host := range request.Hosts {
			parts = append(parts, s.plan(request.Only(host, false)))
		}
		return op.Combine(parts)
	}
	id, _ := raft.ParseID(strings.TrimPrefix(request.Host, "cp")) // any other host has none
	plan := op.Plan{
		Cluster: request.Cluster,
		Goal:    op.RemoveMember,
		Subject: claims.Subject{Name: request.Host, MemberID: id},
		Voting:  op.Voting{Order: op.StopFirst},
		Hosts:   op.Hosts{Host: &hostinfo.Host{Key: request.Host}},
	}
	s.edit(&plan)
	plan.Seal()
	return plan
}

func (s *stage) change(ctx context.Context, job op.Job) (op.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step := op.Step(activity.GetInfo(ctx).ActivityType.Name)
	what := string(step) + " " + job.Plan.Subject.Name
	s.ran = append(s.ran, what)
	if step == op.TakeClaim {
		s.holders = append(s.holders, job.Holder)
	}
	if code, refuses := s.refusals[what]; refuses {
		delete(s.refusals, what)
		return op.Report{}, failure.Of(op.Result{Refusal: &op.Refusal{Code: code, Message: what + " refused"}})
	}
	if slices.Contains(s.broken, what) {
		return op.Report{}, errors.New("no route to host")
	}
	if report, given := s.reports[what]; given {
		return report, nil
	}
	if step.Undoes() {
		return op.Report{Standing: op.Undone}, nil
	}
	if step == op.AwaitReady {
		return op.Report{Membership: &raft.Membership{}}, nil
	}
	return op.Report{Changes: []string{what}}, nil
}

// run runs a workflow to its end, on input as a person would type it.
func (s *stage) run(workflowType, input string) workflows.Result {
	s.t.Helper()
	s.ExecuteWorkflow(workflowType, json.RawMessage(input))
	var result workflows.Result
	if err := s.GetWorkflowResult(&result); err != nil {
		var explained bool
		if result, explained = workflows.ResultOf(err); !explained {
			s.t.Fatalf("the error carries no result: %v", err)
		}
	}
	return result
}

func (s *stage) at(minutes int, act func()) {
	s.RegisterDelayedCallback(act, time.Duration(minutes)*time.Minute)
}

func (s *stage) status() (status workflows.Status) {
	answer, err := s.QueryWorkflow(workflows.StatusQuery)
	if err == nil {
		err = answer.Get(&status)
	}
	if err != nil {
		s.t.Error(err)
	}
	return status
}

// answer returns a good answer to the plan that is waiting.
func (s *stage) answer() workflows.Approval {
	return workflows.Approval{Digest: s.status().Result.Plan.Digest, Approver: "on call", Reason: "change 7"}
}

// update sends an update, and checks that it is rejected with this text, or with none accepted.
func (s *stage) update(name string, answer workflows.Approval, rejection string) {
	var got *string
	s.UpdateWorkflow(name, "", &testsuite.TestUpdateCallback{
		OnAccept: func() { got = new("") }, OnReject: func(err error) { got = new(err.Error()) },
		OnComplete: func(any, error) {},
	}, answer)
	s.t.Cleanup(func() {
		if got == nil {
			s.t.Errorf("update %s with %+v got no reply", name, answer)
		} else if !strings.Contains(*got, rejection) || rejection == "" && *got != "" {
			s.t.Errorf("update %s with %.80v got %q, want %q", name, answer, *got, rejection)
		}
	})
}

func (s *stage) wantSteps(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.ran, want) {
		s.t.Errorf("the changing steps were %q, want %q", s.ran, want)
	}
}

func removalOf(hosts ...string) (steps []string) {
	for _, host := range hosts {
		steps = append(steps, "Claim "+host, "StopHost "+host, "EtcdLeave "+host, "Cleanup "+host)
	}
	return steps
}

func wantRefusal(t *testing.T, result workflows.Result, code workflows.Code, mentions ...string) {
	t.Helper()
	if result.Refusal == nil || result.Refusal.Code != code {
		t.Fatalf("got %q %v, want %s", result.Outcome, result.Refusal, code)
	}
	wantText(t, fmt.Sprintln(result.Refusal, result.Refusal.Evidence, result.State, result.Refusal.Next), mentions...)
}

func wantText(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			t.Errorf("%q is missing from:\n%s", mention, text)
		}
	}
}
