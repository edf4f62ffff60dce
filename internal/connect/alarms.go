package connect

import (
	"context"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/store/etcd"
)

// alarmTimeout is enough to sum up the largest database that etcd allows.
const alarmTimeout = 50 * time.Second

// Checksum has the member on a host sum up its keys.
func (c *Cluster) Checksum(ctx context.Context, host hostinfo.Host) (raft.Checksum, error) {
	ctx, cancel := context.WithTimeout(ctx, alarmTimeout)
	defer cancel()
	client, err := c.onlyEtcd(ctx, host)
	if err != nil {
		return raft.Checksum{}, err
	}
	return client.Checksum(ctx)
}

// Disarm ends one alarm, through the given host's member.
func (c *Cluster) Disarm(ctx context.Context, through hostinfo.Host, alarm raft.Alarm) error {
	ctx, cancel := context.WithTimeout(ctx, alarmTimeout)
	defer cancel()
	client, err := c.onlyEtcd(ctx, through)
	if err != nil {
		return err
	}
	return client.Disarm(ctx, alarm)
}

// onlyEtcd returns the client of a host's member, for a call that dqlite does not have.
func (c *Cluster) onlyEtcd(ctx context.Context, host hostinfo.Host) (*etcd.Client, error) {
	member, err := c.etcd(ctx, host)
	client, isEtcd := member.(*etcd.Client)
	if err == nil && !isEtcd {
		err = fmt.Errorf("host %s runs no etcd", host)
	}
	return client, err
}
