package remote

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// demands are what a host's sudo needs. A connection learns them from sudo's complaints, so that a host
// which needs nothing costs no question.
type demands struct{ terminal, password bool }

var (
	wantsTerminal = regexp.MustCompile(`must have a tty`)
	wantsPassword = regexp.MustCompile(`sudo(-rs)?: (sorry, )?(a password|interactive authentication) is required`)
	wrongPassword = regexp.MustCompile(`(?i)incorrect (password|authentication)|authentication fail|try again`)
)

// and adds what sudo has complained of.
func (d demands) and(complaint string) demands {
	return demands{
		terminal: d.terminal || wantsTerminal.MatchString(complaint),
		password: d.password || wantsPassword.MatchString(complaint),
	}
}

// notStarted is a login that ended before the script began.
type notStarted struct {
	status int
	said   string
}

func (n *notStarted) Error() string { return n.said }

// startAsRoot starts a process that will be root once it has been sent the stage.
func (c *Conn) startAsRoot(
	ctx context.Context, clock *countdown, needs demands, life time.Duration, stderr *tail,
) (p *process, stage string, err error) {
	if !needs.password {
		p, err = c.startFor(ctx, needs, life, stderr)
		return p, becomeRoot, err
	}
	// A person may have to type. And a password that was sent must be judged even if the caller gives up,
	// or the next attempt would send a wrong one again.
	clock.pause()
	p, err = await(ctx, func() (*process, error) { return c.authenticate(needs, life, stderr) })
	return p, "", err
}

func (c *Conn) startFor(ctx context.Context, needs demands, life time.Duration, stderr io.Writer) (*process, error) {
	if needs.terminal {
		return c.startAtTerminal(ctx, life, stderr)
	}
	return c.start(ctx, stderr)
}

// authenticate starts a process, and takes it through sudo. The password is sent only at sudo's own prompt, and once.
func (c *Conn) authenticate(needs demands, life time.Duration, stderr *tail) (*process, error) {
	e, secret := c.endpoint, c.pool.passwordFor(c.endpoint)
	if secret.unusable != nil {
		return nil, secret.missing(e)
	}
	ctx, clock := c.bound(context.Background())
	defer clock.cancel(nil)
	done, err := secret.await(ctx, e)
	if err != nil {
		return nil, err
	}
	defer done()
	limit := c.pool.slowTime(e)
	clock.allow(limit, e.tooSlow("sudo", limit))

	sudo := newSudoStderr(stderr)
	p, err := c.startFor(ctx, needs, life, sudo)
	if err != nil {
		return nil, err
	}
	if err := c.converse(ctx, p, sudo, secret); err != nil {
		// At the end of its input sudo would count a second failure.
		go func() { p.signal(syscall.SIGKILL); p.end() }()
		return nil, err
	}
	return p, nil
}

func (c *Conn) converse(ctx context.Context, p *process, sudo *sudoStderr, secret *password) error {
	// A line that cannot be written shows as the end of the process.
	send := func(line string) { _, _ = io.WriteString(p.stdin, line) }
	ended := make(chan struct{})
	go func() { _, _ = p.wait(); close(ended) }()
	send(askingStage(sudo.marker))
	for sent := false; ; sent = true {
		select {
		case <-sudo.root:
			if sent {
				secret.accepted(c.endpoint)
			}
			send(sudo.marker + "\n")
			return nil
		case <-sudo.prompts:
			if sent {
				return secret.refused(c.endpoint, cmp.Or(sudo.lastWords(), "it asked for another"))
			}
			send(secret.text + "\n")
		case <-ended:
			status, err := p.wait()
			if err != nil {
				return err
			}
			if said := sudo.lastWords(); sent && wrongPassword.MatchString(said) {
				return secret.refused(c.endpoint, said)
			}
			return &notStarted{status, p.complaint(sudo.lastWords())}
		case <-ctx.Done():
			if sent && c.ctx.Err() == nil && !secret.proven() {
				return secret.refused(c.endpoint, "it gave no verdict in time")
			}
			return context.Cause(ctx)
		}
	}
}

// sudoStderr watches for sudo's prompts, and for the word of the shell that it starts.
type sudoStderr struct {
	marker  string
	prompts chan struct{}
	root    chan struct{}

	mu     sync.Mutex
	script *tail // takes all that follows the root shell's word
	isRoot bool
	// unread is what has come since the latest prompt, and before is what came before that.
	unread, before []byte
}

func newSudoStderr(script *tail) *sudoStderr {
	return &sudoStderr{marker: newMarker(), prompts: make(chan struct{}, 2), root: make(chan struct{}), script: script}
}

func (s *sudoStderr) Write(p []byte) (int, error) {
	const keep = 4096
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isRoot {
		return s.script.Write(p)
	}
	s.unread = append(s.unread, p...)
	for {
		before, rest, prompted := bytes.Cut(s.unread, []byte(s.marker+promptSuffix))
		if !prompted {
			break
		}
		s.before, s.unread = before, rest
		select {
		case s.prompts <- struct{}{}:
		default:
		}
	}
	if s.isRoot = bytes.Contains(s.unread, []byte(s.marker+rootSuffix)); s.isRoot {
		close(s.root)
	}
	s.unread = s.unread[max(0, len(s.unread)-keep):]
	return len(p), nil
}

// lastWords returns what sudo has said since its latest prompt or, if nothing, just before it.
func (s *sudoStderr) lastWords() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A user who is not allowed is told the whole command, which would only confuse.
	words := func(text []byte) string {
		return oneLine(strings.ReplaceAll(string(text), " -c "+rootShell(s.marker), ""))
	}
	return cmp.Or(words(s.unread), words(s.before))
}
