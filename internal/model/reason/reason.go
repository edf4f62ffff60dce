// Package reason holds why things are refused, warned of or reported, as typed facts with no sentences.
// Each kind of fact is a struct, and package explain words it.
package reason

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// Facts is what led to a refusal.
type Facts interface{ Code() codes.Code }

// Problem is what led to one of the doctor's findings.
type Problem interface{ Kind() op.FindingKind }

// Reason is a refusal before it is worded: a code and its facts. As an error, it is never retried.
type Reason struct {
	Code  codes.Code
	Facts Facts
}

// Of returns the reason that these facts give.
func Of(facts Facts) *Reason { return &Reason{Code: facts.Code(), Facts: facts} }

// Name returns the name of a kind of facts, such as "OnlyVoter".
func Name[T any](facts T) string { return reflect.TypeOf(facts).Name() }

// Error is for logs. People are shown what package explain makes of the facts.
func (r *Reason) Error() string { return fmt.Sprintf("%s: %s", r.Code, Name(r.Facts)) }

// MarshalJSON writes a reason that is among another's facts, under the keys of an [op.Refusal].
func (r *Reason) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Code   codes.Code `json:"code"`
		Reason string     `json:"reason"`
		Facts  Facts      `json:"facts"`
	}{r.Code, Name(r.Facts), r.Facts})
}
