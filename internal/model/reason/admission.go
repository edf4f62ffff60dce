package reason

import "github.com/unseat/unseat/internal/model/codes"

// AdmissionRejected is a write that a webhook, a policy or a quota did not let through.
type AdmissionRejected struct {
	Webhook string `json:"webhook,omitempty"`
	// WebhookDown means that the webhook could not be called, and that it fails closed.
	WebhookDown bool   `json:"webhookDown,omitempty"`
	Policy      string `json:"policy,omitempty"`
	Quota       bool   `json:"quota,omitempty"`
	Error       string `json:"error"`
}

// Code returns AdmissionDenied.
func (AdmissionRejected) Code() codes.Code { return codes.AdmissionDenied }
