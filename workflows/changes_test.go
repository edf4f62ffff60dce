package workflows_test

import (
	"errors"
	"slices"
	"testing"

	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

func TestWhatAFailedAttemptDidIsRecordedOnce(t *testing.T) {
	s, attempts := newStage(t), 0
	s.RegisterActivityWithOptions(func(op.Job) (op.Report, error) {
		if attempts++; attempts > 1 {
			return op.Report{Changes: []string{"disabled it", "deleted its Node"}}, nil
		}
		s.SignalWorkflow(op.EffectsSignal, op.Effects{Step: op.Cleanup, Changes: []string{"disabled it", "wiped it"}})
		return op.Report{}, errors.New("the API is away")
	}, activity.RegisterOptions{Name: string(op.Cleanup), DisableAlreadyRegisteredCheck: true})

	got := s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"cp3"}`).Changes
	want := []string{"Claim cp3", "StopHost cp3", "EtcdLeave cp3", "disabled it", "wiped it", "deleted its Node"}
	if !slices.Equal(got, want) {
		t.Errorf("the changes are %q, want %q", got, want)
	}
}
