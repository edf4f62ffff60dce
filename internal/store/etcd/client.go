// Package etcd talks to one etcd member through a tunnel to its own host.
//
// A client never follows the advertised client URLs: on k0s every member advertises 127.0.0.1, so
// each URL leads to whichever member is asked.
package etcd

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/raft"
)

// Config says how to reach a member.
type Config struct {
	// Address is the member's client port, as seen from its host.
	Address string
	// HTTPAddress is set if it serves HTTP on another port.
	HTTPAddress string
	// Heartbeat and Election are the member's timings, if they are not etcd's defaults.
	Heartbeat, Election time.Duration
	CA, Cert, Key       []byte
	Dial                func(ctx context.Context, address string) (net.Conn, error)
	// Lag says how much longer than usual the way there takes. Lapses looks for certificates that explain why the
	// member turns us away. Either may be nil.
	Lag    func() time.Duration
	Lapses func(context.Context) []certs.Lapse
}

// Client is the client of one member. It makes each call once: whether to repeat one is a decision.
type Client struct {
	config      Config
	client      *clientv3.Client
	kv          pb.KVClient
	cluster     pb.ClusterClient
	maintenance pb.MaintenanceClient
	http        *http.Client
	expiry      *time.Timer
}

const (
	// idle is how long an unused client stays open. It outlasts every call but a snapshot.
	idle = time.Minute
	// connectTime leaves it to Dial to give up. A relay on a slow host needs a login of its own.
	connectTime  = 2 * time.Minute
	handOverPoll = 5 * time.Millisecond
)

// New returns a client. It connects on first use, and closes itself unless it is renewed: gRPC's own
// idle time-out sometimes never fires, and a tunnel keeps its SSH connection open.
func New(config Config) (*Client, error) {
	pair, err := tls.X509KeyPair(config.Cert, config.Key)
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(config.CA) {
		return nil, errors.New("its etcd client certificate, key or CA is missing or damaged")
	}
	config.HTTPAddress = cmp.Or(config.HTTPAddress, config.Address)
	config.Heartbeat, config.Election = max(config.Heartbeat, 100*time.Millisecond), max(config.Election, time.Second)
	secure := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots, MinVersion: tls.VersionTLS12}
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return config.Dial(ctx, config.Address) }
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + config.Address},
		TLS:       secure,
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(dial),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, MaxDelay: time.Second},
				MinConnectTimeout: connectTime,
			}),
		},
	})
	if err != nil {
		return nil, err
	}
	// The plain stubs fail at once and with the reason, where clientv3's wait for a deadline.
	conn := client.ActiveConnection()
	c := &Client{
		config: config, client: client,
		kv: pb.NewKVClient(conn), cluster: pb.NewClusterClient(conn), maintenance: pb.NewMaintenanceClient(conn),
		http: &http.Client{Transport: &http.Transport{
			TLSClientConfig: secure.Clone(),
			IdleConnTimeout: idle,
			DialContext:     func(ctx context.Context, _, address string) (net.Conn, error) { return config.Dial(ctx, address) },
		}},
	}
	c.expiry = time.AfterFunc(idle, c.Close)
	return c, nil
}

// Renew keeps the client open for another while, and reports false if it is too late for that.
func (c *Client) Renew() bool {
	open := c.expiry.Stop()
	if open {
		c.expiry.Reset(idle)
	}
	return open
}

// Close ends the client's tunnels.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
	_ = c.client.Close() // it reports only its own cancellation
}

// Remove asks this member to remove another. The error is a [raft.ErrRejected] if etcd has
// certainly not acted; after any other error the removal may yet commit.
func (c *Client) Remove(ctx context.Context, id raft.ID) error {
	_, err := c.cluster.MemberRemove(ctx, &pb.MemberRemoveRequest{ID: uint64(id)})
	switch err = rpctypes.Error(err); {
	case err == nil, errors.Is(err, rpctypes.ErrMemberNotFound):
		return nil // only a quorum read will be believed
	case errors.Is(err, rpctypes.ErrUnhealthy), errors.Is(err, rpctypes.ErrMemberNotEnoughStarted),
		errors.Is(err, rpctypes.ErrPermissionDenied):
		return fmt.Errorf("%w: %w", raft.ErrRejected, err)
	}
	return err
}

// MoveLeader asks this member, which must be the leader, to hand over. It returns once that is done.
func (c *Client) MoveLeader(ctx context.Context, to raft.ID) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := make(chan error, 1)
	go func() {
		_, err := c.maintenance.MoveLeader(ctx, &pb.MoveLeaderRequest{TargetID: uint64(to)})
		answered <- rpctypes.Error(err)
	}()
	// A hand-over takes milliseconds, and etcd looks at its outcome only once a heartbeat.
	for {
		select {
		case err := <-answered:
			return err
		case <-time.After(handOverPoll):
			if state, _ := c.maintenance.Status(ctx, &pb.StatusRequest{}); state.GetLeader() == uint64(to) {
				return nil
			}
		}
	}
}

// Size returns the size of the member's database.
func (c *Client) Size(ctx context.Context) (int64, error) {
	status, err := c.maintenance.Status(ctx, &pb.StatusRequest{})
	return status.GetDbSize(), rpctypes.Error(err)
}

// Snapshot streams the member's database to w, followed by etcd's SHA-256 of it.
func (c *Client) Snapshot(ctx context.Context, w io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.maintenance.Snapshot(ctx, &pb.SnapshotRequest{})
	for err == nil {
		var chunk *pb.SnapshotResponse
		if chunk, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			c.Renew()
			_, err = w.Write(chunk.GetBlob())
		}
	}
	return rpctypes.Error(err)
}
