package remote

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
)

// Options configure a Pool. The zero value is ready to use.
type Options struct {
	Logger *zap.Logger
	// Prompter is nil where there is nobody to ask.
	Prompter Prompter
	// ConnectTimeout is how long a host may say nothing to a Dial or to keepalives.
	// The default is 10 seconds. A host's own setting of that name comes first.
	ConnectTimeout time.Duration
	// PortTimeout is the same for the TCP connection that a login begins with. The default is ConnectTimeout.
	PortTimeout time.Duration
	// IdleTimeout is how long an unused connection stays open. The default is 5 minutes.
	IdleTimeout time.Duration
	// KnownHosts replaces the files named by SSH_KNOWN_HOSTS, the SSH config or OpenSSH's defaults.
	KnownHosts []string
}

// Prompter asks the operator. It gets one question at a time and each question
// once, and no timeout runs while it waits.
type Prompter interface {
	Passphrase(keyPath string) ([]byte, error)
	TrustHostKey(host, fingerprint string) (bool, error)
	// SudoPassword is asked once for each user. The host is the first to need it.
	SudoPassword(user, host string) ([]byte, error)
}

// Pool keeps one connection per endpoint. It is safe for concurrent use.
type Pool struct {
	options Options
	ctx     context.Context // ends with the pool, and every connection with it
	cancel  context.CancelCauseFunc
	answers answers

	mu     sync.Mutex
	logins map[string]*login
}

// login is one attempt to connect, shared by all who want its endpoint.
type login struct {
	done chan struct{}
	conn *Conn
	err  error
	// accepted means that the host's port is open, so that an answer is likely.
	accepted atomic.Bool
}

// NewPool returns an empty pool.
func NewPool(options Options) *Pool {
	options.Logger = cmp.Or(options.Logger, zap.NewNop())
	options.ConnectTimeout = cmp.Or(options.ConnectTimeout, 10*time.Second)
	options.PortTimeout = cmp.Or(options.PortTimeout, options.ConnectTimeout)
	options.IdleTimeout = cmp.Or(options.IdleTimeout, 5*time.Minute)
	p := &Pool{options: options, logins: map[string]*login{}}
	p.answers.prompter = options.Prompter
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	return p
}

// Connect returns the connection to e, and logs in if there is no live one.
// Callers share the connection and need not close it.
func (p *Pool) Connect(ctx context.Context, e Endpoint) (*Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := e.Validate(); err != nil {
		return nil, e.errorf(Unreachable, "%w", err)
	}
	l := p.loginTo(e)
	select {
	case <-l.done:
		return l.conn, l.err
	case <-ctx.Done():
		return nil, e.errorf(Unreachable, "gave up connecting: %w", ctx.Err())
	case <-p.ctx.Done():
		return nil, e.errorf(Unreachable, "%w", context.Cause(p.ctx))
	}
}

// Close ends every connection. The pool cannot be used again.
func (p *Pool) Close() { p.cancel(errors.New("the SSH connections were closed")) }

func (p *Pool) loginTo(e Endpoint) *login {
	key := e.poolKey()
	p.mu.Lock()
	defer p.mu.Unlock()
	if l := p.logins[key]; l != nil && l.usable() {
		return l
	}
	l := &login{done: make(chan struct{})}
	p.logins[key] = l
	// The login belongs to the pool, so that one caller who gives up does not fail the rest.
	go func() {
		l.conn, l.err = p.open(e, &l.accepted)
		close(l.done)
		if l.err == nil {
			<-l.conn.Done()
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.logins[key] == l {
			delete(p.logins, key)
		}
	}()
	return l
}

func (l *login) usable() bool {
	select {
	case <-l.done:
		return l.err == nil && l.conn.touch()
	default:
		return true
	}
}
