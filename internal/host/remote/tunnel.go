package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/plumbing/background"
)

// Dial opens a TCP connection from the host to address, such as 127.0.0.1:2379.
// Where sshd forbids forwarding, a program on the host carries the connection.
// If nothing listens at address, the error is ErrRefused.
func (c *Conn) Dial(ctx context.Context, address string) (net.Conn, error) {
	return c.dial(ctx, address, c.pool.silenceTime(c.endpoint))
}

func (c *Conn) dial(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || !validAddress(host) {
		return nil, fmt.Errorf("%s: cannot dial %.80q: not a host and port", c.endpoint, address)
	}
	release := c.hold()
	ctx, clock := c.bound(ctx)
	defer clock.cancel(nil)
	go func() {
		select {
		case <-ctx.Done():
			return
		case <-c.serving:
		}
		// The lag grows if the tunnel turns out to need a relay.
		if background.Pause(ctx, timeout) == nil && background.Pause(ctx, c.Lag()) == nil {
			clock.cancel(c.dialFailed(address, fmt.Sprintf("no answer in %s", timeout)))
		}
	}()
	stream, err := c.openStream(ctx, host, port)
	if err != nil {
		release()
		return nil, c.named(err)
	}
	return newTunnel(stream, address, release), nil
}

func (c *Conn) openStream(ctx context.Context, host, port string) (io.ReadWriteCloser, error) {
	address := net.JoinHostPort(host, port)
	if c.endpoint.Local {
		conn, err := dialTCP(ctx, address, 0)
		if errors.Is(err, syscall.ECONNREFUSED) {
			return nil, c.dialFailed(address, ErrRefused.Error())
		}
		return conn, err
	}
	if c.noForwarding.Load() {
		return c.relay(ctx, host, port)
	}
	conn, err := await(ctx, func() (net.Conn, error) {
		c.disableNagle()
		conn, err := c.client.Dial("tcp", address)
		c.nowServing()
		if _, answered := errors.AsType[*ssh.OpenChannelError](err); err != nil && !answered {
			err = c.broken(err)
		}
		return conn, err
	})
	refusal, ok := errors.AsType[*ssh.OpenChannelError](err)
	switch {
	case !ok:
		return conn, err
	case refusal.Reason == ssh.Prohibited || refusal.Reason == ssh.UnknownChannelType:
		c.noForwarding.Store(true)
		return c.relay(ctx, host, port)
	}
	return nil, c.dialFailed(address, refusal.Message)
}

// dialFailed gives ErrRefused only on the host's own word, since callers take it as proof that a service is down.
func (c *Conn) dialFailed(address, reason string) error {
	if strings.Contains(strings.ToLower(reason), "connection refused") {
		return fmt.Errorf("nothing listens on %s: %w", address, ErrRefused)
	}
	return c.endpoint.errorf(Unreachable, "cannot connect from there to %s: %s", address, reason)
}

// tunnel makes a net.Conn of a stream. An SSH channel has no deadlines, and its
// Close blocks on a frozen link, so the caller gets one end of a pipe instead.
type tunnel struct {
	net.Conn
	address tunnelAddress
	failure atomic.Pointer[error]
	finish  func()
}

// newTunnel calls closed when the caller or the far side has closed the tunnel.
func newTunnel(stream io.ReadWriteCloser, address string, closed func()) *tunnel {
	near, far := net.Pipe()
	finish := sync.OnceFunc(func() {
		_ = stream.Close()
		closed()
	})
	go func() {
		_, _ = io.Copy(far, stream)
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(stream, far)
		// What the far side said before it stopped listening is still to be read.
		_, _ = io.Copy(io.Discard, far)
		finish()
	}()
	return &tunnel{Conn: near, address: tunnelAddress(address), finish: finish}
}

// Close returns at once. What was written has a while to get through to a far side that is not reading.
func (t *tunnel) Close() error {
	const linger = 10 * time.Second
	time.AfterFunc(linger, t.finish)
	return t.Conn.Close()
}

// fail gives the reason for an end of the stream that is about to come.
func (t *tunnel) fail(err error) { t.failure.Store(&err) }

func (t *tunnel) explain(n int, err error) (int, error) {
	if failure := t.failure.Load(); err != nil && failure != nil {
		return n, *failure
	}
	return n, err
}

func (t *tunnel) Read(p []byte) (int, error) { return t.explain(t.Conn.Read(p)) }

func (t *tunnel) Write(p []byte) (int, error) { return t.explain(t.Conn.Write(p)) }

func (t *tunnel) RemoteAddr() net.Addr { return t.address }

type tunnelAddress string

func (tunnelAddress) Network() string { return "tcp" }

func (a tunnelAddress) String() string { return string(a) }
