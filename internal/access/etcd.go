package access

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/backup"
	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// handOverTimeout spans the election time-out after which a leader gives a hand-over up.
const handOverTimeout = 10 * time.Second

// member is the client of one host's member, be that etcd's or dqlite's.
type member interface {
	Probe(ctx context.Context, probe cluster.Probe) cluster.View
	Followers(ctx context.Context, watched []cluster.Member) map[cluster.ID]cluster.Following
	MoveLeader(ctx context.Context, to cluster.ID) error
	Remove(ctx context.Context, id cluster.ID) error
	backup.Source
}

// Survey has the etcd of each host prove its health. The leader says of each watched member
// whether it follows.
func (c *Cluster) Survey(ctx context.Context, hosts []cluster.Host, watch func(cluster.ID) bool) (cluster.Etcd, error) {
	return c.survey(ctx, hosts, cluster.Probe{}, watch), ctx.Err()
}

func (c *Cluster) survey(ctx context.Context, hosts []cluster.Host, probe cluster.Probe, watch func(cluster.ID) bool) cluster.Etcd {
	views := c.views(ctx, hosts, probe)
	if !quorum.Settled(views) {
		views = c.views(ctx, hosts, probe)
	}
	etcd := quorum.Assess(hosts, views)

	// The leader is asked only about a member that has not proved its own health.
	doubted := slices.DeleteFunc(slices.Clone(etcd.Members), func(member cluster.Member) bool {
		return watch == nil || !watch(member.ID) || etcd.Condition(member.ID).Health == cluster.Healthy
	})
	leader := slices.IndexFunc(views, func(view cluster.View) bool {
		return view.Committed && view.Host == etcd.Condition(etcd.Leader).Host && view.Leader == etcd.Leader
	})
	if len(doubted) == 0 || leader < 0 {
		return etcd
	}
	if client, err := c.etcd(ctx, hosts[leader]); err == nil {
		views[leader].Followers = client.Followers(ctx, doubted)
	}
	return quorum.Assess(hosts, views)
}

func (c *Cluster) views(ctx context.Context, hosts []cluster.Host, probe cluster.Probe) []cluster.View {
	views := make([]cluster.View, len(hosts))
	var probing sync.WaitGroup
	for i, host := range hosts {
		probing.Go(func() { views[i] = c.view(ctx, host, probe) })
	}
	probing.Wait()
	return views
}

func (c *Cluster) view(ctx context.Context, host cluster.Host, probe cluster.Probe) (view cluster.View) {
	if hasMember(host) {
		if client, err := c.etcd(ctx, host); err != nil {
			view.Problem = err.Error()
		} else {
			view = client.Probe(ctx, probe)
		}
	}
	view.Host = host.Key
	return view
}

func hasMember(host cluster.Host) bool {
	return host.Reached() && host.Distribution != "" && !host.Worker
}

func (c *Cluster) etcd(ctx context.Context, host cluster.Host) (member, error) {
	l, err := c.controller(ctx, host)
	if err != nil {
		return nil, err
	}
	client, err := l.etcdClient()
	if err != nil {
		return nil, fmt.Errorf("host %s: %w", host, err)
	}
	return client, nil
}

// MoveLeader has the leader, on the given host, hand over.
func (c *Cluster) MoveLeader(ctx context.Context, through cluster.Host, to cluster.ID) error {
	ctx, cancel := context.WithTimeout(ctx, handOverTimeout)
	defer cancel()
	client, err := c.etcd(ctx, through)
	if err != nil {
		return err
	}
	return client.MoveLeader(ctx, to)
}

// RemoveMember sends one removal request through the given host's member.
func (c *Cluster) RemoveMember(ctx context.Context, through cluster.Host, id cluster.ID) error {
	client, err := c.etcd(ctx, through)
	if err != nil {
		return fmt.Errorf("%w: it was never sent: %w", cluster.ErrRejected, err)
	}
	return client.Remove(ctx, id)
}
