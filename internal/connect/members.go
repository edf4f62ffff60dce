package connect

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/store/backup"
)

// handOverTimeout spans the election time-out after which a leader gives a hand-over up.
const handOverTimeout = 10 * time.Second

// member is the client of one host's member, be that etcd's or dqlite's.
type member interface {
	Probe(ctx context.Context, probe raft.Probe) raft.View
	Followers(ctx context.Context, watched []raft.Member) map[raft.ID]raft.Following
	MoveLeader(ctx context.Context, to raft.ID) error
	Remove(ctx context.Context, id raft.ID) error
	backup.Source
}

// Survey has the etcd of each host prove its health. The leader says of each watched member
// whether it follows.
func (c *Cluster) Survey(ctx context.Context, hosts []hostinfo.Host, watch func(raft.ID) bool) (observed.Etcd, error) {
	return c.Probe(ctx, hosts, raft.Probe{}, watch), ctx.Err()
}

// Probe is [Cluster.Survey] with a choice of what the members are asked.
func (c *Cluster) Probe(
	ctx context.Context, hosts []hostinfo.Host, probe raft.Probe, watch func(raft.ID) bool,
) observed.Etcd {
	views := c.views(ctx, hosts, probe)
	stays := func(view raft.View) bool {
		return !slices.ContainsFunc(hosts, func(host hostinfo.Host) bool {
			return host.Key == view.Host && (identify.Lists(host, probe.Target) || host.Names().Has(probe.Target))
		})
	}
	if !quorum.Settled(views) || !probe.Brief && quorum.WorthAskingAgain(views, stays) {
		views = c.views(ctx, hosts, probe)
	}
	etcd := quorum.Assess(hosts, views)

	// The leader is asked only about a member that has not proved its own health.
	doubted := slices.DeleteFunc(slices.Clone(etcd.Members), func(member raft.Member) bool {
		return watch == nil || !watch(member.ID) || etcd.Condition(member.ID).Health == raft.Healthy
	})
	leader := slices.IndexFunc(views, func(view raft.View) bool {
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

func (c *Cluster) views(ctx context.Context, hosts []hostinfo.Host, probe raft.Probe) []raft.View {
	views := make([]raft.View, len(hosts))
	var probing sync.WaitGroup
	for i, host := range hosts {
		probing.Go(func() { views[i] = c.view(ctx, host, probe) })
	}
	probing.Wait()
	return views
}

func (c *Cluster) view(ctx context.Context, host hostinfo.Host, probe raft.Probe) (view raft.View) {
	if plan.HasMember(host) {
		view = c.probe(ctx, host, probe)
	}
	view.Host, view.Lapses = host.Key, on(host, view.Lapses)
	return view
}

func (c *Cluster) probe(ctx context.Context, host hostinfo.Host, probe raft.Probe) raft.View {
	l, err := c.controller(ctx, host)
	if err != nil {
		return raft.View{Problem: err.Error()}
	}
	client, err := l.etcdClient()
	if err != nil {
		return raft.View{Problem: fmt.Sprintf("host %s: %v", host, err)}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	peerLapses := background.Start(func() ([]certs.Lapse, error) { return l.peerLapses(ctx), nil })
	view := client.Probe(ctx, probe)
	if view.TimedOut {
		if view.Lapses, _ = peerLapses(); len(view.Lapses) > 0 {
			view.Problem += "; " + view.Lapses[0].String()
		}
	}
	return view
}

func (c *Cluster) etcd(ctx context.Context, host hostinfo.Host) (member, error) {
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
func (c *Cluster) MoveLeader(ctx context.Context, through hostinfo.Host, to raft.ID) error {
	client, err := c.etcd(ctx, through)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.Allow(handOverTimeout))
	defer cancel()
	return client.MoveLeader(ctx, to)
}

// RemoveMember sends one removal request through the given host's member.
func (c *Cluster) RemoveMember(ctx context.Context, through hostinfo.Host, id raft.ID) error {
	client, err := c.etcd(ctx, through)
	if err != nil {
		return fmt.Errorf("%w: it was never sent: %w", raft.ErrRejected, err)
	}
	return client.Remove(ctx, id)
}
