//go:build real

package realhost_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/lab"
	"github.com/unseat/unseat/internal/realhost"
)

// process is a run of unseat with -o json.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	done           chan struct{}
}

func (c cluster) start(args ...string) *process {
	c.t.Helper()
	return c.startBinary(cmp.Or(unseatBinary, "unseat"), args...)
}

func (c cluster) startBinary(binary string, args ...string) *process {
	c.t.Helper()
	p := &process{t: c.t, done: make(chan struct{})}
	p.cmd = c.Command(binary, append(args, "-c", c.Inventory(), "-o", "json")...)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	c.must(p.cmd.Start())
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the tests look at the exit status
	}()
	c.t.Cleanup(p.kill)
	return p
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.done
}

func (p *process) String() string {
	return fmt.Sprintf("$ %s\n%s%s(%s)", strings.Join(p.cmd.Args, " "), &p.stderr, &p.stdout, p.cmd.ProcessState)
}

// result is the little that these tests read of unseat's output, so that they can run any release.
type result struct {
	*process `json:"-"`
	Outcome  string
	Plan     json.RawMessage
	Findings json.RawMessage
	Refusal  *struct {
		Code, Message, Next string
		Evidence            []string
	}
}

func (p *process) wait() result {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(2 * lab.Patience):
		p.kill()
		p.t.Fatalf("unseat hangs\n%s", p)
	}
	r := result{process: p}
	if err := json.Unmarshal(p.stdout.Bytes(), &r); err != nil {
		p.t.Fatalf("standard output is not one JSON document: %v\n%s", err, p)
	}
	// A later check that fails needs the steps to be understood.
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("$ %s\n%s", strings.Join(p.cmd.Args, " "), &p.stderr)
		}
	})
	return r
}

func (c cluster) unseat(args ...string) result {
	c.t.Helper()
	return c.start(args...).wait()
}

func removal(target *realhost.Host, flags ...string) []string {
	return append([]string{"remove", target.Address(), "--yes"}, flags...)
}

func (c cluster) remove(target *realhost.Host, flags ...string) result {
	c.t.Helper()
	return c.unseat(removal(target, flags...)...)
}

func (r result) succeeded() result {
	r.t.Helper()
	if !r.cmd.ProcessState.Success() {
		r.t.Fatalf("want exit status 0\n%s", r.process)
	}
	return r
}

func (r result) removed() result {
	r.t.Helper()
	if r.succeeded().Outcome != "Removed" {
		r.t.Fatalf("want the outcome Removed\n%s", r.process)
	}
	return r
}

// refused checks the refusal's code, and that it mentions each of mentions.
func (r result) refused(code string, mentions ...string) result {
	r.t.Helper()
	if r.Refusal == nil || r.Refusal.Code != code || r.cmd.ProcessState.Success() {
		r.t.Fatalf("want the refusal %s\n%s", code, r.process)
	}
	for _, mention := range mentions {
		if !strings.Contains(fmt.Sprint(*r.Refusal), mention) {
			r.t.Fatalf("the refusal does not mention %q\n%s", mention, r.process)
		}
	}
	return r
}

// killDuringStop starts a removal, and kills unseat while systemd stops the target's service.
// The stop then runs to its end on the host.
func (c cluster) killDuringStop(target *realhost.Host) {
	c.t.Helper()
	c.on(target, "touch /run/hold")
	removeHold := c.dropIn(target, `ExecStopPost=/bin/sh -c 'touch /run/held; while [ -e /run/hold ]; do sleep 0.1; done'`)
	p := c.start(removal(target)...)
	c.must(lab.Await("the stop to begin", p.orEnded(func() error {
		_, err := target.Run("rm /run/held")
		return err
	})))
	p.kill()
	if p.cmd.ProcessState.Exited() {
		c.t.Fatalf("unseat ended before it had stopped the host\n%s", p)
	}
	c.on(target, "rm /run/hold")
	c.awaitOn(target, "! pgrep -x etcd")
	removeHold()
}

// orEnded makes a check that also passes once the process has ended.
func (p *process) orEnded(check func() error) func(context.Context) error {
	return func(context.Context) error {
		select {
		case <-p.done:
			return nil
		default:
			return check()
		}
	}
}
