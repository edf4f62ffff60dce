package connect

import (
	"context"
	"errors"

	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

type awaitsWebhooks struct{}

// AwaitingWebhooks returns a context in which a webhook that does not answer is worth another attempt.
func AwaitingWebhooks(ctx context.Context) context.Context {
	return context.WithValue(ctx, awaitsWebhooks{}, true)
}

// rejection is a write that the API server has refused. It has a reason unless waiting may help.
type rejection struct {
	text string
	why  *reason.Reason
}

func (r rejection) Error() string { return r.text }

func (r rejection) Unwrap() []error {
	if r.why == nil {
		return []error{protocol.ErrRejected}
	}
	return []error{protocol.ErrRejected, r.why}
}

// rejected marks the error of a write as a [protocol.ErrRejected], if that is what it is.
func rejected(ctx context.Context, err error) error {
	why := denial(err)
	if why == nil || errors.Is(err, protocol.ErrRejected) {
		return err
	}
	if facts, _ := why.Facts.(reason.AdmissionRejected); facts.WebhookDown && ctx.Value(awaitsWebhooks{}) != nil {
		why = nil
	}
	return rejection{err.Error(), why}
}
