// Package admission recognises the API server's answer to a write that a webhook or a policy did not let through.
// Admission comes before storage, so such a write has certainly not happened.
package admission

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unseat/unseat/internal/model/reason"
)

// WriteTimeout outlasts the ten seconds that a webhook has by default, so that the answer which names it is heard.
const WriteTimeout = 12 * time.Second

// Only the message tells these answers apart: a webhook chooses its own status code, and one that cannot be called
// gives the same code as a failure of etcd.
var (
	webhookDown   = regexp.MustCompile(`failed calling webhook "([^"]+)"`)
	webhookDenial = regexp.MustCompile(`admission webhook "([^"]+)" denied the request`)
	policyDenial  = regexp.MustCompile(`ValidatingAdmissionPolicy '([^']+)'(?: with binding '[^']+')? denied request`)
)

// Rejection returns the facts of such an answer. It reports false for any other error, and for a webhook that asks
// to be tried again later.
func Rejection(err error) (reason.AdmissionRejected, bool) {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || answer.Status().Code == http.StatusTooManyRequests {
		return reason.AdmissionRejected{}, false
	}
	message := answer.Status().Message
	facts := reason.AdmissionRejected{Webhook: nameIn(message, webhookDenial), Error: err.Error()}
	if facts.Webhook == "" {
		facts.Policy, facts.Webhook = nameIn(message, policyDenial), nameIn(message, webhookDown)
		facts.WebhookDown = facts.Webhook != ""
	}
	facts.Quota = apierrors.IsForbidden(err) && strings.Contains(message, "exceeded quota")
	return facts, facts.Webhook != "" || facts.Policy != "" || facts.Quota
}

func nameIn(message string, pattern *regexp.Regexp) string {
	if match := pattern.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}
