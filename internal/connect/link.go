package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/store/dqlite"
	"github.com/unseat/unseat/internal/store/etcd"
)

// Limits on the facts of one host.
const (
	factsTimeout = 20 * time.Second
	factsLimit   = 2 << 20
)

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
		output, err := l.conn.Run(ctx, remote.Script{
			Text: catalog.FactsScript(hints), Timeout: factsTimeout, MaxOutput: factsLimit,
		})
		if err != nil {
			return distro.Reading{}, err
		}
		reading, err := catalog.Read(output)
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
	unchanged := reading != nil && l.reading != nil &&
		reading.Credentials == l.reading.Credentials && reading.Member == l.reading.Member
	if !unchanged {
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
		return &dqlite.Client{
			Host: l.conn, Address: own.Address, Identity: l.reading.Host.Logged, Dqlite: *l.reading.Dqlite,
		}, nil
	}
	if l.etcd == nil || !l.etcd.Renew() {
		client, err := etcd.New(etcd.Config{
			Address: own.Address, HTTPAddress: own.HTTPAddress, Heartbeat: own.Heartbeat, Election: own.Election,
			CA: []byte(secrets.EtcdCA), Cert: []byte(secrets.EtcdCert), Key: []byte(secrets.EtcdKey),
			Dial: l.conn.Dial, Lag: l.conn.Lag, Lapses: l.etcdLapses,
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
