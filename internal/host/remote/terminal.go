package remote

import (
	"bufio"
	"context"
	_ "embed" // for the shell script
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed terminal.sh
var terminalScript string

var errNoTerminal = errors.New("sudo requires a terminal, and the host gives none; " +
	"set PermitTTY in sshd_config and drop no-pty from authorized_keys, or set !requiretty for this user in sudoers")

// startAtTerminal is start for a sudo with requiretty. The process ends by itself after its life.
//
// A terminal merges two streams, has no end of input, and alters bytes. So no data goes through it: one session
// has the terminal and runs the command, and a second, plain one only lends its streams.
func (c *Conn) startAtTerminal(ctx context.Context, life time.Duration, stderr io.Writer) (*process, error) {
	streams, err := c.start(ctx, stderr)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, streams.end)
	defer stop()
	p, err := await(ctx, func() (*process, error) { return c.attachTerminal(ctx, streams, life) })
	if err != nil {
		_ = streams.Close()
	}
	return p, err
}

func (c *Conn) attachTerminal(ctx context.Context, streams *process, life time.Duration) (*process, error) {
	marker, output := newMarker(), bufio.NewReader(streams.stdout)
	_, _ = io.WriteString(streams.stdin, lendingStage(marker, life))
	if err := skipPast(output, marker); err != nil {
		return nil, err
	}
	pid, err := output.ReadString('\n')
	if err != nil {
		return nil, c.lost(fmt.Errorf("a session ended early: %w", err))
	}

	// Two scripts that each hold one of two sessions must not wait for a second.
	release, screen := func() {}, new(tail)
	terminal, err := c.tryStart(ctx, screen, true)
	if errors.Is(err, errNoSession) {
		terminal, release, err = c.startAside(ctx, screen, true)
	}
	if errors.Is(err, errNoTerminal) {
		return nil, c.endpoint.errorf(NoRoot, "cannot run commands as root: %w", err)
	}
	if err != nil {
		return nil, err
	}
	args := []string{strings.TrimSpace(pid), loginCommand}
	_, _ = io.WriteString(terminal.stdin, scriptStage(marker, terminalScript, args))

	wait := sync.OnceValues(func() (int, error) {
		defer release()
		_, _ = io.Copy(screen, terminal.stdout)
		status, err := terminal.wait()
		streams.signal(syscall.SIGTERM) // in case the script could not
		if err == nil {
			_, err = streams.wait()
		}
		return status, err
	})
	go func() { _, _ = wait() }()
	return &process{
		stdin: streams.stdin, stdout: output, wait: wait, signal: terminal.signal,
		screen: func() string { return strings.TrimSpace(strings.ReplaceAll(screen.after(marker), marker, "")) },
		end:    func() { terminal.end(); streams.end() },
	}, nil
}
