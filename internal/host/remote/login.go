package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"go.uber.org/zap"
	"golang.org/x/crypto/ssh"
)

// question aborts a login that needs an answer from the operator. It is asked
// with the connection closed, so that neither our timeout nor sshd's
// LoginGraceTime runs out while a person reads a fingerprint.
type question struct{ ask func() }

func (*question) Error() string { return "the operator must be asked" }

func (p *Pool) open(e Endpoint) (*Conn, error) {
	if e.Local {
		return p.newConn(e), nil
	}
	if path := e.settings().MissingConfig; path != "" {
		return nil, e.errorf(BadKey, "its SSH config %s does not exist; check configPath in the inventory", path)
	}
	// This ends: there is one question per host and one per key file.
	for {
		conn, err := p.logIn(e)
		q, ok := errors.AsType[*question](err)
		if !ok {
			return conn, err
		}
		q.ask()
	}
}

func (p *Pool) logIn(e Endpoint) (*Conn, error) {
	keys := loadKeyring(e, &p.answers, p.options.ConnectTimeout)
	defer keys.close()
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

	ctx, cancel := context.WithTimeout(p.ctx, p.options.ConnectTimeout)
	defer cancel()
	raw, err := dial(ctx, e.hostPort())
	if err != nil {
		return nil, p.unreachable(ctx, e, err)
	}
	wire := &heardConn{Conn: raw, arrived: make(chan struct{}, 1)}
	stop := context.AfterFunc(ctx, func() { _ = wire.Close() })
	sshConn, channels, requests, err := ssh.NewClientConn(wire, e.hostPort(), &ssh.ClientConfig{
		User:              e.user(),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(keys.signers...)},
		HostKeyCallback:   known.check,
		HostKeyAlgorithms: known.algorithms(),
	})
	if !stop() && err == nil {
		err = ctx.Err()
	}
	if err != nil {
		_ = wire.Close()
		if q := keys.wanted; q != nil {
			return nil, q
		}
		if q, ok := errors.AsType[*question](err); ok {
			return nil, q
		}
		if failure, ok := errors.AsType[*Error](err); ok {
			return nil, failure
		}
		if loginRefused(err) {
			return nil, keys.refused()
		}
		return nil, p.unreachable(ctx, e, err)
	}

	c := p.newConn(e)
	c.client, c.hostKey = ssh.NewClient(sshConn, channels, requests), known.accepted
	go c.watch(wire)
	go c.acknowledge(wire)
	p.options.Logger.Debug("SSH connection opened", zap.Stringer("host", e), zap.String("hostKey", c.HostKey()))
	return c, nil
}

// loginRefused goes by the text, since x/crypto/ssh has no type for these errors.
func loginRefused(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "unable to authenticate") ||
		strings.Contains(text, "too many authentication failures") ||
		strings.Contains(text, "agent: ")
}

// route returns the way to e's SSH port: through a bastion, a ProxyCommand, or direct.
func (p *Pool) route(e Endpoint) (func(ctx context.Context, address string) (net.Conn, error), error) {
	switch {
	case e.Bastion != nil:
		bastion, err := p.Connect(p.ctx, *e.Bastion)
		if err != nil {
			return nil, viaBastion(e, err)
		}
		return bastion.Dial, nil
	case e.settings().ProxyCommand != "":
		return func(context.Context, string) (net.Conn, error) { return startProxyCommand(e) }, nil
	}
	return dialTCP, nil
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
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

func (p *Pool) unreachable(ctx context.Context, e Endpoint, err error) error {
	if _, ok := errors.AsType[*Error](err); ok || errors.Is(err, ErrRefused) {
		return viaBastion(e, err)
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", p.options.ConnectTimeout)
	}
	return e.errorf(Unreachable, "cannot reach SSH: %w; check that the host is up, and its address and port", err)
}
