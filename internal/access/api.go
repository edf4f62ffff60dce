package access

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

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol/removal"
)

const (
	// apiTimeout is how long the API servers have for their first answer.
	apiTimeout = 5 * time.Second
	// headStart is how long the first API server is asked alone.
	headStart = 250 * time.Millisecond
	// failureLife is how long the failure to find an API server is believed.
	failureLife = 250 * time.Millisecond
)

// API returns the API server of whichever of these hosts answers first.
func (c *Cluster) API(ctx context.Context, hosts []hostinfo.Host) (removal.API, error) {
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
		return nil, op.Refuse(codes.APIUnavailable, "no host that stays in cluster %s is known to run an API server", c.name).Because(problems...).
			Then("Add such a host to the inventory, or join one, then run the same command again.")
	}
	return nil, fmt.Errorf("no API server answers: %s", cmp.Or(strings.Join(problems, "; "), "no controller can be asked"))
}

// kubeEarly begins [Cluster.Kube] while etcd has yet to say which hosts are this cluster's controllers.
// The function that it returns takes those, and uses the early answer if they are as presumed.
func (c *Cluster) kubeEarly(ctx context.Context, hosts []hostinfo.Host, target string) func([]hostinfo.Host) (*kube.Client, error) {
	find := func(hosts []hostinfo.Host) (*kube.Client, error) { return c.Kube(ctx, targetLast(hosts, target)) }
	if c.hasOwnConfig() {
		return find // the operator's credentials go to no host that may be a stranger
	}
	presumed := slices.DeleteFunc(slices.Clone(hosts), func(host hostinfo.Host) bool { return !hasMember(host) && !host.ServesAPI })
	early := background.Start(func() (*kube.Client, error) { return find(presumed) })
	began := time.Now()
	return func(controllers []hostinfo.Host) (*kube.Client, error) {
		if slices.EqualFunc(controllers, presumed, func(a, b hostinfo.Host) bool { return a.Key == b.Key }) {
			// A slow survey may have waited out an election, which the early look did not.
			prompt := time.Since(began) < failureLife
			if client, err := early(); err == nil || prompt {
				return client, err
			}
		}
		return find(controllers)
	}
}

// targetLast keeps the head start for a host whose connection later steps can use again.
func targetLast(hosts []hostinfo.Host, target string) []hostinfo.Host {
	if i := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return identify.Lists(host, target) }); i >= 0 {
		return slices.Concat(hosts[:i], hosts[i+1:], hosts[i:i+1])
	}
	return hosts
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
	if _, stranger := errors.AsType[*tls.CertificateVerificationError](err); stranger && own != nil {
		return nil, op.Refuse(codes.AccessDenied, "kubeconfig %s is for another cluster: its CA did not sign the API server of %s", c.inventory.Kubeconfig, host).
			Then("Give this cluster's kubeconfig and context, or none.")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", host, Forbidden(err))
	}
	return client, nil
}

func (c *Cluster) hasOwnConfig() bool {
	return c.inventory.Kubeconfig != "" || c.inventory.Context != ""
}

// ownConfig returns the operator's kubeconfig, if one was given.
func (c *Cluster) ownConfig() (*rest.Config, error) {
	if !c.hasOwnConfig() {
		return nil, nil
	}
	config, err := kube.LoadConfig(c.inventory.Kubeconfig, c.inventory.Context)
	if err != nil {
		return nil, op.Refuse(codes.BadInventory, "%v", err).Then("Correct the kubeconfig or the context.")
	}
	return config, nil
}

// Forbidden turns the API's denial into a refusal, so that it is not retried.
func Forbidden(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return op.Refuse(codes.AccessDenied, "%v", err).Then("Grant the role in deploy/rbac.yaml, or leave out the kubeconfig.")
	}
	return err
}
