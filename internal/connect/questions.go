package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// QuestionTime is how long a host or a kubelet has for one small question.
const QuestionTime = 5 * time.Second

// Read returns a host with its facts, or with why there are none.
func (c *Cluster) Read(ctx context.Context, listed hostinfo.Host) hostinfo.Host {
	var reading distro.Reading
	began := time.Now()
	l, err := c.link(ctx, listed)
	if err == nil {
		reading, err = l.read(ctx, distro.Hints{DataDir: listed.DataDir})
	}
	if err != nil {
		listed.Problem, listed.Denied, listed.Answer = err.Error(), denied(err), answerIn(err, l, began)
		if _, namesHost := errors.AsType[*remote.Error](err); !namesHost {
			listed.Problem = fmt.Sprintf("host %s cannot be read: %v", listed, err)
		}
		return listed
	}
	host := reading.Host
	host.Key, host.Listing, host.Fence = listed.Key, listed.Listing, fence.Parse(reading.Fence)
	host.Recovering = fence.HeldByRecovery(reading.Fence)
	l.latest.Store(&datedHost{host, began})
	return host
}

// answerIn says what was heard from a host that could not be read. The link is nil if the login failed.
func answerIn(err error, l *link, began time.Time) hostinfo.Answer {
	failure, known := errors.AsType[*remote.Error](err)
	switch {
	case l != nil && !l.conn.HeardSince(began):
		return "" // the connection is from before the host died
	case known && failure.Answer != "":
		return failure.Answer
	case l != nil:
		return hostinfo.Answered
	}
	return ""
}

// factsLife is how long a controller's facts count as read just now. It is far shorter than a proof lasts.
const factsLife = 2 * time.Second

// datedHost is a host's facts, and when the asking began.
type datedHost struct {
	hostinfo.Host
	asked time.Time
}

// ReadUnlessFresh spares a quick run from reading its controllers three times in one second.
func (c *Cluster) ReadUnlessFresh(ctx context.Context, host hostinfo.Host) hostinfo.Host {
	if l, err := c.link(ctx, host); err == nil {
		if latest := l.latest.Load(); latest != nil && latest.Key == host.Key && time.Since(latest.asked) < factsLife {
			return latest.Host
		}
	}
	return c.Read(ctx, host)
}

// ask runs a script that only reads.
func (c *Cluster) ask(ctx context.Context, host hostinfo.Host, script string, args ...string) ([]byte, error) {
	l, err := c.link(ctx, host)
	if err != nil {
		return nil, err
	}
	return l.conn.Run(ctx, remote.Script{Text: script, Args: args, Timeout: QuestionTime, MaxOutput: 8 * factsLimit})
}

// Resolve returns the addresses that a name has on a host. A name that does not resolve has none.
func (c *Cluster) Resolve(ctx context.Context, host hostinfo.Host, name string) netname.Names {
	output, _ := c.ask(ctx, host, distro.ResolveScript, name)
	return netname.NamesOf(strings.Fields(string(output))...)
}

// APIClients returns the connections that a host's API server has. The list is never nil.
func (c *Cluster) APIClients(ctx context.Context, host hostinfo.Host, port string) ([]dependants.Connection, error) {
	output, err := c.ask(ctx, host, distro.ClientsScript, port)
	if err != nil {
		return nil, asRefusal(fmt.Errorf("list the clients of the API server on %s: %w", host, err))
	}
	clients, listed := []dependants.Connection{}, map[dependants.Connection]bool{}
	for _, socket := range distro.ReadSockets(output) {
		client := dependants.Connection{From: socket.Remote.Addr().String(), To: socket.Local.Addr().String()}
		if !listed[client] {
			clients, listed[client] = append(clients, client), true
		}
	}
	return clients, nil
}

// ProxyPeers returns the addresses that kube-proxy on a host is connected to.
func (c *Cluster) ProxyPeers(ctx context.Context, host hostinfo.Host) (peers netname.Names, err error) {
	output, err := c.ask(ctx, host, distro.ProxySocketsScript)
	if err != nil {
		return nil, err
	}
	for _, socket := range distro.ReadSockets(output) {
		if !socket.Accepted {
			peers = peers.With(socket.Remote.Addr().String())
		}
	}
	return peers, nil
}

// LacksFailover reports whether a host was seen to run nothing that moves addresses.
func (c *Cluster) LacksFailover(ctx context.Context, host hostinfo.Host) bool {
	output, err := c.ask(ctx, host, distro.FailoverScript)
	return err == nil && len(output) == 0
}

// PodsOn returns those of the pods that have a process or a mount on a host.
func (c *Cluster) PodsOn(ctx context.Context, host hostinfo.Host, pods []k8s.Object) ([]k8s.Object, error) {
	l, err := c.link(ctx, host)
	if err != nil {
		return nil, asRefusal(err)
	}
	output, err := l.conn.Run(ctx, remote.Script{Text: distro.PodsScript, Timeout: factsTimeout})
	if err != nil {
		return nil, asRefusal(fmt.Errorf("look for pods on host %s: %w", host, err))
	}
	present := string(output)
	absent := func(pod k8s.Object) bool { return !strings.Contains(present, pod.UID) }
	return slices.DeleteFunc(slices.Clone(pods), absent), nil
}
