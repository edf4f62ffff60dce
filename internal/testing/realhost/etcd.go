//go:build linux

package realhost

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/unseat/unseat/internal/testing/lab"
)

const etcdAddress = "127.0.0.1:2379"

// withEtcd calls use with a client of the host's own member.
func (h *Host) withEtcd(use func(*clientv3.Client) error) error {
	d := h.Cluster.Distribution
	authority, err := h.Run(`cat "$1"`, d.etcdCA)
	if err != nil {
		return err
	}
	pair, err := h.Run(`cat "$@"`, d.etcdCert, d.etcdKey)
	if err != nil {
		return err
	}
	certificate, err := tls.X509KeyPair([]byte(pair), []byte(pair))
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(authority))
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + etcdAddress},
		TLS:       &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{certificate}},
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return h.Dial(ctx, etcdAddress)
		})},
	})
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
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
