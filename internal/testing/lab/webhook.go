//go:build linux

package lab

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// WebhookName is the name of the webhook that [Lab.AddWebhook] installs. A lab has one at a time.
const WebhookName = "guard.example.org"

// Webhook describes a validating webhook that fails closed. The zero value has lost its server, and so rejects each
// update of a Node.
type Webhook struct {
	// Resources are core ones, such as "nodes", "configmaps" or "pods/eviction".
	Resources []string
	// Operations are CREATE, UPDATE or DELETE.
	Operations []registrationv1.OperationType
	// Denial gives it a server, which says no with these words.
	Denial string
}

// AddWebhook returns once every API server that runs obeys the webhook. remove returns once none does.
func (l *Lab) AddWebhook(hook Webhook) (remove func() error, err error) {
	address := l.Address(operatorOctet).String()
	listener, err := net.Listen("tcp", net.JoinHostPort(address, "0"))
	if err != nil {
		return nil, err
	}
	if hook.Denial == "" {
		_ = listener.Close() // only its port is wanted
	} else {
		pair := l.cluster.kubernetes.issue("webhook", "lab", address)
		certificate := infallible(tls.X509KeyPair([]byte(pair.certPEM), []byte(pair.keyPEM)))
		secure := tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
		go http.Serve(secure, http.HandlerFunc(hook.deny)) //nolint:errcheck // it ends when its listener is closed
	}
	configurations := l.Kube().AdmissionregistrationV1().ValidatingWebhookConfigurations()
	remove = func() error {
		defer listener.Close()
		if err := configurations.Delete(context.Background(), WebhookName, metav1.DeleteOptions{}); err != nil {
			return err
		}
		return l.awaitWebhook(false)
	}
	_, err = configurations.Create(context.Background(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: WebhookName},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: WebhookName,
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: new("https://" + listener.Addr().String()), CABundle: []byte(l.cluster.kubernetes.certPEM),
			},
			Rules:                   hook.rules(),
			FailurePolicy:           new(registrationv1.Fail),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return remove, l.awaitWebhook(true)
}

// rules also covers LimitRanges, which nothing uses, so that a trial can show whether the webhook is in force.
func (hook Webhook) rules() []registrationv1.RuleWithOperations {
	rule := func(resources []string, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
		return registrationv1.RuleWithOperations{
			Operations: operations,
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: resources},
		}
	}
	if hook.Resources == nil {
		hook.Resources = []string{"nodes"}
	}
	if hook.Operations == nil {
		hook.Operations = []registrationv1.OperationType{registrationv1.Update}
	}
	return []registrationv1.RuleWithOperations{
		rule(hook.Resources, hook.Operations...), rule([]string{"limitranges"}, registrationv1.Create),
	}
}

func (hook Webhook) deny(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "not a review", http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: hook.Denial}}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // the API server reports a reply that it does not get
}

func (l *Lab) awaitWebhook(inForce bool) error {
	return Await("the API servers to notice a change of webhooks", func(ctx context.Context) error {
		for _, h := range l.apiServers() {
			if !h.pluggedIn() || h.Spec().hasMember() && !h.awake("etcd") {
				continue
			}
			_, err := infallible(kubernetes.NewForConfig(h.RESTConfig())).CoreV1().LimitRanges(metav1.NamespaceDefault).
				Create(ctx, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "trial"}},
					metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if rejected := err != nil && strings.Contains(err.Error(), WebhookName); rejected != inForce {
				return cmp.Or(err, errors.New(h.Name()+" lets the trial through"))
			}
		}
		return nil
	})
}
