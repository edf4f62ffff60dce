package connect

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube/repoint"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/protocol"
)

// mostDialers bounds the hosts that dial an address side by side.
const mostDialers = 32

// EntryOf returns the entry of an inventory that has a host's key.
func EntryOf(inv *inventory.Inventory, key string) (inventory.Host, bool) {
	i := slices.IndexFunc(inv.Hosts, func(entry inventory.Host) bool { return keyOf(entry.Endpoint) == key })
	if i < 0 {
		return inventory.Host{}, false
	}
	return inv.Hosts[i], true
}

// Installer returns the program that installs the cluster from its inventory.
func (c *Cluster) Installer() hostinfo.Installer { return c.inventory.Installer }

func (c *Cluster) withKey(key string, others []hostinfo.Host) (hostinfo.Host, bool) {
	if i := slices.IndexFunc(others, func(host hostinfo.Host) bool { return host.Key == key }); i >= 0 {
		return others[i], true
	}
	entry, listed := EntryOf(c.inventory, key)
	return hostOf(entry), listed
}

// ReadKey reads afresh the host that has this key, in the inventory or among the others.
func (c *Cluster) ReadKey(ctx context.Context, key string, others []hostinfo.Host) hostinfo.Host {
	host, known := c.withKey(key, others)
	if !known {
		return hostinfo.Host{Key: key, Problem: "the inventory no longer lists " + key, Denied: true}
	}
	return c.Read(ctx, host)
}

// APICertificates returns the certificate of each host's API server, or nil where that serves no quorum read.
func (c *Cluster) APICertificates(ctx context.Context, hosts []hostinfo.Host) []*x509.Certificate {
	certificates := make([]*x509.Certificate, len(hosts))
	var asking sync.WaitGroup
	for i := range hosts {
		asking.Go(func() {
			if client, err := c.Kube(ctx, hosts[i:i+1]); err == nil {
				greeting, _ := client.Greet(ctx)
				certificates[i] = greeting.Certificate
			}
		})
	}
	asking.Wait()
	return certificates
}

// Reach implements [protocol.Mover]. It dials nothing that no controller's certificate is valid for.
func (c *Cluster) Reach(
	ctx context.Context, from []hostinfo.Host, to depend.Endpoint, controllers []hostinfo.Host,
) []error {
	valid := slices.DeleteFunc(c.APICertificates(ctx, controllers), func(certificate *x509.Certificate) bool {
		return certificate == nil || certificate.VerifyHostname(to.Host) != nil
	})
	problems := make([]error, len(from))
	var dialling errgroup.Group
	dialling.SetLimit(mostDialers)
	for i, host := range from {
		dialling.Go(func() error {
			if err := c.handshake(ctx, host, to, valid); err != nil {
				problems[i] = fmt.Errorf("from %s: %w", host, err)
			}
			return nil
		})
	}
	_ = dialling.Wait() // the errors are in problems
	return problems
}

// handshake accepts only these very certificates, since the cluster's CA also signs those of kubelets.
func (c *Cluster) handshake(
	ctx context.Context, from hostinfo.Host, to depend.Endpoint, valid []*x509.Certificate,
) error {
	if len(valid) == 0 {
		return errors.New("no API server has shown a certificate for " + to.Host)
	}
	l, err := c.link(ctx, from)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, QuestionTime)
	defer cancel()
	conn, err := l.conn.Dial(ctx, to.String())
	if err != nil {
		return err
	}
	defer conn.Close()
	return tls.Client(conn, &tls.Config{
		ServerName: to.Host, InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			if !slices.ContainsFunc(valid, state.PeerCertificates[0].Equal) {
				return errors.New("the certificate there is not that of one of the controllers' API servers")
			}
			return nil
		},
	}).HandshakeContext(ctx)
}

// Edit runs an edit on its host, and returns what that printed.
func (c *Cluster) Edit(ctx context.Context, edit fence.Edit) ([]byte, error) {
	script, err := edit.Script()
	if err != nil {
		return nil, err
	}
	l, err := c.link(ctx, edit.Host)
	if err != nil {
		return nil, err
	}
	output, err := l.conn.Run(ctx, remote.Script{
		Text: script, Stdin: bytes.NewReader(edit.Content), Timeout: commandTimeout, MaxOutput: factsLimit,
	})
	l.latest.Store(nil) // what it last said of itself is no longer so
	return output, cmp.Or(edit.Problem(output), err)
}

// ProxyAdrift implements [protocol.Mover].
func (c *Cluster) ProxyAdrift(ctx context.Context, key string, others []hostinfo.Host) bool {
	host, known := c.withKey(key, others)
	if !known {
		return false
	}
	output, err := c.ask(ctx, host, distro.ProxySocketsScript)
	return err == nil && !slices.ContainsFunc(distro.ReadSockets(output), func(socket distro.Socket) bool {
		return socket.Open && !socket.Accepted
	})
}

// Settings returns the API server of whichever of these hosts answers first.
func (c *Cluster) Settings(ctx context.Context, hosts []hostinfo.Host) (protocol.Settings, error) {
	client, err := c.Kube(ctx, hosts)
	if err != nil {
		return nil, err
	}
	return settings{repoint.Client{Typed: client.Typed}}, nil
}

// settings turns a request that the API server has rejected into a [depend.Failure].
type settings struct{ repoint.Client }

func (s settings) EditSetting(ctx context.Context, move depend.SettingMove, permit func() error) (time.Time, error) {
	written, err := s.Client.EditSetting(ctx, move, permit)
	return written, failureIfRejected(err)
}

func (s settings) Restart(ctx context.Context, restart depend.Restart) error {
	return failureIfRejected(s.Client.Restart(ctx, restart))
}

func failureIfRejected(err error) error {
	if denial(err) != nil || apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
		return depend.Failure(err.Error())
	}
	return err
}
