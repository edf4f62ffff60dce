//go:build linux

package lab

import (
	"context"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
)

// store is what keeps a lab's membership. The other controls of membership are for etcd alone.
type store interface {
	// found boots every host, and forms a cluster of the founders.
	found(founders []*Host) error
	// admit installs and boots a host as a new member.
	admit(h *Host, learner bool) error
	serves(ctx context.Context, h *Host) error
	members() ([]*etcdserverpb.Member, error)
	moveLeader(to *Host) error
	// program is the name of a member's process.
	program() string
}

type (
	etcdStore   struct{ *Lab }
	dqliteStore struct{ *Lab }
)

func (l *Lab) store() store {
	if l.spec.Flavour.dqlite {
		return dqliteStore{l}
	}
	return etcdStore{l}
}

// Members returns the membership by a quorum read. It waits for a quorum.
func (l *Lab) Members() ([]*etcdserverpb.Member, error) { return l.store().members() }

// MoveLeader makes the host's member the leader.
func (l *Lab) MoveLeader(to *Host) error { return l.store().moveLeader(to) }
