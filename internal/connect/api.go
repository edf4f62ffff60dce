package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// apiTimeout is how long the API servers have for their first answer.
	apiTimeout = 5 * time.Second
	// headStart is how long the first API server is asked alone.
	headStart = 250 * time.Millisecond
)

// API returns the API server of whichever of these hosts answers first.
func (c *Cluster) API(ctx context.Context, hosts []hostinfo.Host) (protocol.API, error) {
	client, err := c.Kube(ctx, hosts)
	if err != nil {
		return nil, err
	}
	return api{client}, nil
}

// Kube returns a client of the first of these hosts' API servers to serve a quorum read. The first
// host has a head start, so that a healthy cluster costs one connection, and a hung server little time.
func (c *Cluster) Kube(ctx context.Context, hosts []hostinfo.Host) (*kube.Client, error) {
	own, err := c.ownConfig()
	if err != nil {
		return nil, err
	}
	// The losers are left to finish: cancelling them would tear down their connections.
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), apiTimeout)
	time.AfterFunc(apiTimeout, cancel)
	type answer struct {
		client *kube.Client
		err    error
	}
	answers := make(chan answer, len(hosts))
	ask := func(hosts []hostinfo.Host) {
		for _, host := range hosts {
			go func() {
				client, err := c.askAPI(asking, host, own)
				answers <- answer{client, err}
			}()
		}
	}
	first := min(1, len(hosts))
	ask(hosts[:first])
	askRest := sync.OnceFunc(func() { ask(hosts[first:]) })
	defer time.AfterFunc(headStart, askRest).Stop()

	var problems []string
	var refusal error
	anyServer := false
	for range hosts {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case a := <-answers:
			if a.err == nil {
				return a.client, nil
			}
			askRest()
			if _, final := errors.AsType[*reason.Reason](a.err); final {
				refusal = a.err
			}
			problems, anyServer = append(problems, a.err.Error()), anyServer || !errors.Is(a.err, errNoAPIServer)
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	slices.Sort(problems)
	if !anyServer && len(hosts) > 0 {
		return nil, reason.Of(reason.NoAPIServerStays{Problems: problems})
	}
	problem := cmp.Or(strings.Join(problems, "; "), "no controller can be asked")
	return nil, fmt.Errorf("no API server answers: %s", problem)
}

func (c *Cluster) askAPI(ctx context.Context, host hostinfo.Host, own *rest.Config) (*kube.Client, error) {
	l, err := c.controller(ctx, host)
	if err != nil {
		return nil, err
	}
	client, err := l.apiClient(c.inventory.Kubeconfig+"\x00"+c.inventory.Context, own)
	if err == nil {
		_, err = client.Claim(ctx)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted && own != nil {
		return nil, reason.Of(reason.KubeconfigOfOtherCluster{Kubeconfig: c.inventory.Kubeconfig, Host: host.String()})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", host, Forbidden(err))
	}
	return client, nil
}

// DirectKube returns a client of the server that the operator's kubeconfig names, or nil if none was given.
func (c *Cluster) DirectKube() (*kube.Client, error) {
	config, err := c.ownConfig()
	if err != nil || config == nil {
		return nil, err
	}
	return kube.New(config)
}

// HasKubeconfig reports whether the API is reached with the operator's credentials, and not with a host's own.
func (c *Cluster) HasKubeconfig() bool {
	return c.inventory.Kubeconfig != "" || c.inventory.Context != ""
}

// ownConfig returns the operator's kubeconfig, if one was given.
func (c *Cluster) ownConfig() (*rest.Config, error) {
	if !c.HasKubeconfig() {
		return nil, nil
	}
	config, err := kube.LoadConfig(c.inventory.Kubeconfig, c.inventory.Context)
	if err != nil {
		return nil, reason.Of(reason.KubeconfigUnusable{Error: err.Error()})
	}
	return config, nil
}
