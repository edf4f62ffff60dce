// Package access reaches one cluster through SSH alone: its hosts, each host's etcd, and a
// controller's API server. The inventory is all that it needs.
//
// The credentials that it reads on the hosts stay in this process's memory.
package access

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/distro"
	"github.com/unseat/unseat/internal/dqlite"
	"github.com/unseat/unseat/internal/etcd"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/remote"
)

// Limits on the facts of one host.
const (
	factsTimeout = 20 * time.Second
	factsLimit   = 2 << 20
)

// Clients keeps the etcd and Kubernetes clients of each connection, so that steps share them.
type Clients struct {
	pool   *remote.Pool
	logger *zap.Logger

	mu    sync.Mutex
	links map[*remote.Conn]*link
}

// NewClients returns clients that connect through pool.
func NewClients(pool *remote.Pool, logger *zap.Logger) *Clients {
	return &Clients{pool: pool, logger: logger, links: map[*remote.Conn]*link{}}
}

// Close ends every connection, and the pool.
func (c *Clients) Close() { c.pool.Close() }

// link returns the link to an endpoint. It lasts as long as its connection.
func (c *Clients) link(ctx context.Context, endpoint remote.Endpoint) (*link, error) {
	conn, err := c.pool.Connect(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.links[conn]; known != nil {
		return known, nil
	}
	fresh := &link{conn: conn}
	c.links[conn] = fresh
	go func() {
		<-conn.Done()
		c.mu.Lock()
		delete(c.links, conn)
		c.mu.Unlock()
		fresh.adopt(nil)
	}()
	return fresh, nil
}

// link is one SSH connection, and the clients that run through it.
type link struct {
	conn *remote.Conn
	// latest is what the host last said of itself.
	latest atomic.Pointer[datedHost]

	mu      sync.Mutex
	reading *distro.Reading
	etcd    *etcd.Client
	apis    map[string]*kube.Client // by the kubeconfig that logs in; empty for the host's own
}

// read collects the host's facts: in one round trip, unless its service has paths of its own.
func (l *link) read(ctx context.Context, hints distro.Hints) (distro.Reading, error) {
	for range 4 { // the service can name a configuration file, that a data dir, and that a folder for etcd's log
		output, err := l.conn.Run(ctx, remote.Script{Text: distro.FactsScript(), Args: hints.Args(), Timeout: factsTimeout, MaxOutput: factsLimit})
		if err != nil {
			return distro.Reading{}, err
		}
		reading, err := distro.Read(output)
		if err != nil {
			return distro.Reading{}, err
		}
		if reading.Better == nil {
			l.adopt(&reading)
			return reading, nil
		}
		hints = *reading.Better
	}
	return distro.Reading{}, fmt.Errorf("its service's data dir, %q, cannot be read", hints.DataDir)
}

// adopt keeps a reading, and drops the clients if it has other credentials.
func (l *link) adopt(reading *distro.Reading) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reading == nil || l.reading == nil || reading.Credentials != l.reading.Credentials || reading.Member != l.reading.Member {
		if l.etcd != nil {
			l.etcd.Close()
		}
		for _, api := range l.apis {
			api.Close()
		}
		l.etcd, l.apis = nil, map[string]*kube.Client{}
	}
	l.reading = reading
}

// prepare makes sure that there are credentials. A worker that did not collect the facts has none.
func (l *link) prepare(ctx context.Context, hints distro.Hints) error {
	l.mu.Lock()
	ready := l.reading != nil && (l.reading.Member.Address != "" || l.reading.API != nil)
	l.mu.Unlock()
	if ready {
		return nil
	}
	_, err := l.read(ctx, hints)
	return err
}

var (
	errNoMember    = errors.New("it runs no control plane")
	errNoAPIServer = errors.New("it runs no API server")
)

func (l *link) etcdClient() (member, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reading == nil || l.reading.Member.Address == "" {
		return nil, errNoMember
	}
	own, secrets := l.reading.Member, l.reading.Credentials
	if l.reading.Dqlite != nil {
		return &dqlite.Client{Host: l.conn, Address: own.Address, Identity: l.reading.Host.Logged, Dqlite: *l.reading.Dqlite}, nil
	}
	if l.etcd == nil || !l.etcd.Renew() {
		client, err := etcd.New(etcd.Config{
			Address: own.Address, HTTPAddress: own.HTTPAddress, Heartbeat: own.Heartbeat, Election: own.Election, Dial: l.conn.Dial,
			CA: []byte(secrets.EtcdCA), Cert: []byte(secrets.EtcdCert), Key: []byte(secrets.EtcdKey),
		})
		if err != nil {
			return nil, err
		}
		l.etcd = client
	}
	return l.etcd, nil
}

func (l *link) apiClient(login string, own *rest.Config) (*kube.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reading == nil || l.reading.API == nil {
		return nil, errNoAPIServer
	}
	if known := l.apis[login]; known != nil {
		return known, nil
	}
	api, err := kube.Tunnelled([]byte(l.reading.Credentials.Kubeconfig), *l.reading.API, own, l.conn.Dial)
	if err == nil {
		l.apis[login] = api
	}
	return api, err
}
