package op

import (
	"encoding/json"
	"fmt"

	"github.com/unseat/unseat/internal/model/codes"
)

// Refusal is why a run ended short of its goal, and the way on.
type Refusal struct {
	Code     codes.Code `json:"code"`
	Message  string     `json:"message"`
	Evidence []string   `json:"evidence"`
	Next     string     `json:"next"`
	// Commands holds those lines of Next that are unseat commands. It is nil in a refusal from an earlier release.
	Commands []string `json:"commands,omitzero"`
	// Reason names the kind of the facts that led to it, and Facts holds them. Only the code is a stable interface.
	Reason string          `json:"reason,omitempty"`
	Facts  json.RawMessage `json:"facts,omitempty"`
}

// Because adds evidence.
func (r *Refusal) Because(evidence ...string) *Refusal {
	r.Evidence = append(r.Evidence, evidence...)
	return r
}

// Then sets the next step.
func (r *Refusal) Then(format string, args ...any) *Refusal {
	r.Next = fmt.Sprintf(format, args...)
	return r
}

// Error returns the code and the message.
func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Message }
