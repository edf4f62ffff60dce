package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// question aborts a login that needs an answer from the operator. It is asked
// with the connection closed, so that neither our timeout nor sshd's
// LoginGraceTime runs out while a person reads a fingerprint.
type question struct{ ask func() }

func (*question) Error() string { return "the operator must be asked" }

// open logs in. It sets accepted once the host's port has taken the connection.
func (p *Pool) open(e Endpoint, accepted *atomic.Bool) (*Conn, error) {
	if e.Local {
		return p.newConn(e), nil
	}
	if path := e.settings().MissingConfig; path != "" {
		return nil, e.errorf(BadKey, "its SSH config %s does not exist; check configPath in the inventory", path)
	}
	// This ends: there is one question per host and one per key file, and the agent is waited for once.
	for listTime := p.options.ConnectTimeout; ; {
		keys := loadKeyring(e, &p.answers, listTime)
		conn, err := p.logIn(e, keys, accepted)
		keys.close()
		q, asks := errors.AsType[*question](err)
		failure, _ := errors.AsType[*Error](err)
		lacksKey := asks || failure != nil && failure.Kind == BadKey
		switch {
		case lacksKey && keys.agentLate && listTime < agentTime:
			// An agent serves one request at a time, and another login's may be waiting for a touch.
			listTime = agentTime
		case asks:
			q.ask()
		default:
			return conn, err
		}
	}
}

func (p *Pool) logIn(e Endpoint, keys *keyring, accepted *atomic.Bool) (*Conn, error) {
	if len(keys.signers) == 0 {
		return nil, keys.refused()
	}
	known, err := p.knownKeys(e)
	if err != nil {
		return nil, err
	}
	dial, err := p.route(e)
	if err != nil {
		return nil, err
	}

	began := time.Now()
	ctx, clock := withCountdown(p.ctx)
	defer clock.cancel(nil)
	raw, err := dial(ctx, e.hostPort(), p.connectTime(e))
	if err != nil {
		return nil, unreachable(e, err)
	}
	// A ProxyCommand starts whether or not anything is there.
	if e.Bastion != nil || e.settings().ProxyCommand == "" {
		accepted.Store(true)
	}
	greeting, slow := p.greetingTime(e), p.slowTime(e)
	clock.allow(greeting, unreachable(e, fmt.Errorf("no answer in %s", greeting)))
	awaitHost := func() { clock.allow(slow, e.tooSlow("the login", slow)) }
	wire := &heardConn{Conn: raw, arrived: make(chan struct{}, 1), onGreeting: func() {
		accepted.Store(true)
		awaitHost()
	}}
	keys.watchAgent(func(asked bool) {
		if !asked {
			awaitHost()
			return
		}
		clock.allow(agentTime, e.errorf(BadKey,
			"the SSH agent did not sign in %s; touch the key, or confirm its use, when asked", agentTime))
	})
	stop := context.AfterFunc(ctx, func() { _ = wire.Close(); keys.close() })
	sshConn, channels, requests, err := ssh.NewClientConn(wire, e.hostPort(), &ssh.ClientConfig{
		User:              e.user(),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(keys.signers...)},
		HostKeyCallback:   known.check,
		HostKeyAlgorithms: known.algorithms(),
	})
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		_ = wire.Close()
		err = loginFailure(e, keys, err)
		if failure, ok := errors.AsType[*Error](err); ok && wire.greeted.Load() {
			failure.Answer = cmp.Or(failure.Answer, hostinfo.Answered)
		}
		return nil, err
	}

	c := p.newConn(e)
	c.client, c.hostKey, c.wire = ssh.NewClient(sshConn, channels, requests), known.accepted, wire
	c.pace.login = time.Since(began)
	go c.watch()
	go c.acknowledge()
	p.options.Logger.Debug("SSH connection opened", zap.Stringer("host", e), zap.String("hostKey", c.HostKey()))
	return c, nil
}

// loginFailure explains a handshake that failed.
func loginFailure(e Endpoint, keys *keyring, err error) error {
	if q := keys.wanted; q != nil {
		return q
	}
	if q, ok := errors.AsType[*question](err); ok {
		return q
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if loginRefused(err) {
		return keys.refused()
	}
	return unreachable(e, err)
}

// loginRefused goes by the text, since x/crypto/ssh has no type for these errors.
func loginRefused(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "unable to authenticate") ||
		strings.Contains(text, "too many authentication failures") ||
		strings.Contains(text, "agent: ")
}

// dialer opens a TCP connection, for which it waits that long.
type dialer func(ctx context.Context, address string, timeout time.Duration) (net.Conn, error)

// route returns the way to e's SSH port: through a bastion, a ProxyCommand, or direct.
func (p *Pool) route(e Endpoint) (dialer, error) {
	switch {
	case e.Bastion != nil:
		bastion, err := p.Connect(p.ctx, *e.Bastion)
		if err != nil {
			return nil, viaBastion(e, err)
		}
		return bastion.dial, nil
	case e.settings().ProxyCommand != "":
		return func(context.Context, string, time.Duration) (net.Conn, error) { return startProxyCommand(e) }, nil
	}
	return dialHost, nil
}

// dialHost does not take a slow name server for a silent host. One that is down costs each look-up five seconds.
func dialHost(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := dialTCP(ctx, address, timeout)
	if lookup, failed := errors.AsType[*net.DNSError](err); !failed || !lookup.IsTimeout {
		return conn, err
	}
	name, port, _ := net.SplitHostPort(address) // the endpoint is valid
	found, err := net.DefaultResolver.LookupHost(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, ip := range found {
		if conn, err = dialTCP(ctx, net.JoinHostPort(ip, port), timeout); err == nil {
			break
		}
	}
	return conn, err
}

func dialTCP(ctx context.Context, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	_, inLookup := errors.AsType[*net.DNSError](err)
	if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() && timeout > 0 && !inLookup {
		return nil, fmt.Errorf("no answer in %s", timeout)
	}
	return conn, err
}

// viaBastion keeps the kind of a bastion's error. It does not wrap it: a
// refused SSH port must not read as ErrRefused, which means that the host is up.
func viaBastion(e Endpoint, err error) error {
	kind := Unreachable
	if failure, ok := errors.AsType[*Error](err); ok {
		kind = failure.Kind
	}
	return e.errorf(kind, "bastion %v", err)
}

func unreachable(e Endpoint, err error) error {
	if _, ok := errors.AsType[*Error](err); ok || errors.Is(err, ErrRefused) {
		return viaBastion(e, err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return e.errorf(Unreachable, "cannot reach SSH: %w; check that the host is up, and its address and port", err)
}
