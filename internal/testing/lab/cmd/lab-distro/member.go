//go:build linux

package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/transport"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// member is this host's etcd. A real controller reaches Kubernetes only through it, so the
// stand-ins, which borrow any API server, write nothing unless it answers.
type member struct {
	*grpc.ClientConn
}

func k0sMemberKeys(pki string) *guest.Keys {
	client := filepath.Join(pki, "apiserver-etcd-client")
	return &guest.Keys{CA: filepath.Join(pki, "etcd/ca.crt"), Cert: client + ".crt", Key: client + ".key"}
}

func dialMember(keys guest.Keys) (*member, error) {
	config, err := transport.TLSInfo{TrustedCAFile: keys.CA, CertFile: keys.Cert, KeyFile: keys.Key}.ClientConfig()
	if err != nil {
		return nil, err
	}
	conn, err := grpc.NewClient("127.0.0.1:2379",
		grpc.WithTransportCredentials(credentials.NewTLS(config)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1, MaxDelay: retryPause},
			MinConnectTimeout: requestTimeout,
		}))
	return &member{conn}, err
}

// alive returns the member's ID if it can read with the quorum's consent. A plain worker has no
// member, and is always alive.
func (m *member) alive(ctx context.Context) (uint64, error) {
	if m == nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	reply, err := etcdserverpb.NewKVClient(m).Range(ctx, &etcdserverpb.RangeRequest{Key: []byte("alive")})
	if err != nil {
		return 0, fmt.Errorf("own etcd member: %w", err)
	}
	return reply.Header.MemberId, nil
}
