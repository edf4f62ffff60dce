package reason

import "errors"

// Failure is an error that other facts mention: a reason, or else the error's own text.
type Failure struct {
	Cause *Reason `json:"cause,omitempty"`
	Error string  `json:"error,omitempty"`
}

// FailureOf keeps an error for explain to word.
func FailureOf(err error) Failure {
	if cause, typed := errors.AsType[*Reason](err); typed {
		return Failure{Cause: cause}
	}
	return Failure{Error: err.Error()}
}
