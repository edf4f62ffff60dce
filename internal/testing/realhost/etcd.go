//go:build linux

package realhost

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/unseat/unseat/internal/testing/lab"
)

const etcdAddress = "127.0.0.1:2379"

// etcdTLS returns the host's client credentials, which every member takes.
func (h *Host) etcdTLS() (*tls.Config, error) {
	d := h.Cluster.Distribution
	authority, err := h.Run(`cat "$1"`, d.etcdCA)
	if err != nil {
		return nil, err
	}
	pair, err := h.Run(`cat "$@"`, d.etcdCert, d.etcdKey)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair([]byte(pair), []byte(pair))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	return &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}}, err
}

// etcdClient returns a client of the host's own member.
func (h *Host) etcdClient(credentials *tls.Config) (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + etcdAddress},
		TLS:       credentials,
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return h.Dial(ctx, etcdAddress) }),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 200 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second},
				MinConnectTimeout: lab.Patience,
			}),
		},
	})
}

func (h *Host) withEtcd(use func(*clientv3.Client) error) error {
	credentials, err := h.etcdTLS()
	if err != nil {
		return err
	}
	client, err := h.etcdClient(credentials)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

// WatchVoters asks every machine for a quorum read, which only a healthy voter serves, ten times a second until
// ctx ends. It fails as soon as fewer than least of them answer.
func (c *Cluster) WatchVoters(ctx context.Context, least int) error {
	credentials, err := c.founders[0].etcdTLS()
	if err != nil {
		return err
	}
	var members []pb.KVClient
	for _, h := range Without(c.Machines(), c.Worker()) {
		client, err := h.etcdClient(credentials)
		if err != nil {
			return err
		}
		defer client.Close()
		members = append(members, pb.NewKVClient(client.ActiveConnection())) // it fails at once if nothing listens
	}
	for tick := time.Tick(100 * time.Millisecond); ; <-tick {
		switch err := askVoters(ctx, members, least); {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return fmt.Errorf("at %s, fewer than %d voters were healthy: %w", time.Now().Format(time.StampMilli), least, err)
		}
	}
}

func askVoters(ctx context.Context, members []pb.KVClient, least int) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, lab.Patience)
	defer cancel()
	answers := make(chan error, len(members))
	for _, member := range members {
		go func() {
			err := rpctypes.ErrLeaderChanged // it drops the reads that are under way
			for errors.Is(err, rpctypes.ErrLeaderChanged) {
				_, err = member.Range(ctx, &pb.RangeRequest{Key: []byte("healthy")})
				err = rpctypes.Error(err)
			}
			answers <- err
		}()
	}
	for range members {
		if err := <-answers; err != nil {
			failures = errors.Join(failures, err)
		} else if least--; least == 0 {
			return nil
		}
	}
	return failures
}

// MemberID returns the ID of the host's member, in hex.
func (h *Host) MemberID(ctx context.Context) (string, error) {
	status, err := h.etcdStatus(ctx)
	if err != nil {
		return "", err
	}
	return strconv.FormatUint(status.Header.MemberId, 16), nil
}

// Members returns the sorted names of etcd's members, by a quorum read on this host.
func (h *Host) Members(ctx context.Context) (names []string, err error) {
	err = h.withEtcd(func(client *clientv3.Client) error {
		list, err := client.MemberList(ctx)
		if err != nil {
			return err
		}
		for _, member := range list.Members {
			names = append(names, member.Name)
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

func (h *Host) etcdStatus(ctx context.Context) (status *clientv3.StatusResponse, err error) {
	err = h.withEtcd(func(client *clientv3.Client) error {
		status, err = client.Status(ctx, "https://"+etcdAddress)
		return err
	})
	return status, err
}

// Lead makes the host's member etcd's leader.
func (h *Host) Lead() error {
	return lab.Await(h.Name+" to lead etcd", func(ctx context.Context) error {
		own, err := h.etcdStatus(ctx)
		if err != nil || own.Leader == own.Header.MemberId {
			return err
		}
		// Only the leader takes the request.
		for _, other := range Without(h.Cluster.Controllers(), h) {
			err = other.withEtcd(func(client *clientv3.Client) error {
				_, err := client.MoveLeader(ctx, own.Header.MemberId)
				return err
			})
			if err == nil {
				return nil
			}
		}
		return fmt.Errorf("no member handed over: %w", err)
	})
}
