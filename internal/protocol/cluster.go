// Package protocol holds the seams between an operation and the cluster that it works on. Each operation is a
// package below this one. Packages connect and observe implement the seams over real hosts, and the model check
// implements them over a simulated cluster.
//
// After an error from any seam, a change may or may not have been made, and may still be made. An error that is a
// *reason.Reason is final. Any other is worth another attempt.
package protocol

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/store/backup"
)

// Cluster is all the seams of one cluster.
type Cluster struct {
	Members    Members
	Alarms     Alarms
	Hosts      HostControl
	Kubernetes Kubernetes
	Backups    Backups
	Inspector  Inspector
	Mover      Mover
}

// Members is the store that holds the cluster's state, be that etcd or dqlite.
type Members interface {
	// Survey lists the members, and has the member on each host prove its health. The leader says of each
	// watched member whether it follows.
	Survey(ctx context.Context, hosts []hostinfo.Host, watch func(raft.ID) bool) (observed.Etcd, error)
	// MoveLeader has the leader, which runs on the given host, hand over.
	MoveLeader(ctx context.Context, through hostinfo.Host, to raft.ID) error
	// RemoveMember sends one removal request. Only [raft.ErrRejected] means that it can never commit.
	RemoveMember(ctx context.Context, through hostinfo.Host, id raft.ID) error
}

// Alarms is what it takes to end an alarm of etcd.
type Alarms interface {
	// Checksum has the member on a host sum up its keys.
	Checksum(ctx context.Context, host hostinfo.Host) (raft.Checksum, error)
	Disarm(ctx context.Context, through hostinfo.Host, alarm raft.Alarm) error
}

// HostControl stops, restores and wipes hosts.
type HostControl interface {
	// Command runs a fenced command on a host, and returns what it changed.
	Command(ctx context.Context, command fence.Command) ([]string, error)
	// AwaitHolder returns the first of the hosts to have an address, or nil if none has it within the time.
	AwaitHolder(ctx context.Context, hosts []hostinfo.Host, address string, within time.Duration) (*hostinfo.Host, error)
}

// Backups takes snapshots of the store, and finds them again.
type Backups interface {
	// SaveBackup saves a verified snapshot of a host's member, named for the member that is about to leave.
	SaveBackup(ctx context.Context, host hostinfo.Host, before raft.Identity) (op.BackupFile, error)
	// BackupStore returns the place that has a backup, which may be on one of these hosts.
	BackupStore(ctx context.Context, file op.BackupFile, hosts []hostinfo.Host) (BackupStore, error)
}

// BackupStore is a place where backups are kept.
type BackupStore interface {
	// List returns the cluster's backups, the oldest first.
	List(ctx context.Context, clusterID raft.ID) ([]backup.Stored, error)
	Delete(ctx context.Context, paths []string) error
}
