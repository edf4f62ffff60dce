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

	"github.com/unseat/unseat/internal/lab"
)

// cliProcess is an unseat whose output can be watched while it runs.
type cliProcess struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	terminal       *os.File
	exited         chan struct{}
}

// cliStart starts unseat on pipes, with no terminal.
func cliStart(t testing.TB, cmd *exec.Cmd) *cliProcess {
	t.Helper()
	p := &cliProcess{t: t, cmd: cmd}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	lab.Must(t, cmd.Start())
	return p.watch(func() {})
}

// cliAtTerminal starts unseat at a terminal, all of whose output counts as stdout.
func cliAtTerminal(t testing.TB, cmd *exec.Cmd) *cliProcess {
	t.Helper()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 120})
	lab.Must(t, err)
	p := &cliProcess{t: t, cmd: cmd, terminal: terminal}
	return p.watch(func() {
		defer terminal.Close()
		_, _ = io.Copy(&p.stdout, terminal) // it ends with EIO
	})
}

func (p *cliProcess) watch(read func()) *cliProcess {
	p.exited = make(chan struct{})
	go func() {
		defer close(p.exited)
		read()
		_ = p.cmd.Wait() // the tests look at the exit status
	}()
	p.t.Cleanup(p.kill)
	return p
}

func (p *cliProcess) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

func (p *cliProcess) ended() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *cliProcess) output() string { return p.stdout.String() + p.stderr.String() }

func (p *cliProcess) String() string { return strings.Join(p.cmd.Args, " ") + "\n" + p.output() }

// until waits for a condition, which must come true before the process ends.
func (p *cliProcess) until(what string, happened func() bool) *cliProcess {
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
func (p *cliProcess) says(texts ...string) *cliProcess {
	p.t.Helper()
	for _, text := range texts {
		p.until(fmt.Sprintf("%q", text), func() bool { return strings.Contains(p.output(), text) })
	}
	return p
}

func (p *cliProcess) types(keys string) *cliProcess {
	p.t.Helper()
	_, err := p.terminal.WriteString(keys)
	lab.Must(p.t, err)
	return p
}

func (p *cliProcess) exits(status int) *cliProcess {
	p.t.Helper()
	if got := p.until("its end", p.ended).cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("exit status %d, want %d: %s", got, status, p)
	}
	return p
}

// cliDocument decodes stdout, which must be one JSON document and nothing else.
func cliDocument[T any](p *cliProcess) (document T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &document); err != nil {
		p.t.Fatalf("stdout is not one document: %v: %s", err, p)
	}
	return document
}
