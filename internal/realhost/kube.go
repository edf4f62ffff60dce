//go:build linux

package realhost

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const apiPort = "6443"

// connect makes the clients, and the operator's kubeconfig, from a controller's credentials.
func (c *Cluster) connect() error {
	text, err := c.Hosts[0].Run(`cat "$1"`, c.Distribution.adminConfig)
	if err != nil {
		return err
	}
	kubeconfig, err := clientcmd.Load([]byte(text))
	if err != nil {
		return err
	}
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server = "https://" + net.JoinHostPort(c.APIAddress(), apiPort)
	}
	if err := clientcmd.WriteToFile(*kubeconfig, filepath.Join(c.Home(), ".kube/config")); err != nil {
		return err
	}
	config, err := clientcmd.NewDefaultClientConfig(*kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	config.ServerName, config.QPS = "kubernetes.default.svc", -1
	if c.adminTLS, err = rest.TLSConfigFor(config); err != nil {
		return err
	}
	c.Kube, err = kubernetes.NewForConfigAndClient(config, newClient(c.adminTLS, c.dialAnyAPIServer))
	return err
}

type dialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// newClient returns a client that connects anew for each request, and so never waits on a host that has gone.
func newClient(config *tls.Config, dial dialFunc) *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DialContext: dial, DisableKeepAlives: true}}
}

func (c *Cluster) dialAnyAPIServer(ctx context.Context, _, _ string) (net.Conn, error) {
	failures := errors.New("no API server listens")
	for _, h := range c.Controllers() {
		conn, err := h.Dial(ctx, net.JoinHostPort("127.0.0.1", apiPort))
		if err == nil {
			return conn, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

// AskAPI reads the default Namespace at an address, over a new connection. It needs etcd's quorum.
func (c *Cluster) AskAPI(ctx context.Context, address string) error {
	url := "https://" + net.JoinHostPort(address, apiPort) + "/api/v1/namespaces/default"
	return get(ctx, newClient(c.adminTLS, nil), url)
}

// Get asks for a URL of plain HTTP over a new connection, and wants the status 200.
func Get(ctx context.Context, url string) error { return get(ctx, newClient(nil, nil), url) }

func get(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return err
}
