package workflows_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

const needsApproval = `{"cluster":"prod","host":"cp3","requireApproval":true}`

func TestOnlyAGoodUpdateApproves(t *testing.T) {
	s := newStage(t)
	s.at(0, func() {
		early := workflows.Approval{Digest: s.plan(op.Request{Host: "cp3"}).Digest, Approver: "early"}
		s.update(workflows.ApproveName, early, "not waiting")
	})
	s.at(1, func() {
		digest := s.answer().Digest
		s.update(workflows.ApproveName, workflows.Approval{Digest: "0123", Approver: "stale"}, "read the plan again")
		s.update(workflows.ApproveName, workflows.Approval{Digest: digest, Approver: " "}, "no approver")
		s.update(workflows.ApproveName, workflows.Approval{
			Digest: digest, Approver: "wordy", Reason: strings.Repeat("x", 5000),
		}, "longer than")
	})
	s.at(2, func() {
		if status := s.status(); status.Step != op.Approve || status.Done {
			t.Errorf("the status is %+v", status.Progress)
		}
		s.wantSteps()
		s.update(workflows.ApproveName, s.answer(), "")
	})
	result := s.run(workflows.RemoveControllerType, needsApproval)
	if result.Outcome != workflows.Removed || result.Approval.Approver != "on call" ||
		result.Approval.Reason != "change 7" {
		t.Errorf("got %+v", result)
	}
	s.wantSteps(removalOf("cp3")...)
}

func TestAnIgnoredSignalShowsInTheStatus(t *testing.T) {
	s := newStage(t)
	for i, c := range []struct{ input, want string }{
		{`{"digest":"0123","approver":"stale"}`, "read the plan again"},
		{`{"digest":"DIGEST","approver":"on call","approve":false}`, `unknown field "approve"`},
		{`true`, "not a JSON object"},
	} {
		s.at(2*i+1, func() {
			s.SignalWorkflow(workflows.ApproveName, json.RawMessage(strings.Replace(c.input, "DIGEST", s.answer().Digest, 1)))
		})
		s.at(2*i+2, func() { wantText(t, s.status().LastError, "the signal approve was ignored", c.want); s.wantSteps() })
	}
	s.at(10, func() { s.SignalWorkflow(workflows.ApproveName, s.answer()) })
	s.run(workflows.RemoveControllerType, needsApproval)
	s.wantSteps(removalOf("cp3")...)
}

func TestARunThatIsNotApprovedChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		act  func(*stage)
		code workflows.Code
		want string
	}{
		"rejected by update": {
			func(s *stage) { s.update(workflows.RejectName, s.answer(), "") }, workflows.NotApproved,
			"on call rejected the removal of cp3 (member 3) [change 7]",
		},
		"rejected by signal": {
			func(s *stage) { s.SignalWorkflow(workflows.RejectName, s.answer()) }, workflows.NotApproved,
			"on call rejected",
		},
		"cancelled":      {func(s *stage) { s.CancelWorkflow() }, workflows.Cancelled, "cp3"},
		"nobody answers": {func(*stage) {}, workflows.NotApproved, "within " + time.Hour.String()},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.facts.MustApprove = true // the request cannot opt out of the policy
			s.at(59, func() { c.act(s) })
			wantRefusal(t, s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"cp3","requireApproval":false}`),
				c.code, c.want, "Nothing was changed.")
			s.wantSteps()
		})
	}
}

func TestAReplanNeedsANewApproval(t *testing.T) {
	s := newStage(t)
	var first workflows.Approval
	s.at(1, func() {
		first, s.edit = s.answer(), func(plan *op.Plan) { plan.After.Spare++ }
		s.update(workflows.ApproveName, first, "")
	})
	s.at(2, func() { s.update(workflows.ApproveName, first, "read the plan again") })
	wantRefusal(t, s.run(workflows.RemoveControllerType,
		`{"cluster":"prod","host":"cp3","requireApproval":true,"replan":true}`), workflows.NotApproved)
	s.wantSteps()
}

func TestAnApprovedPlanRunsOnlyIfFreshFactsStillGiveIt(t *testing.T) {
	s := newStage(t)
	s.edit = func(plan *op.Plan) { plan.KubeletDead = true }
	s.at(1, func() {
		s.edit = func(*op.Plan) {}
		s.update(workflows.ApproveName, s.answer(), "")
	})
	result := s.run(workflows.RemoveControllerType, needsApproval)
	wantRefusal(t, result, workflows.PlanChanged, "was approved", "Nothing was changed.")
	s.wantSteps()
}

func TestAReplanNeverPicksAnotherSubject(t *testing.T) {
	t.Run("a confirmed plan whose name has passed to a successor", func(t *testing.T) {
		s := newStage(t)
		wantRefusal(t, s.run(workflows.RemoveControllerType,
			`{"cluster":"prod","host":"cp3","planDigest":"of its predecessor","replan":true}`), workflows.PlanChanged)
		s.wantSteps()
	})
	t.Run("a worker, which has no ID to pin", func(t *testing.T) {
		s := newStage(t)
		s.refusals["Claim worker"] = codes.MembershipChanged
		wantRefusal(t, s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"worker","replan":true}`),
			workflows.MembershipChanged)
		s.wantSteps("Claim worker", "Undo worker")
	})
}
