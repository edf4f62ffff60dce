//go:build linux

package lab

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

const apiPort = "6443"

// kubeClients reach whichever API server can serve.
type kubeClients struct {
	dialer  *connrotation.Dialer
	typed   *kubernetes.Clientset
	dynamic *dynamic.DynamicClient
}

// Kube returns an administrator's client, built on [Lab.RESTConfig].
func (l *Lab) Kube() kubernetes.Interface { return l.typed }

// Dynamic returns an administrator's dynamic client, built on [Lab.RESTConfig].
func (l *Lab) Dynamic() dynamic.Interface { return l.dynamic }

// RESTConfig returns an administrator's unthrottled configuration. Each connection goes to the
// first API server whose host is plugged in and whose etcd runs.
func (l *Lab) RESTConfig() *rest.Config {
	config := l.restConfig("localhost")
	config.Dial = l.dialer.DialContext
	return config
}

// RESTConfig returns an administrator's unthrottled configuration for this host's API server alone.
func (h *Host) RESTConfig() *rest.Config {
	return h.lab.restConfig(h.Address().String())
}

func (l *Lab) restConfig(host string) *rest.Config {
	return &rest.Config{
		Host:           endpoint{host: host}.url(),
		QPS:            -1,
		WarningHandler: rest.NoWarnings{},
		Proxy:          noProxy,
		TLSClientConfig: rest.TLSClientConfig{
			CAData:   []byte(l.cluster.kubernetes.certPEM),
			CertData: []byte(l.cluster.admin.certPEM),
			KeyData:  []byte(l.cluster.admin.keyPEM),
		},
	}
}

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }

func (l *Lab) connectKube() (err error) {
	if l.typed, err = kubernetes.NewForConfig(l.RESTConfig()); err != nil {
		return err
	}
	l.dynamic, err = dynamic.NewForConfig(l.RESTConfig())
	return err
}

// closeKubeConnections makes the lab's clients choose an API server again, since this host's may
// no longer answer.
func (h *Host) closeKubeConnections() {
	if h.Spec().APIServer {
		h.lab.dialer.CloseAll()
	}
}

func (l *Lab) apiServers() []*Host {
	return slices.DeleteFunc(l.Hosts(), func(h *Host) bool { return !h.Spec().APIServer })
}

func (l *Lab) dialAPIServer(ctx context.Context, network, _ string) (net.Conn, error) {
	failure := errors.New("no API server of the lab can serve")
	for _, h := range l.apiServers() {
		if !h.pluggedIn() || h.authorities() != l.cluster || h.Spec().hasMember() && !h.awake("etcd") {
			continue
		}
		conn, err := new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(h.Address().String(), apiPort))
		if err == nil {
			return conn, nil
		}
		failure = errors.Join(failure, err)
	}
	return nil, failure
}

func (h *Host) pluggedIn() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.boot != nil && !h.boot.linkCut
}

func (h *Host) checkAPIServer(ctx context.Context) error {
	if !h.Spec().APIServer {
		return nil
	}
	client, err := rest.HTTPClientFor(h.RESTConfig())
	if err != nil {
		return err
	}
	defer utilnet.CloseIdleConnectionsFor(client.Transport)
	kube, err := kubernetes.NewForConfigAndClient(h.RESTConfig(), client)
	if err != nil {
		return err
	}
	return kube.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}
