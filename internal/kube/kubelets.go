package kube

import (
	"bufio"
	"context"
	"fmt"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/model/depend"
)

var requestsToHost = regexp.MustCompile(`^rest_client_requests_total\{.*\bhost="([^"]+)".*\bmethod="PUT"`)

// KubeletServer asks a kubelet through the API server where it renews its Lease, which its metrics show.
// It reports false if the kubelet does not answer, or has used more than one server.
func (c *Client) KubeletServer(ctx context.Context, node string) (depend.Endpoint, bool) {
	metrics, err := c.Typed.CoreV1().
		RESTClient().
		Get().
		Resource("nodes").
		Name(node).
		SubResource("proxy").
		Suffix("metrics").
		SetHeader("Accept", "text/plain").
		MaxRetries(0).
		Stream(ctx)
	if err != nil {
		return depend.Endpoint{}, false
	}
	defer metrics.Close()
	var server depend.Endpoint
	lines := bufio.NewScanner(metrics)
	for lines.Scan() {
		if match := requestsToHost.FindSubmatch(lines.Bytes()); match != nil {
			used := depend.ParseEndpoint(string(match[1]))
			if server.Host != "" && server != used {
				return depend.Endpoint{}, false
			}
			server = used
		}
	}
	return server, lines.Err() == nil && server.Host != ""
}

// Renewals returns, by name, when each Node's Lease was last renewed.
func (c *Client) Renewals(ctx context.Context) (map[string]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	leases, err := c.Typed.CoordinationV1().Leases(corev1.NamespaceNodeLease).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the Nodes' Leases: %w", err)
	}
	renewals := map[string]time.Time{}
	for _, lease := range leases.Items {
		if renewed := lease.Spec.RenewTime; renewed != nil {
			renewals[lease.Name] = renewed.Time
		}
	}
	return renewals, nil
}
