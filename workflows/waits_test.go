package workflows_test

import (
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

// inOutage is a run whose host is out of reach from its stop on.
func inOutage(t *testing.T) *stage {
	s := newStage(t)
	s.broken = []string{"StopHost cp3", "Undo cp3"}
	return s
}

func (s *stage) removeCP3() (result workflows.Result, took time.Duration) {
	began := s.Now()
	result = s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"cp3"}`)
	return result, s.Now().Sub(began)
}

func TestAnUndoOutlastsAnOutageAndSaysSo(t *testing.T) {
	s := inOutage(t)
	var said string
	s.at(9, func() {
		said = s.status().Detail
		s.mu.Lock()
		defer s.mu.Unlock()
		s.broken = nil
	})
	result, _ := s.removeCP3()
	if wantRefusal(t, result, codes.Failed, "StopHost failed", "after 8 attempts"); result.State != undone {
		t.Errorf("the state is %q", result.State)
	}
	wantText(t, said, "still trying to put cp3 back", "unseat cancel")
}

func TestAnUndoThatKeepsTryingCanBeGivenUp(t *testing.T) {
	for name, giveUp := range map[string]func(*stage){
		"by a cancellation": func(s *stage) { s.at(2, s.CancelWorkflow) },
		"by a signal, in a run that was cancelled before": func(s *stage) {
			s.RegisterDelayedCallback(s.CancelWorkflow, time.Second)
			s.at(2, func() { s.SignalWorkflow("stopWaiting", nil) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := inOutage(t)
			giveUp(s)
			result, took := s.removeCP3()
			if wantRefusal(t, result, codes.UndoFailed, "no route to host"); took < 2*time.Minute || took > 3*time.Minute {
				t.Errorf("the run ended after %s", took)
			}
		})
	}
}

func TestAnUndoThatWaitingCannotHelpEndsAtOnceAndIsShownAsFailed(t *testing.T) {
	s := newStage(t)
	s.refusals, s.reports = refusals{"EtcdLeave cp3": codes.NoQuorum}, reports{"Undo cp3": leaving(codes.AccessDenied)}
	result, _ := s.removeCP3()
	wantRefusal(t, result, codes.UndoFailed)
	s.wantSteps("Claim cp3", "StopHost cp3", "EtcdLeave cp3", "Undo cp3")
	steps := s.status().Steps
	if last := steps[len(steps)-1]; last.Step != op.Undo || !last.Failed || last.LastError != "something is left" {
		t.Errorf("the last step is %+v", last)
	}
}
