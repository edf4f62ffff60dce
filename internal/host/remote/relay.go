package remote

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
)

// relayScript joins its standard streams to TCP port $2 of $1. It needs no
// root. Each branch says on standard error when it has connected. The pump then
// lets go of that stream too, or sshd would not pass on the far side's close.
const relayScript = `
has() { command -v "$1" >/dev/null; }
pump='echo unseat-connected >&2; exec >/dev/null 2>&1 6>&-; cat <&3 >&5 & exec 5>&-; cat <&4 >&3; kill $!'
if has bash; then
	exec bash --norc -c 'exec 3<>"/dev/tcp/$0/$1" 4<&0 5>&1 || exit; '"$pump" "$1" "$2"
elif has socat; then
	case $1 in *:*) set -- "[$1]" "$2" ;; esac
	exec socat -d -d - "TCP:$1:$2,nodelay"
elif has busybox && busybox nc --help 2>&1 | grep -q -e '-e PROG'; then
	busybox nc --help 2>&1 | grep -q -e '-v' && verbose=-v
	exec 4<&0 5>&1 6>&2
	exec busybox nc $verbose "$1" "$2" -e /bin/sh -c 'exec 3<&0 2>&6; '"$pump"
elif has ncat; then
	exec ncat -v "$1" "$2"
elif has nc; then
	exec nc -v "$1" "$2"
fi
echo unseat-no-relay >&2
`

var relayConnected = regexp.MustCompile(
	`unseat-connected|starting data transfer loop|Connected to |succeeded!|\) open\b`)

// relayConns are further connections to a host, for relays and spare terminals. A relay holds
// its session for long, and a hardened sshd allows few: on the main connection
// relays would starve scripts.
type relayConns struct {
	mu    sync.Mutex
	conns []*Conn
}

// relay opens a TCP connection from the host through an exec channel.
func (c *Conn) relay(ctx context.Context, host, port string) (io.ReadWriteCloser, error) {
	stderr := &relayStderr{marker: newMarker(), connected: make(chan struct{})}
	r, err := await(ctx, func() (*relayStream, error) { return c.startRelay(ctx, stderr) })
	if err != nil {
		return nil, err
	}
	ready := make(chan error, 1)
	go func() {
		_, _ = io.WriteString(r.stdin, scriptStage(stderr.marker, relayScript, []string{host, port}))
		ready <- r.awaitConnection(stderr)
	}()
	select {
	case err = <-ready:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err == nil {
		return r, nil
	}
	go r.Close()
	if !errors.Is(err, errRelayEnded) {
		return nil, err
	}
	said := stderr.after(stderr.marker)
	if !stderr.started() || strings.Contains(said, "unseat-no-relay") {
		return nil, c.endpoint.errorf(NoForwarding,
			"sshd forbids TCP forwarding, and the login can run none of bash, socat, busybox nc, ncat and nc; "+
				"set AllowTcpForwarding local in sshd_config (and check PermitOpen and DisableForwarding), or install one of them")
	}
	return nil, c.dialFailed(host+" port "+port, said)
}

func (c *Conn) startRelay(ctx context.Context, stderr io.Writer) (*relayStream, error) {
	p, release, err := c.startAside(ctx, stderr, false)
	if errors.Is(err, errNoSession) {
		return nil, c.endpoint.errorf(NoForwarding,
			"sshd allows neither forwarding nor sessions; set AllowTcpForwarding local in sshd_config")
	}
	if err != nil {
		return nil, err
	}
	return &relayStream{process: p, output: bufio.NewReader(p.stdout), release: release, exited: make(chan struct{})}, nil
}

// startAside starts a process on one of the further connections, which stays open until release is called.
func (c *Conn) startAside(
	ctx context.Context, stderr io.Writer, terminal bool,
) (p *process, release func(), err error) {
	c.relays.mu.Lock()
	defer c.relays.mu.Unlock()
	c.relays.conns = slices.DeleteFunc(c.relays.conns, func(carrier *Conn) bool { return carrier.ctx.Err() != nil })
	for i := 0; ctx.Err() == nil; i++ {
		fresh := i == len(c.relays.conns)
		if fresh {
			carrier, err := c.twin()
			if err != nil {
				return nil, nil, err
			}
			c.relays.conns = append(c.relays.conns, carrier)
		}
		carrier := c.relays.conns[i]
		release := carrier.hold()
		p, err := carrier.tryStart(ctx, stderr, terminal)
		if err == nil {
			return p, release, nil
		}
		if release(); fresh || errors.Is(err, errNoTerminal) {
			return nil, nil, err
		}
	}
	return nil, nil, context.Cause(ctx)
}

// twin opens another connection to the same machine, which ends with this one.
func (c *Conn) twin() (*Conn, error) {
	e, settings := c.endpoint, c.endpoint.settings()
	settings.HostKey = string(ssh.MarshalAuthorizedKey(c.hostKey))
	e.Settings = &settings
	twin, err := c.pool.open(e, new(atomic.Bool))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(c.ctx, func() { _ = twin.Close() })
	context.AfterFunc(twin.ctx, func() { stop() })
	return twin, nil
}

var errRelayEnded = errors.New("the relay ended")

type relayStream struct {
	*process
	output  *bufio.Reader
	release func()
	exited  chan struct{}
}

func (r *relayStream) awaitConnection(stderr *relayStderr) error {
	var waitErr error
	go func() {
		_, waitErr = r.wait()
		close(r.exited)
	}()
	if err := skipPast(r.output, stderr.marker); err != nil {
		return err
	}
	select {
	case <-stderr.connected:
	case <-r.exited:
	}
	select {
	case <-stderr.connected:
		return nil
	default:
		if waitErr != nil {
			return waitErr
		}
		return errRelayEnded
	}
}

func (r *relayStream) Read(p []byte) (int, error) { return r.output.Read(p) }

func (r *relayStream) Write(p []byte) (int, error) { return r.stdin.Write(p) }

// Close gives the relay a moment to deliver what it holds. Some kinds of nc never leave by themselves.
func (r *relayStream) Close() error {
	defer r.release()
	_ = r.stdin.Close()
	select {
	case <-r.exited:
	case <-time.After(time.Second):
	}
	r.end()
	return nil
}

// relayStderr watches for the relay's word that it has connected.
type relayStderr struct {
	tail
	marker    string
	connected chan struct{}
	once      sync.Once
}

func (s *relayStderr) Write(p []byte) (int, error) {
	n, err := s.tail.Write(p)
	if s.started() && relayConnected.MatchString(s.after(s.marker)) {
		s.once.Do(func() { close(s.connected) })
	}
	return n, err
}

func (s *relayStderr) started() bool { return strings.Contains(s.String(), s.marker) }
