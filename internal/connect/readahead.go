package connect

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// earlyReads is reads of hosts that began before the run that needs them.
type earlyReads struct {
	began time.Time
	reads map[string]func() (hostinfo.Host, error)
}

// ReadAhead begins to read hosts while Temporal starts. The function that it returns lets [Cluster.ReadOrJoin] use
// those reads. Only a new run may call it: one that is resumed may be changing the hosts.
func (c *Cluster) ReadAhead(ctx context.Context, hosts []hostinfo.Host) (offer func()) {
	ahead := &earlyReads{began: time.Now(), reads: map[string]func() (hostinfo.Host, error){}}
	for _, host := range hosts {
		ahead.reads[host.Key] = background.Start(func() (hostinfo.Host, error) { return c.Read(ctx, host), nil })
	}
	return func() { c.ahead.Store(ahead) }
}

// ReadOrJoin returns what reads hosts for one look at the cluster. Only the first look can join the reads that
// were begun ahead, and only while they count as fresh.
func (c *Cluster) ReadOrJoin() func(context.Context, hostinfo.Host) hostinfo.Host {
	ahead := c.ahead.Swap(nil)
	if ahead == nil || time.Since(ahead.began) >= factsLife {
		return c.Read
	}
	return func(ctx context.Context, host hostinfo.Host) hostinfo.Host {
		wait := ahead.reads[host.Key]
		if wait == nil {
			return c.Read(ctx, host)
		}
		host, _ = wait()
		return host
	}
}
