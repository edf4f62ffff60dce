//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

const etcdEndpoint = "https://127.0.0.1:2379"

func peerURL(address netip.Addr) string {
	return "https://" + netip.AddrPortFrom(address, 2380).String()
}

// MemberID returns the ID of the host's latest member, even after its removal. A worker has none.
func (h *Host) MemberID() uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.memberID
}

func (h *Host) setMemberID(id uint64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.memberID = id
}

// Etcd returns a client of the host's own member, which needs neither its link nor its SSH.
// The lab closes it.
func (h *Host) Etcd() (*clientv3.Client, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.etcd != nil {
		return h.etcd, nil
	}
	if h.cluster == nil || !h.spec.hasMember() {
		return nil, fmt.Errorf("host %s has no etcd", h.spec.Name)
	}
	var err error
	h.etcd, err = clientv3.New(clientv3.Config{
		Endpoints: []string{etcdEndpoint},
		TLS:       h.cluster.etcdTLS(),
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) { return h.Dial(ctx, address) }),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.2, MaxDelay: time.Second},
				MinConnectTimeout: attemptTimeout,
			}),
		},
	})
	return h.etcd, err
}

func (h *Host) closeEtcd() {
	h.mu.Lock()
	client := h.etcd
	h.etcd = nil
	h.mu.Unlock()
	if client != nil {
		client.Close()
	}
}

// quorumRead lists the members as the host's member sees them, with the quorum's consent.
func (h *Host) quorumRead(ctx context.Context) (*clientv3.MemberListResponse, error) {
	client, err := h.Etcd()
	if err != nil {
		return nil, err
	}
	list, err := client.MemberList(ctx)
	if err != nil {
		return nil, fmt.Errorf("member on %s: %w", h.Name(), err)
	}
	return list, nil
}

func (h *Host) learnMemberID() error {
	return Await("etcd on "+h.Name(), func(ctx context.Context) error {
		list, err := h.quorumRead(ctx)
		if err == nil {
			h.setMemberID(list.Header.MemberId)
		}
		return err
	})
}

// serving returns the first host of the lab's cluster to complete a quorum read, and what it read.
func (l *Lab) serving(ctx context.Context, except ...*Host) (*Host, []*etcdserverpb.Member, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		host *Host
		list *clientv3.MemberListResponse
		err  error
	}
	hosts := slices.DeleteFunc(l.controllers(), func(h *Host) bool {
		return h.authorities() != l.cluster || slices.Contains(except, h)
	})
	answers := make(chan answer, len(hosts))
	for _, h := range hosts {
		go func() {
			list, err := h.quorumRead(ctx)
			answers <- answer{h, list, err}
		}()
	}
	err := errors.New("no member serves")
	for range hosts {
		a := <-answers
		if a.err == nil {
			return a.host, a.list.Members, nil
		}
		err = errors.Join(err, a.err)
	}
	return nil, nil, err
}

func (etcdStore) program() string { return "etcd" }

func (etcdStore) serves(ctx context.Context, h *Host) error {
	_, err := h.quorumRead(ctx)
	return err
}

func (l etcdStore) members() (members []*etcdserverpb.Member, err error) {
	err = Await("the member list", func(ctx context.Context) (err error) {
		_, members, err = l.serving(ctx)
		return err
	})
	return members, err
}

// Leader returns the host whose member leads. It waits for there to be one.
func (l *Lab) Leader() (leader *Host, err error) {
	err = l.askLeader("a leader", func(_ context.Context, h *Host, _ *clientv3.Client) error {
		leader = h
		return nil
	})
	return leader, err
}

func (l etcdStore) moveLeader(to *Host) error {
	return l.askLeader(to.Name()+" to lead", func(ctx context.Context, leader *Host, client *clientv3.Client) error {
		if leader == to {
			return nil
		}
		_, err := client.MoveLeader(ctx, to.MemberID())
		return errors.Join(err, fmt.Errorf("%s led", leader.Name()))
	})
}

// askLeader calls request, with whichever host leads at the time, until it succeeds.
func (l *Lab) askLeader(what string, request func(context.Context, *Host, *clientv3.Client) error) error {
	return Await(what, func(ctx context.Context) error {
		h, _, err := l.serving(ctx)
		if err != nil {
			return err
		}
		client, err := h.Etcd()
		if err != nil {
			return err
		}
		status, err := client.Status(ctx, etcdEndpoint)
		if err != nil {
			return err
		}
		for _, leader := range l.controllers() {
			if leader.MemberID() == status.Leader && status.Leader != 0 {
				if client, err = leader.Etcd(); err != nil {
					return err
				}
				return request(ctx, leader, client)
			}
		}
		return fmt.Errorf("no host has the leader, %x", status.Leader)
	})
}
