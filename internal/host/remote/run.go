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
	// Timeout defaults to 2 minutes. Past it, Run's error is a context.DeadlineExceeded.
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
	late := fmt.Errorf("the script did not finish in %s: %w", s.Timeout, context.DeadlineExceeded)
	ctx, cancel := c.bound(ctx, s.Timeout, late)
	defer cancel(nil)

	var buffer bytes.Buffer
	output := &gate{to: &buffer, limit: cmp.Or(s.MaxOutput, defaultMaxOutput)}
	if s.Stdout != nil {
		output = &gate{to: s.Stdout, limit: cmp.Or(s.MaxOutput, defaultMaxStreamed)}
	}
	err := c.run(ctx, s, output)
	output.shut()
	if _, exited := errors.AsType[*ExitError](err); exited || err == nil {
		return buffer.Bytes(), err
	}
	return nil, c.named(err)
}

func (c *Conn) run(ctx context.Context, s Script, output io.Writer) error {
	var stderr tail
	p, err := c.start(ctx, &stderr)
	if err != nil {
		return err
	}
	defer p.Close()

	marker := newMarker()
	results := make(chan error, 2)
	go func() {
		var input io.Reader = strings.NewReader(becomeRoot + deadlineStage(s.Timeout) + scriptStage(marker, s.Text, s.Args))
		if s.Stdin != nil {
			input = io.MultiReader(input, s.Stdin)
		}
		if err := feed(p.stdin, input); err != nil {
			results <- fmt.Errorf("reading the script's input: %w", err)
			return
		}
		_ = p.stdin.Close()
	}()
	go func() {
		stdout := &afterMarker{marker: []byte(marker), script: output}
		if _, err := io.Copy(stdout, p.stdout); err != nil {
			results <- err
			return
		}
		status, err := p.wait()
		if err == nil && !stdout.found {
			err = c.noRoot(status, stderr.String())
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
func (c *Conn) noRoot(status int, stderr string) error {
	if status > 128 {
		return c.endpoint.errorf(Unreachable, "the login was killed (exit status %d) before the script began", status)
	}
	remedy := "log in as root, or allow this user to run /bin/sh with sudo or doas and no password"
	if strings.Contains(stderr, "must have a tty") {
		remedy = "set !requiretty for this user in sudoers"
	}
	if stderr == "" {
		stderr = fmt.Sprintf("the login ended with status %d, as under a nologin shell or a forced command", status)
	}
	return c.endpoint.errorf(NoRoot, "cannot run commands as root: %s; %s", stderr, remedy)
}

// named makes sure that err names the host.
func (c *Conn) named(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	return fmt.Errorf("%s: %w", c.endpoint, err)
}
