package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	defaultTimeout     = 2 * time.Minute
	defaultMaxOutput   = 16 << 20
	defaultMaxStreamed = 64 << 30
)

// Script is a POSIX shell script to run as root, in / and the C locale.
type Script struct {
	Text string
	// Args become $1, $2 and so on. No shell interprets them.
	Args  []string
	Stdin io.Reader
	// Stdout, if set, receives the output as it comes.
	Stdout io.Writer
	// Timeout counts from when the script begins, and defaults to 2 minutes.
	// Past it, Run's error is a context.DeadlineExceeded.
	Timeout time.Duration
	// MaxOutput defaults to 16 MiB, or to 64 GiB when Stdout is set.
	MaxOutput int64
}

// Run runs s as root and returns its output, unless s.Stdout takes it. A script
// that fails gives its output and an *ExitError. No error holds any of the output.
func (c *Conn) Run(ctx context.Context, s Script) ([]byte, error) {
	hasNUL := func(word string) bool { return strings.Contains(word, "\x00") }
	if hasNUL(s.Text) || slices.ContainsFunc(s.Args, hasNUL) {
		return nil, fmt.Errorf("%s: a script or its argument holds a NUL byte", c.endpoint)
	}
	defer c.hold()()
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)

	var buffer bytes.Buffer
	output := &gate{to: &buffer, limit: cmp.Or(s.MaxOutput, defaultMaxOutput)}
	if s.Stdout != nil {
		output = &gate{to: s.Stdout, limit: cmp.Or(s.MaxOutput, defaultMaxStreamed)}
	}
	err := c.runAsRoot(ctx, s, output)
	output.shut()
	if _, exited := errors.AsType[*ExitError](err); exited || err == nil {
		return buffer.Bytes(), err
	}
	return nil, c.named(err)
}

// runAsRoot tries again for as long as sudo asks for something new. No part of the script has run by then.
func (c *Conn) runAsRoot(ctx context.Context, s Script, output io.Writer) error {
	var needs demands
	known := c.sudo.Load()
	if known != nil {
		needs = *known
	}
	for {
		err := c.run(ctx, s, needs, known != nil, output)
		early, ended := errors.AsType[*notStarted](err)
		if failure, failed := errors.AsType[*Error](err); ended || failed && failure.Kind == NoRoot {
			c.sudo.Store(nil) // the operator may change the rules before the next try
		}
		switch {
		case !ended:
			return err
		case needs.and(early.said) == needs:
			return c.noRoot(early)
		case known != nil && s.Stdin != nil:
			return fmt.Errorf("the rules of sudo have changed, and the script's input is spent: %s", early.said)
		}
		needs = needs.and(early.said)
	}
}

// run makes one try. Unless its demands are known to be enough, it keeps the script's input until the script begins.
func (c *Conn) run(ctx context.Context, s Script, needs demands, known bool, output io.Writer) error {
	ctx, clock := c.bound(ctx)
	defer clock.cancel(nil)
	asked, startTime := time.Now(), max(c.pool.slowTime(c.endpoint), s.Timeout)
	slow := c.endpoint.tooSlow("the start of a command", startTime)
	clock.allow(startTime, slow)
	var stderr tail
	p, stage, err := c.startAsRoot(ctx, clock, needs, 3*startTime, &stderr)
	if err != nil {
		return err
	}
	defer p.Close()
	if needs.password {
		asked = time.Now()
		clock.allow(startTime, slow)
	}

	marker, begun, results := newMarker(), make(chan struct{}), make(chan error, 2)
	stdout := &afterMarker{marker: []byte(marker), script: output, onFound: func() {
		c.sudo.Store(&needs)
		c.pace.sawStart(time.Since(asked))
		clock.allow(s.Timeout, fmt.Errorf("the script did not finish in %s: %w", s.Timeout, context.DeadlineExceeded))
		close(begun)
	}}
	go func() {
		script := scriptStage(marker, s.Text, s.Args)
		if s.Stdin == nil {
			script = lastStage(script)
		}
		// A stage that cannot be written shows as the end of the process.
		_, _ = io.WriteString(p.stdin, stage+deadlineStage(s.Timeout)+script)
		if s.Stdin != nil {
			if !known {
				select {
				case <-begun:
				case <-ctx.Done():
					return
				}
			}
			if err := feed(p.stdin, s.Stdin); err != nil {
				results <- fmt.Errorf("reading the script's input: %w", err)
				return
			}
		}
		_ = p.stdin.Close()
	}()
	go func() {
		if _, err := io.Copy(stdout, p.stdout); err != nil {
			results <- err
			return
		}
		status, err := p.wait()
		if err == nil && !stdout.found {
			err = &notStarted{status, p.complaint(stderr.String())}
		} else if err == nil && status != 0 {
			err = &ExitError{Status: status, Stderr: stderr.after(marker)}
		}
		results <- err
	}()
	select {
	case err := <-results:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// noRoot explains a login that ended before the script began.
func (c *Conn) noRoot(early *notStarted) error {
	if early.status > 128 {
		return c.endpoint.errorf(Unreachable, "the login was killed (exit status %d) before the script began", early.status)
	}
	said := cmp.Or(early.said,
		fmt.Sprintf("the login ended with status %d, as under a nologin shell or a forced command", early.status))
	return c.endpoint.errorf(NoRoot,
		"cannot run commands as root: %s; log in as root, or allow this user to run /bin/sh with sudo or doas", said)
}

// named makes sure that err names the host.
func (c *Conn) named(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return fmt.Errorf("%s: %w", c.endpoint, err)
}
