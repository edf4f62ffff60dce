package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
)

// ClaimHeldForOther means that a run holds the claim to remove something else.
type ClaimHeldForOther struct {
	Hold claims.Hold `json:"hold"`
}

// ClaimLost means that this run no longer holds the claim. Hold is set if another run does.
type ClaimLost struct {
	Subject claims.Subject `json:"subject"`
	Hold    *claims.Hold   `json:"hold,omitempty"`
}

// Code implements [Facts].
func (ClaimHeldForOther) Code() codes.Code { return codes.Busy }

// Code implements [Facts].
func (ClaimLost) Code() codes.Code { return codes.Busy }
