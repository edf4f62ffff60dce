package workflows_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

// planJoin removes a host that is gone before the join, and any other after it.
func (s *stage) planJoin(request op.Request) op.Plan {
	join := op.Plan{
		Cluster: request.Cluster, Goal: op.AddMember, Subject: op.Newcomer{Name: request.New}.Subject(),
		Join: &joining.Newcomer{},
	}
	switch join.Seal(); {
	case !request.Replaces():
		return join
	case request.Gone:
		return op.Replacement(s.plan(request), join)
	}
	return op.Replacement(join, s.plan(request))
}

var joinOfCP4 = []string{
	"ClaimJoin cp4", "PrepareHost cp4", "AddLearner cp4", "StartHost cp4", "AwaitVote cp4", "AwaitReady cp4",
	"FinishJoin cp4",
}

func TestHowAReplacementEnds(t *testing.T) {
	const healthy, dead = `{"cluster":"prod","old":"cp3","new":"cp4"}`,
		`{"cluster":"prod","old":"cp3","new":"cp4","gone":true}`
	removal, undoneJoin := removalOf("cp3"), append(slices.Clone(joinOfCP4[:5]), "UndoJoin cp4")
	for name, c := range map[string]struct {
		input, refuses string
		steps          []string
		code           codes.Code
		side           op.Side
		says           string
	}{
		"a healthy one goes last": {healthy, "", slices.Concat(joinOfCP4, removal), "", op.After, ""},
		"a dead one goes first":   {dead, "", slices.Concat(removal, joinOfCP4), "", op.After, ""},
		"a failed join leaves the old one alone": {
			healthy, "AwaitVote cp4", undoneJoin, codes.NoQuorum, op.Before, "did not join cp4",
		},
		"a failed removal keeps the new one": {
			healthy, "StopHost cp3", slices.Concat(joinOfCP4, removal[:2], []string{"Undo cp3", "FreeClaim cp4"}),
			codes.NoQuorum, op.Before, "cp4 has joined, and stays",
		},
		"a failed join after the removal is work left": {
			dead, "AwaitVote cp4", slices.Concat(removal, undoneJoin, []string{"FreeClaim cp4"}),
			codes.WorkLeft, op.After, "unseat replace cp3 cp4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.refusals[c.refuses] = codes.NoQuorum
			result := s.run(workflows.ReplaceControllerType, c.input)
			if s.wantSteps(c.steps...); result.Side != c.side {
				t.Errorf("the side is %q", result.Side)
			}
			if c.code != "" {
				wantRefusal(t, result, c.code, c.says)
			} else if result.Outcome != workflows.Replaced || result.Joined.Host != "cp4" {
				t.Errorf("got %+v", result)
			}
		})
	}
}

func TestTheUndoOfAJoinOutlastsAnOutage(t *testing.T) {
	s := newStage(t)
	s.broken = []string{"StartHost cp4", "UndoJoin cp4"}
	var said string
	s.at(9, func() {
		said = s.status().Detail
		s.mu.Lock()
		defer s.mu.Unlock()
		s.broken = nil
	})
	wantRefusal(t, s.run(workflows.JoinControllerType, `{"cluster":"prod","new":"cp4"}`), codes.Failed, "It has undone")
	wantText(t, said, "still trying to undo the join of cp4")
}
