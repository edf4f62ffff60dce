package kube

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/netname"
)

// Greeting is what an API server tells any client.
type Greeting struct {
	Time time.Time
	// Addresses holds the IP addresses that its certificate is for.
	Addresses   netname.Names
	Certificate *x509.Certificate
}

// Greet asks the server for its version, for the sake of what comes with any answer.
func (c *Client) Greet(ctx context.Context) (Greeting, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(
		ctx,
		http.MethodGet,
		strings.TrimSuffix(c.config.Host, "/")+"/version",
		nil,
	)
	if err != nil {
		return Greeting{}, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return Greeting{}, fmt.Errorf("read the API server's version: %w", err)
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection can be used again

	var greeting Greeting
	greeting.Time, _ = http.ParseTime(response.Header.Get("Date")) // with no time, no Lease is judged
	if response.TLS != nil && len(response.TLS.PeerCertificates) > 0 {
		greeting.Certificate = response.TLS.PeerCertificates[0]
		for _, address := range greeting.Certificate.IPAddresses {
			greeting.Addresses = greeting.Addresses.With(address.String())
		}
	}
	return greeting, nil
}

// Port returns the port of the API server.
func (c *Client) Port() string { return depend.ParseEndpoint(c.config.Host).Port }

// ServerName returns the name that the API server's certificate is checked for.
func (c *Client) ServerName() string {
	return cmp.Or(c.config.ServerName, depend.ParseEndpoint(c.config.Host).Host)
}

// AnswersAt checks that an API server of this cluster serves a quorum read at another endpoint, with a
// certificate for the given name. It dials from where this client does, on a new connection.
func (c *Client) AnswersAt(ctx context.Context, endpoint depend.Endpoint, serverName string) error {
	config := rest.CopyConfig(c.config)
	config.Host, config.ServerName = endpoint.URL(), serverName
	there, err := New(config)
	if err != nil {
		return err
	}
	defer there.Close()
	_, err = there.Claim(ctx)
	return err
}

// ServiceIPs returns the addresses of the kubernetes Service, if the client may read them.
func (c *Client) ServiceIPs(ctx context.Context) netname.Names {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	service, err := c.Typed.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return nil
	}
	return netname.NamesOf(service.Spec.ClusterIPs...)
}
