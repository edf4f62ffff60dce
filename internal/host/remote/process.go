package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"
)

// process is loginCommand, running on a host.
type process struct {
	stdin  io.WriteCloser
	stdout io.Reader
	// wait returns the exit status, as often as it is asked. It may block until stdout is drained.
	wait func() (int, error)
	// signal and end block while a link is frozen. end stops the process if it still runs.
	signal func(syscall.Signal)
	end    func()
	// screen returns what its terminal shows. It is nil if there is none.
	screen func() string
}

// complaint returns why the process ended early: what it said on standard error, or else on its terminal.
func (p *process) complaint(stderr string) string {
	if stderr == "" && p.screen != nil {
		return p.screen()
	}
	return stderr
}

func (p *process) Close() error {
	go p.end()
	return nil
}

var errNoSession = errors.New("sshd allows no further session; raise MaxSessions in sshd_config")

// start starts a process. While sshd's MaxSessions is reached, it waits.
func (c *Conn) start(ctx context.Context, stderr io.Writer) (*process, error) {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		p, err := c.tryStart(ctx, stderr, false)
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

// tryStart starts a process. At a terminal, its standard error goes to its output.
func (c *Conn) tryStart(ctx context.Context, stderr io.Writer, terminal bool) (*process, error) {
	return await(ctx, func() (*process, error) {
		if c.endpoint.Local {
			return startLocal(stderr, terminal)
		}
		return c.startSession(stderr, terminal)
	})
}

func (c *Conn) startSession(stderr io.Writer, terminal bool) (*process, error) {
	session, err := c.client.NewSession()
	c.nowServing()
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
	if terminal {
		if err := session.RequestPty("dumb", 24, 80, ssh.TerminalModes{ssh.ECHO: 0}); err != nil {
			_ = session.Close()
			if err = c.broken(err); c.ctx.Err() != nil {
				return nil, err
			}
			return nil, errNoTerminal
		}
	}
	asked := time.Now()
	if err := session.Start(loginCommand); err != nil {
		_ = session.Close()
		return nil, c.lost(err)
	}
	c.pace.sawRoundTrip(time.Since(asked))
	c.hadSession.Store(true)
	signal := func(signal syscall.Signal) {
		_ = session.Signal(map[syscall.Signal]ssh.Signal{syscall.SIGTERM: ssh.SIGTERM, syscall.SIGKILL: ssh.SIGKILL}[signal])
	}
	return &process{
		stdin:  stdin,
		stdout: stdout,
		wait: sync.OnceValues(func() (int, error) {
			err := session.Wait()
			if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
				return exit.ExitStatus(), nil
			}
			if err != nil {
				return 0, c.broken(err)
			}
			return 0, nil
		}),
		signal: signal,
		end: func() {
			signal(syscall.SIGTERM)
			_ = session.Close()
		},
	}, nil
}

func startLocal(stderr io.Writer, terminal bool) (p *process, err error) {
	cmd := exec.Command("/bin/sh", "-c", loginCommand)
	// Away from the operator's terminal, as under sshd, Ctrl-C does not cut a script short.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	var stdin io.WriteCloser
	var stdout io.ReadCloser
	exited, endOutput := make(chan struct{}), func() error { return nil }
	if terminal {
		var master *os.File
		master, err = pty.Start(cmd)
		stdin, stdout = master, master
	} else {
		reader, writer := io.Pipe()
		stdout, endOutput, cmd.Stdout, cmd.Stderr = reader, writer.Close, writer, stderr
		if stdin, err = cmd.StdinPipe(); err == nil {
			err = cmd.Start()
		}
	}
	if err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the status is read below
		close(exited)
		_ = endOutput()
	}()
	signal := func(signal syscall.Signal) {
		select {
		case <-exited:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, signal) // its group, as sshd does
		}
	}
	return &process{
		stdin:  stdin,
		stdout: stdout,
		wait: func() (int, error) {
			<-exited
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		},
		signal: signal,
		end: func() {
			signal(syscall.SIGTERM)
			_ = stdout.Close()
		},
	}, nil
}
