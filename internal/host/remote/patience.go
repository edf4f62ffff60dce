package remote

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// The further a host has got, the longer it is waited for. Only silence from the start is given up quickly.
const (
	// greetingFactor times the pool's ConnectTimeout is how long an open port has to greet us.
	greetingFactor = 3
	// slowTime is how long a host that has greeted us has for the login, and then to start a command.
	// It outlasts the 25 s of a stuck pam_systemd, and the 30 s of three name servers that do not answer.
	slowTime = 45 * time.Second
	// agentTime is how long a person has to touch a key or unlock an agent. It is sshd's own LoginGraceTime.
	agentTime = 2 * time.Minute
	// roundTrips are enough to open a tunnel, shake hands over TLS, and ask twice.
	roundTrips = 8
)

func (p *Pool) connectTime(e Endpoint) time.Duration {
	return cmp.Or(e.settings().ConnectTimeout, p.options.PortTimeout)
}

func (p *Pool) greetingTime(e Endpoint) time.Duration {
	return cmp.Or(e.settings().ConnectTimeout, greetingFactor*p.options.ConnectTimeout)
}

// silenceTime is how long a host that we are logged in to may say nothing.
func (p *Pool) silenceTime(e Endpoint) time.Duration {
	return max(e.settings().ConnectTimeout, p.options.ConnectTimeout)
}

func (p *Pool) slowTime(e Endpoint) time.Duration { return max(slowTime, p.silenceTime(e)) }

// tooSlow is the error for a host that has answered, and then taken too long for something.
func (e Endpoint) tooSlow(what string, limit time.Duration) *Error {
	return e.errorf(Unreachable, "the host answers, but %s takes over %s; if it is only slow, "+
		"raise ConnectTimeout for it in the SSH config", what, limit).after(hostinfo.AnsweredTooSlowly)
}

var sshTime = regexp.MustCompile(`^(\d{1,10}[smhdw]?)+$`)

// parseTime reads a time as ssh_config has it, such as 60 or 1m30s. "none" is zero, and a day is the most.
func parseTime(text string) (_ time.Duration, ok bool) {
	const longest = 24 * time.Hour
	if text = strings.ToLower(text); !sshTime.MatchString(text) {
		return 0, text == "none"
	}
	if strings.TrimRight(text, "0123456789") != text {
		text += "s"
	}
	total, err := time.ParseDuration(text)
	if err != nil { // it is in days or weeks, or it overflows
		total = longest
	}
	return min(total, longest), true
}

// countdown ends a context when the present phase of some work takes too long.
type countdown struct {
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	timer *time.Timer
}

func withCountdown(ctx context.Context) (context.Context, *countdown) {
	ctx, cancel := context.WithCancelCause(ctx)
	c := &countdown{cancel: cancel}
	context.AfterFunc(ctx, c.pause)
	return ctx, c
}

// allow begins a phase, which ends the last one.
func (c *countdown) allow(limit time.Duration, late error) {
	c.replace(time.AfterFunc(limit, func() { c.cancel(late) }))
}

func (c *countdown) pause() { c.replace(nil) }

func (c *countdown) replace(timer *time.Timer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = timer
}

// pace is how slow a connection has shown itself to be.
type pace struct {
	mu sync.Mutex
	// roundTrip is the quickest seen. login and start are how long the login and the latest script's start took.
	roundTrip, login, start time.Duration
}

func (p *pace) sawRoundTrip(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roundTrip = min(cmp.Or(p.roundTrip, took), took)
}

func (p *pace) sawStart(took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.start = took
}

// Lag is how much longer than on a quick link a first request through a tunnel may take.
func (c *Conn) Lag() time.Duration {
	c.pace.mu.Lock()
	defer c.pace.mu.Unlock()
	lag := roundTrips * c.pace.roundTrip
	if c.noForwarding.Load() {
		lag += c.pace.login + c.pace.start // a relay needs both again
	}
	return lag
}

// HeardSince reports whether anything has come from the host since then.
func (c *Conn) HeardSince(then time.Time) bool {
	return c.endpoint.Local || c.wire.last.Load() >= then.UnixNano()
}

// Stirs reports whether there is reason to wait for a host: its port has accepted a login that is still
// under way, or it has sent something since then.
func (p *Pool) Stirs(e Endpoint, then time.Time) bool {
	p.mu.Lock()
	l := p.logins[e.poolKey()]
	p.mu.Unlock()
	if l == nil {
		return false
	}
	select {
	case <-l.done:
		return l.err == nil && l.conn.HeardSince(then)
	default:
		return l.accepted.Load()
	}
}
