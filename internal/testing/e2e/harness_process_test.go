//go:build lab

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/unseat/unseat/internal/testing/lab"
)

// process is a program whose output can be watched while it runs.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lab.Output
	terminal       *os.File
	done           chan struct{}
}

// startPiped starts a program on pipes, with no terminal.
func startPiped(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	lab.Must(t, cmd.Start())
	return p.watch(func() {})
}

// startDaemon runs a program until the test ends, and shows the end of its output if that fails.
func startDaemon(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	p := startPiped(t, cmd)
	t.Cleanup(func() {
		if log := p.output(); t.Failed() {
			t.Logf("%s:\n%s", cmd.Args[0], log[max(len(log)-3000, 0):])
		}
	})
	return p
}

// startAtTerminal starts a program at a terminal, all of whose output counts as stdout.
func startAtTerminal(t testing.TB, cmd *exec.Cmd) *process {
	t.Helper()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	lab.Must(t, err)
	p := &process{t: t, cmd: cmd, terminal: terminal}
	return p.watch(func() {
		defer terminal.Close()
		_, _ = io.Copy(&p.stdout, terminal) // it ends with EIO
	})
}

func (p *process) watch(read func()) *process {
	p.done = make(chan struct{})
	go func() {
		defer close(p.done)
		read()
		_ = p.cmd.Wait() // the tests look at the exit status
	}()
	p.t.Cleanup(p.kill)
	return p
}

func (p *process) signal(signal os.Signal) *process {
	p.t.Helper()
	lab.Must(p.t, p.cmd.Process.Signal(signal))
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.done
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) output() string { return p.stdout.String() + p.stderr.String() }

func (p *process) String() string { return strings.Join(p.cmd.Args, " ") + "\n" + p.output() }

// until waits for a condition, which must come true before the process ends.
func (p *process) until(what string, happened func() bool) *process {
	p.t.Helper()
	err := lab.Await(what, func(context.Context) error {
		if !p.ended() && !happened() {
			return io.ErrNoProgress
		}
		return nil
	})
	if err != nil || !happened() {
		p.t.Fatalf("waited in vain for %s: %s", what, p)
	}
	return p
}

// says waits for each text to be in the output.
func (p *process) says(texts ...string) *process {
	p.t.Helper()
	for _, text := range texts {
		p.until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(p.output(), text) })
	}
	return p
}

// awaitText waits for a text on stderr, where progress and logs go.
func (p *process) awaitText(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(p.stderr.String(), text) })
}

func (p *process) types(keys string) *process {
	p.t.Helper()
	_, err := p.terminal.WriteString(keys)
	lab.Must(p.t, err)
	return p
}

func (p *process) exits(status int) *process {
	p.t.Helper()
	if got := p.until("its end", p.ended).cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("exit status %d, want %d: %s", got, status, p)
	}
	return p
}

// cliDocument decodes stdout, which must be one JSON document and nothing else.
func cliDocument[T any](p *process) (document T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &document); err != nil {
		p.t.Fatalf("stdout is not one document: %v: %s", err, p)
	}
	return document
}
