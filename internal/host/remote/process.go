package remote

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"
)

// process is loginCommand, running on a host.
type process struct {
	stdin  io.WriteCloser
	stdout io.Reader
	// wait returns the exit status. Call it once stdout is drained.
	wait func() (int, error)
	// end stops the process if it still runs. It blocks while a link is frozen.
	end func()
}

func (p *process) Close() error {
	go p.end()
	return nil
}

var errNoSession = errors.New("sshd allows no further session; raise MaxSessions in sshd_config")

// start starts a process. While sshd's MaxSessions is reached, it waits.
func (c *Conn) start(ctx context.Context, stderr io.Writer) (*process, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		p, err := c.tryStart(ctx, stderr)
		if !errors.Is(err, errNoSession) {
			return p, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, c.endpoint.errorf(Unreachable, "%w (%w)", err, context.Cause(ctx))
		}
	}
}

func (c *Conn) tryStart(ctx context.Context, stderr io.Writer) (*process, error) {
	return await(ctx, func() (*process, error) {
		if c.endpoint.Local {
			return startLocal(stderr)
		}
		return c.startSession(stderr)
	})
}

func (c *Conn) startSession(stderr io.Writer) (*process, error) {
	session, err := c.client.NewSession()
	if _, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		return nil, errNoSession
	}
	if err != nil {
		return nil, c.broken(err)
	}
	// The pipes fail only if asked for twice, or after the start.
	stdin, _ := session.StdinPipe()
	stdout, _ := session.StdoutPipe()
	session.Stderr = stderr
	if err := session.Start(loginCommand); err != nil {
		_ = session.Close()
		return nil, c.lost(err)
	}
	c.hadSession.Store(true)
	return &process{
		stdin:  stdin,
		stdout: stdout,
		wait: func() (int, error) {
			err := session.Wait()
			if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
				return exit.ExitStatus(), nil
			}
			if err != nil {
				return 0, c.broken(err)
			}
			return 0, nil
		},
		end: func() {
			_ = session.Signal(ssh.SIGTERM)
			_ = session.Close()
		},
	}, nil
}

func startLocal(stderr io.Writer) (*process, error) {
	cmd := exec.Command("/bin/sh", "-c", loginCommand)
	// With no terminal, as under sshd, Ctrl-C does not cut a script short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, output := io.Pipe()
	cmd.Stdout, cmd.Stderr = output, stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the status is read below
		_ = output.Close()
	}()
	return &process{
		stdin:  stdin,
		stdout: stdout,
		wait: func() (int, error) {
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		},
		end: func() {
			_ = cmd.Process.Signal(syscall.SIGTERM)
			_ = stdout.Close()
		},
	}, nil
}
