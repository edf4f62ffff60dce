package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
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
	hostKey  ssh.PublicKey
	ctx      context.Context // ends with the connection
	cancel   context.CancelCauseFunc

	hadSession   atomic.Bool
	noForwarding atomic.Bool
	relays       relayConns

	mu    sync.Mutex
	users int
	idle  *time.Timer
}

func (p *Pool) newConn(e Endpoint) *Conn {
	c := &Conn{pool: p, endpoint: e}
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

// bound returns a context that ends with ctx, with the connection, or after timeout.
func (c *Conn) bound(
	ctx context.Context, timeout time.Duration, late error,
) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(late) })
	stop := context.AfterFunc(c.ctx, func() { cancel(c.lost(nil)) })
	if c.ctx.Err() != nil {
		cancel(c.lost(nil))
	}
	return ctx, func(cause error) {
		timer.Stop()
		stop()
		cancel(cause)
	}
}

func (c *Conn) lost(err error) error {
	if cause := context.Cause(c.ctx); cause != nil {
		err = cause
	}
	return c.endpoint.errorf(Unreachable, "lost the SSH connection: %v", err)
}

// watch ends the connection when the host hangs up or falls silent. It counts
// ticks rather than time, so that a pause of our own process condemns no host.
func (c *Conn) watch(wire *heardConn) {
	const probes = 4
	go func() { c.cancel(fmt.Errorf("the host hung up (%w)", c.client.Wait())) }()
	timeout := c.pool.options.ConnectTimeout
	ticker := time.NewTicker(timeout / probes)
	defer ticker.Stop()
	for silent := 0; ; {
		select {
		case <-c.ctx.Done():
			_ = wire.Close()
			c.pool.options.Logger.Debug("SSH connection ended", zap.Stringer("host", c.endpoint),
				zap.Error(context.Cause(c.ctx)))
			return
		case <-ticker.C:
		}
		if wire.heard.Swap(false) {
			silent = 0
		} else if silent++; silent == 1 {
			go func() { _, _, _ = c.client.SendRequest(keepalive, true, nil) }()
		} else if silent > probes {
			c.cancel(fmt.Errorf("the host was silent for %s", timeout))
		}
	}
}

// heardConn notes that bytes arrive. Any traffic shows life, since on a slow
// link the answer to a keepalive may queue behind a download.
type heardConn struct {
	net.Conn
	heard   atomic.Bool
	arrived chan struct{}
}

func (h *heardConn) Read(p []byte) (int, error) {
	n, err := h.Conn.Read(p)
	if n > 0 {
		h.heard.Store(true)
		select {
		case h.arrived <- struct{}{}:
		default:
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
