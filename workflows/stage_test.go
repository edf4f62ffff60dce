package workflows_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	sdkworker "go.temporal.io/sdk/worker"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/failure"
	"github.com/unseat/unseat/internal/logging"
	"github.com/unseat/unseat/worker"
	"github.com/unseat/unseat/workflows"
)

// stage runs the workflows on a clock that skips, with steps that only say that they ran.
type stage struct {
	*testsuite.TestWorkflowEnvironment
	t     *testing.T
	facts cluster.Facts
	// edit changes a plan before it is sealed.
	edit func(*cluster.Plan)
	// refusals holds what a step, such as "Claim cp3", refuses with, once.
	refusals map[string]cluster.Code

	mu      sync.Mutex
	ran     []string
	holders []cluster.Holder
}

func newStage(t *testing.T) *stage {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(logging.Temporal(zap.NewNop()))
	s := &stage{TestWorkflowEnvironment: suite.NewTestWorkflowEnvironment(), t: t, edit: func(*cluster.Plan) {}, refusals: map[string]cluster.Code{}}
	s.SetTestTimeout(time.Minute)
	s.SetWorkerOptions(sdkworker.Options{DeadlockDetectionTimeout: time.Minute})
	worker.RegisterWorkflows(s)
	register := func(step cluster.Step, function any) {
		s.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: string(step)})
	}
	register(cluster.CollectFacts, func(cluster.Findings) (cluster.Facts, error) { return s.facts, nil })
	register(cluster.TakeSnapshot, func(cluster.Findings) (cluster.Snapshot, error) { return cluster.Snapshot{}, nil })
	register(cluster.Identify, func(in cluster.Findings) (cluster.Plan, error) { return s.plan(in.Request), nil })
	for _, step := range []cluster.Step{cluster.TakeClaim, cluster.StopHost, cluster.EtcdLeave, cluster.Cleanup, cluster.Undo} {
		register(step, s.change)
	}
	return s
}

// plan gives host cpN the member ID N.
func (s *stage) plan(request cluster.Request) cluster.Plan {
	if request.Batch() {
		var parts []cluster.Plan
		for _, host := range request.Hosts {
			parts = append(parts, s.plan(request.Only(host, false)))
		}
		return cluster.Combine(parts)
	}
	id, _ := cluster.ParseID(strings.TrimPrefix(request.Host, "cp")) // any other host has none
	plan := cluster.Plan{
		Cluster: request.Cluster, Goal: cluster.RemoveMember, Subject: cluster.Subject{Name: request.Host, MemberID: id},
		Order: cluster.StopFirst, Host: &cluster.Host{Key: request.Host},
	}
	s.edit(&plan)
	plan.Seal()
	return plan
}

func (s *stage) change(ctx context.Context, job cluster.Job) (cluster.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	step := cluster.Step(activity.GetInfo(ctx).ActivityType.Name)
	what := string(step) + " " + job.Plan.Subject.Name
	s.ran = append(s.ran, what)
	if step == cluster.TakeClaim {
		s.holders = append(s.holders, job.Holder)
	}
	if code, refuses := s.refusals[what]; refuses {
		delete(s.refusals, what)
		return cluster.Report{}, failure.Of(cluster.Result{Refusal: cluster.Refuse(code, "%s refused", what).Then("Mend it.")})
	}
	if step == cluster.Undo {
		return cluster.Report{Standing: cluster.Undone}, nil
	}
	return cluster.Report{Changes: []string{what}}, nil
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
		OnAccept: func() { got = new("") }, OnReject: func(err error) { got = new(err.Error()) }, OnComplete: func(any, error) {},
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
