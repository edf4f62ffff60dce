package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
)

// StoredClaimNewer is a claim that a later release wrote, in a format that this one might misread.
type StoredClaimNewer struct {
	Format int `json:"format"`
	Known  int `json:"known"`
}

// Code implements [Facts].
func (StoredClaimNewer) Code() codes.Code { return codes.Unsupported }

// StoredClaimInvalid is a ConfigMap that has the claim's name and does not decode.
type StoredClaimInvalid struct {
	ConfigMap k8s.Object `json:"configMap"`
	Error     string     `json:"error"`
}

// Code implements [Facts].
func (StoredClaimInvalid) Code() codes.Code { return codes.Unsupported }
