package workflows_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

func TestOneApprovalCoversABatch(t *testing.T) {
	s := newStage(t)
	s.facts.MustApprove = true
	s.at(1, func() { s.wantSteps(); s.update(workflows.ApproveName, s.answer(), "") })
	result := s.run(workflows.RemoveControllersType, `{"cluster":"prod","hosts":["cp4","cp5"]}`)
	s.wantSteps(removalOf("cp4", "cp5")...)
	if result.Outcome != workflows.Removed || result.Approval == nil || len(result.Removals) != 2 ||
		result.Removals[1].MemberID != 5 || !slices.Equal(result.Changes, s.ran) {
		t.Errorf("got %+v", result)
	}
	if s.holders[0].Is(s.holders[1]) {
		t.Errorf("both removals held the claim as %+v", s.holders[0])
	}
}

func TestABatchStopsAtTheFirstRefusal(t *testing.T) {
	s := newStage(t)
	s.refusals["StopHost cp5"] = codes.OtherVoterDown
	result := s.run(workflows.RemoveControllersType, `{"cluster":"prod","hosts":["cp4","cp5","cp6"],"reset":true}`)
	wantRefusal(t, result, workflows.OtherVoterDown,
		"Removed: cp4. Stopped at cp5 (member 5): This run did not remove cp5", "Not begun: cp6.",
		"unseat remove cp6 --member-id 6 --reset")
	s.wantSteps(append(removalOf("cp4"), "Claim cp5", "StopHost cp5", "Undo cp5")...)
	if result.Outcome != "" || len(result.Removals) != 2 || result.Removals[0].Outcome != workflows.Removed {
		t.Errorf("got %+v", result)
	}
}

func TestABatchLeavesAloneWhoeverHasTakenAName(t *testing.T) {
	s := newStage(t)
	s.at(1, func() {
		s.edit = func(plan *op.Plan) {
			if plan.Subject.Name == "cp5" {
				plan.Subject.MemberID = 0x55
			}
		}
		s.update(workflows.ApproveName, s.answer(), "")
	})
	wantRefusal(t, s.run(workflows.RemoveControllersType,
		`{"cluster":"prod","hosts":["cp4","cp5"],"requireApproval":true}`), workflows.PlanChanged, "Removed: cp4.")
	s.wantSteps(removalOf("cp4")...)
}

func TestAPartThatIsPlannedAgainNeedsItsOwnApproval(t *testing.T) {
	s := newStage(t)
	s.at(1, func() {
		s.edit = func(plan *op.Plan) { plan.After.Spare++ }
		s.update(workflows.ApproveName, s.answer(), "")
	})
	wantRefusal(t, s.run(workflows.RemoveControllersType,
		`{"cluster":"prod","hosts":["cp4","cp5"],"requireApproval":true,"replan":true}`), workflows.NotApproved, "cp4")
	s.wantSteps()
}
