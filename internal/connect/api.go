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
	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// apiTimeout is how long an API server has for its first answer, once we are logged in to its host.
	// It spans an election in etcd.
	apiTimeout = 4 * time.Second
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
	asking := context.WithoutCancel(ctx)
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
	var lapsed reason.CertificatesLapsed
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
			if why, final := errors.AsType[*reason.Reason](a.err); final {
				own, _ := why.Facts.(reason.CertificatesLapsed)
				refusal, lapsed.Lapses = a.err, append(lapsed.Lapses, own.Lapses...)
			}
			problems, anyServer = append(problems, a.err.Error()), anyServer || !errors.Is(a.err, errNoAPIServer)
		}
	}
	if len(lapsed.Lapses) > 0 {
		slices.SortFunc(lapsed.Lapses, func(a, b certs.Lapse) int { return cmp.Compare(a.Host+a.Use, b.Host+b.Use) })
		lapsed.Lapses = slices.Compact(lapsed.Lapses)
		return nil, reason.Of(lapsed)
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
		asking, cancel := context.WithTimeout(ctx, apiTimeout+l.conn.Lag())
		defer cancel()
		_, err = client.Claim(asking)
		if lapses := c.apiLapses(ctx, l, host, client, err); len(lapses) > 0 {
			return nil, reason.Of(reason.CertificatesLapsed{Lapses: lapses})
		}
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
	if lapses := c.ownLapses(config); len(lapses) > 0 && !lapses[0].Early {
		return nil, reason.Of(reason.CertificatesLapsed{Lapses: lapses})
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
