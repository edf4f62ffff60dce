package connect

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/model/reason"
)

// denied reports whether a host turned us away for good.
func denied(err error) bool {
	failure, ok := errors.AsType[*remote.Error](err)
	return ok && failure.Kind != remote.Unreachable
}

// asRefusal keeps a host's denial from being retried.
func asRefusal(err error) error {
	if denied(err) {
		return reason.Of(reason.LoginDenied{Error: err.Error()})
	}
	return err
}

// Forbidden turns the API's denial into a refusal, so that it is not retried.
func Forbidden(err error) error {
	if why := denial(err); why != nil {
		return why
	}
	return err
}

// denial returns nil unless the API server has refused our credentials, our rights, or a write at its admission.
func denial(err error) *reason.Reason {
	if facts, ok := admission.Rejection(err); ok {
		return reason.Of(facts)
	}
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return reason.Of(reason.APIDenied{Error: err.Error()})
	}
	return nil
}
