package op

import (
	"cmp"
	"time"

	"github.com/unseat/unseat/internal/model/raft"
)

// Progress is an activity's word to its workflow, which does not see retries or heartbeats.
type Progress struct {
	Step      Step   `json:"step"`
	Attempt   int    `json:"attempt"`
	LastError string `json:"lastError,omitempty"`
	Detail    string `json:"detail,omitempty"`
}

// ProgressSignal is the name of the signal that carries a Progress.
const ProgressSignal = "progress"

// The names of the updates and signals that carry an [Approval].
const (
	ApproveSignal = "approve"
	RejectSignal  = "reject"
)

// Effects is what an attempt has done, told apart from a report that may never arrive.
type Effects struct {
	Step    Step        `json:"step"`
	Changes []string    `json:"changes,omitempty"`
	Notes   []string    `json:"notes,omitempty"`
	Backup  *BackupFile `json:"backup,omitempty"`
}

// EffectsSignal is the name of the signal that carries Effects.
const EffectsSignal = "effects"

// StepStatus is one step that has begun.
type StepStatus struct {
	Progress
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended,omitzero"`
	// Failed means that it ended with LastError.
	Failed bool `json:"failed,omitempty"`
}

// Hear takes in news of the step, and reports false for any other: of another step, or from an attempt
// that was given up on.
func (s *StepStatus) Hear(news Progress) bool {
	if news.Step != s.Step || !s.Ended.IsZero() || news.Attempt < s.Attempt {
		return false
	}
	if news.Attempt > s.Attempt && s.LastError == "" {
		s.LastError = "its worker stopped answering"
	}
	s.Attempt, s.LastError, s.Detail = news.Attempt, cmp.Or(news.LastError, s.LastError), cmp.Or(news.Detail, s.Detail)
	return true
}

// Status is where a run stands.
type Status struct {
	// Progress is that of the latest step.
	Progress
	Request Request      `json:"request"`
	Steps   []StepStatus `json:"steps"`
	Done    bool         `json:"done"`
	// MemberIDs are those of a batch's plan, which the result holds only until its first part begins.
	MemberIDs []raft.ID `json:"memberIDs,omitempty"`
	// Result is filled in as the run goes.
	Result Result `json:"result"`
}
