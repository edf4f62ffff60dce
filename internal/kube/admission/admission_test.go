package admission_test

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/model/reason"
)

func TestOnlyAdmissionsOwnAnswersAreRejections(t *testing.T) {
	type facts = reason.AdmissionRejected
	for _, c := range []struct {
		code    int32
		message string
		want    facts
	}{
		{500, `Internal error occurred: failed calling webhook "a.io": EOF`, facts{Webhook: "a.io", WebhookDown: true}},
		{403, `admission webhook "a.io" denied the request: no`, facts{Webhook: "a.io"}},
		{500, `admission webhook "a.io" denied the request: failed calling webhook "b.io"`, facts{Webhook: "a.io"}},
		{422, `nodes "n" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: x`, facts{Policy: "p"}},
		{403, `configmaps "c" is forbidden: exceeded quota: q`, facts{Quota: true}},
		{429, `admission webhook "a.io" denied the request: later`, facts{}},
		{403, `nodes "n" is forbidden: User "u" cannot patch resource "nodes"`, facts{}},
		{500, `etcdserver: request timed out`, facts{}},
	} {
		answer := &apierrors.StatusError{ErrStatus: metav1.Status{Code: c.code, Message: c.message}}
		got, rejected := admission.Rejection(fmt.Errorf("write: %w", answer))
		if got.Error = ""; got != c.want || rejected != (c.want != facts{}) {
			t.Errorf("%d %s: got %+v, %t", c.code, c.message, got, rejected)
		}
	}
}
