package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

// longestAnswer bounds, in bytes, what is quoted of a webhook's answer.
const longestAnswer = 1000

const listWebhooks = "kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations " +
	"-o 'custom-columns=KIND:.kind,NAME:.metadata.name,WEBHOOKS:.webhooks[*].name'"

func admissionRejected(f reason.AdmissionRejected) *op.Refusal {
	const again = "then run the same command again."
	var refusal *op.Refusal
	switch {
	case f.WebhookDown:
		refusal = say("admission webhook %s does not answer, and so it rejects a change", f.Webhook).
			Then("Bring the webhook's server back, set its failurePolicy to Ignore, or delete its configuration, "+
				"%s To find it:\n%s", again, listWebhooks)
	case f.Webhook != "":
		refusal = say("admission webhook %s rejects a change", f.Webhook).
			Then("Do what the webhook asks, or exempt this change from it, %s To find it:\n%s", again, listWebhooks)
	case f.Policy != "":
		refusal = say("ValidatingAdmissionPolicy %s rejects a change", f.Policy).
			Then("Do what the policy asks, or exempt this change from it, %s", again)
	default:
		refusal = say("a ResourceQuota rejects a change").Then("Raise the quota, %s", again)
	}
	return refusal.Because(printable.Line(f.Error, longestAnswer))
}
