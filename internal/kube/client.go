// Package kube reads and deletes the Kubernetes objects of a control-plane host, and stores the claim.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/unseat/unseat/internal/host/distro"
)

// requestTimeout bounds each request but a watch.
const requestTimeout = 10 * time.Second

// Client talks to one API server.
type Client struct {
	// Typed has no throttle. Its users bound their own concurrency.
	Typed   kubernetes.Interface
	dynamic dynamic.Interface
	http    *http.Client
	config  *rest.Config
}

// Dialer opens a connection from a host.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// LoadConfig reads the operator's own kubeconfig.
func LoadConfig(path, contextName string) (*rest.Config, error) {
	if err := checkSize(path); err != nil {
		return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	overrides := &clientcmd.ConfigOverrides{CurrentContext: contextName}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	// Any other error can quote the file, and with it a password.
	switch {
	case err == nil:
		return config, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("kubeconfig %s: %w", path, err)
	}
	if file, err := rules.Load(); err == nil && contextName != "" && file.Contexts[contextName] == nil {
		return nil, fmt.Errorf("kubeconfig %s has no context %q", path, contextName)
	}
	return nil, fmt.Errorf("kubeconfig %s is not valid; `kubectl version --kubeconfig` with that file says why", path)
}

// Tunnelled returns a client of a host's own API server, which hostKubeconfig describes unless server
// says otherwise. It logs in as the operator if there is an own config, and else as the host's administrator.
//
// The operator's config is held to the host's API server by its CA, which proves that both mean the
// same cluster, wherever the config points.
func Tunnelled(hostKubeconfig []byte, server distro.APIServer, own *rest.Config, dial Dialer) (*Client, error) {
	config, err := credentialsOnly(hostKubeconfig)
	if err != nil {
		return nil, err
	}
	address := cmp.Or(server.URL, config.Host)
	if own != nil {
		hostCA := config.CAData
		config = rest.CopyConfig(own)
		if len(config.CAData) == 0 && config.CAFile == "" {
			config.CAData = hostCA
		}
	}
	config.Host, config.ServerName, config.Insecure = address, server.TLSName, false
	config.Dial = func(ctx context.Context, _, address string) (net.Conn, error) { return dial(ctx, address) }
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	return New(config)
}

// credentialsOnly takes the server, the certificates and the token from a kubeconfig, and nothing else:
// a kubeconfig can name programs to run and files to send, and this one comes from a host.
func credentialsOnly(kubeconfig []byte) (*rest.Config, error) {
	file, err := clientcmd.Load(kubeconfig)
	if err == nil {
		if current := file.Contexts[file.CurrentContext]; current != nil {
			if server, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]; server != nil && user != nil {
				return &rest.Config{Host: server.Server, BearerToken: user.Token, TLSClientConfig: rest.TLSClientConfig{
					CAData: server.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
				}}, nil
			}
		}
	}
	// The parser's error can quote the file.
	return nil, errors.New("its admin kubeconfig is missing or damaged")
}

// New returns a client that goes where config says.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.UserAgent, config.WarningHandler = -1, "unseat", rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	untyped, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	typed, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &Client{Typed: typed, dynamic: untyped, http: httpClient, config: config}, nil
}

// Dynamic returns the client for kinds that have no Go type here.
func (c *Client) Dynamic() dynamic.Interface { return c.dynamic }

// Close ends the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }
