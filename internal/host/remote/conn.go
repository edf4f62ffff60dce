package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/crypto/ssh"
)

// keepalive is a request that asks nothing of a server.
const keepalive = "keepalive@openssh.com"

// Conn is a connection to one host. It is safe for concurrent use. Once it has
// ended it stays ended, so all that ran over one Conn ran on one machine.
type Conn struct {
	pool     *Pool
	endpoint Endpoint
	client   *ssh.Client // nil for a local endpoint
	wire     *heardConn  // likewise
	hostKey  ssh.PublicKey
	ctx      context.Context // ends with the connection
	cancel   context.CancelCauseFunc

	hadSession   atomic.Bool
	noForwarding atomic.Bool
	relays       relayConns
	pace         pace
	// serving is closed at the host's first reply. Until PAM has opened its session, sshd answers nothing.
	serving    chan struct{}
	nowServing func()
	// sudo is what the latest script needed to become root. It is nil before one has.
	sudo atomic.Pointer[demands]

	mu    sync.Mutex
	users int
	idle  *time.Timer
}

func (p *Pool) newConn(e Endpoint) *Conn {
	c := &Conn{pool: p, endpoint: e, serving: make(chan struct{})}
	if c.nowServing = sync.OnceFunc(func() { close(c.serving) }); e.Local {
		c.nowServing()
	}
	c.ctx, c.cancel = context.WithCancelCause(p.ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = time.AfterFunc(p.options.IdleTimeout, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.users == 0 {
			c.cancel(errors.New("it was idle"))
		}
	})
	return c
}

// HostKey returns the SHA256 fingerprint of the host's key, or "" for a local endpoint.
func (c *Conn) HostKey() string {
	if c.hostKey == nil {
		return ""
	}
	return ssh.FingerprintSHA256(c.hostKey)
}

// Done is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// Close ends the connection for all its users. The next Connect logs in again.
func (c *Conn) Close() error {
	c.cancel(errors.New("it was closed"))
	return nil
}

// touch restarts the idle timer, and reports whether the connection is alive.
func (c *Conn) touch() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle.Reset(c.pool.options.IdleTimeout)
	return c.ctx.Err() == nil
}

// hold keeps the connection from being idle until release is called.
func (c *Conn) hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.users++
	return sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.users--
		c.idle.Reset(c.pool.options.IdleTimeout)
	})
}

// bound returns a context that ends with ctx, with the connection, or by the countdown.
func (c *Conn) bound(ctx context.Context) (context.Context, *countdown) {
	ctx, clock := withCountdown(ctx)
	stop := context.AfterFunc(c.ctx, func() { clock.cancel(c.lost(nil)) })
	context.AfterFunc(ctx, func() { stop() })
	if c.ctx.Err() != nil {
		clock.cancel(c.lost(nil))
	}
	return ctx, clock
}

func (c *Conn) lost(err error) error {
	if cause := context.Cause(c.ctx); cause != nil {
		err = cause
	}
	return c.endpoint.errorf(Unreachable, "lost the SSH connection: %v", err)
}

// watch ends the connection when the host hangs up or falls silent. It counts
// ticks rather than time, so that a pause of our own process condemns no host.
func (c *Conn) watch() {
	const probes = 4
	go func() { c.cancel(fmt.Errorf("the host hung up (%w)", c.client.Wait())) }()
	tick := c.pool.options.ConnectTimeout / probes
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for silent := time.Duration(0); ; {
		select {
		case <-c.ctx.Done():
			_ = c.wire.Close()
			c.pool.options.Logger.Debug("SSH connection ended", zap.Stringer("host", c.endpoint),
				zap.Error(context.Cause(c.ctx)))
			return
		case <-ticker.C:
		}
		if c.wire.heard.Swap(false) {
			silent = 0
		} else if silent += tick; silent == tick {
			go func() { _, _, _ = c.client.SendRequest(keepalive, true, nil); c.nowServing() }()
		} else if limit := c.silenceTime(); silent > limit {
			c.cancel(fmt.Errorf("the host was silent for %s", limit.Truncate(time.Second)))
		}
	}
}

func (c *Conn) silenceTime() time.Duration {
	select {
	case <-c.serving:
		return c.pool.silenceTime(c.endpoint) + c.Lag()
	default:
		return c.pool.slowTime(c.endpoint)
	}
}

// heardConn notes that bytes arrive. Any traffic shows life, since on a slow
// link the answer to a keepalive may queue behind a download.
type heardConn struct {
	net.Conn
	heard   atomic.Bool
	last    atomic.Int64 // in Unix nanoseconds
	arrived chan struct{}

	// greeted means that an SSH server is at the other end. opening is what came last before that.
	greeted    atomic.Bool
	opening    string
	onGreeting func()
}

func (h *heardConn) Read(p []byte) (int, error) {
	const greeting = "SSH-"
	n, err := h.Conn.Read(p)
	if n == 0 {
		return n, err
	}
	h.heard.Store(true)
	h.last.Store(time.Now().UnixNano())
	select {
	case h.arrived <- struct{}{}:
	default:
	}
	if !h.greeted.Load() {
		h.opening = h.opening[max(0, len(h.opening)-len(greeting)):] + string(p[:n])
		if strings.Contains(h.opening, greeting) {
			h.greeted.Store(true)
			h.onGreeting()
		}
	}
	return n, err
}

// await runs open, which may block for as long as a link is frozen, and stops
// waiting when ctx ends. What open yields too late is closed.
func await[T interface{ Close() error }](ctx context.Context, open func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	var none T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	results := make(chan result)
	go func() {
		value, err := open()
		select {
		case results <- result{value, err}:
		case <-ctx.Done():
			if err == nil {
				_ = value.Close()
			}
		}
	}()
	select {
	case r := <-results:
		return r.value, r.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// broken reports a channel that failed without a word from the host. That
// mostly means that the connection is going, so it lets the pool find out
// first: a retry must not be handed the same dead connection.
func (c *Conn) broken(err error) error {
	if _, _, gone := c.client.SendRequest(keepalive, true, nil); gone != nil {
		c.cancel(fmt.Errorf("the host hung up (%w)", gone))
	}
	return c.lost(err)
}
