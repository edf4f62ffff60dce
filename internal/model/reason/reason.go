// Package reason holds why things are refused, warned of or reported, as typed facts with no sentences.
// Each kind of fact is a struct, and package explain words it.
package reason

import (
	"github.com/unseat/unseat/internal/model/op"
)

// Facts is what led to a refusal.
type Facts = op.TemporaryFacts

// Reason is a refusal before it is worded: a code and its facts.
type Reason = op.Refusal

// Of returns the reason that these facts give.
func Of(facts Facts) *Reason { return &Reason{Code: facts.Code(), Typed: facts} }

// Problem is what led to one of the doctor's findings.
type Problem interface{ Kind() op.FindingKind }
