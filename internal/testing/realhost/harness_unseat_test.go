//go:build real

package realhost_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/realhost"
)

// process is a run of unseat with -o json.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr lab.Output
	done   chan struct{}
}

func (c cluster) start(args ...string) *process {
	c.t.Helper()
	return c.startBinary(unseatBinary, args...)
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

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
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
	Findings json.RawMessage

	FollowUps      []string
	InventoryPatch string

	Refusal *struct {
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
	return r.is("Removed")
}

func (r result) is(outcome string) result {
	r.t.Helper()
	if r.succeeded().Outcome != outcome {
		r.t.Fatalf("want the outcome %s\n%s", outcome, r.process)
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

func (r result) says(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.stdout.String(), text) {
			r.t.Fatalf("the output lacks %q\n%s", text, r.process)
		}
	}
	return r
}

// follow runs the command in an advice that has this flag.
func (c cluster) follow(advice, flag string) result {
	c.t.Helper()
	command := regexp.MustCompile(`(?m)unseat ((?:remove|join) .*` + flag + `.*)$`).FindStringSubmatch(advice)
	if command == nil {
		c.t.Fatalf("there is no command with %s in:\n%s", flag, advice)
	}
	printed, _, _ := strings.Cut(command[1], " -c ") // the inventory is added again
	_, rest, _ := strings.Cut(command[1], c.Inventory())
	return c.unseat(strings.Fields(printed + rest + " --yes")...)
}

// repair runs the kubectl commands of a refusal's next step, as the operator.
func (c cluster) repair(r result) {
	c.t.Helper()
	var commands []string
	for line := range strings.Lines(r.Refusal.Next) {
		if strings.HasPrefix(line, "kubectl ") {
			commands = append(commands, line)
		}
	}
	if len(commands) == 0 {
		c.t.Fatalf("the refusal gives no kubectl command\n%s", r.process)
	}
	printed, err := c.Command("bash", "-eo", "pipefail", "-c", strings.Join(commands, "")).CombinedOutput()
	if err != nil {
		c.t.Fatalf("the repair fails: %v: %s\n%s", err, printed, r.process)
	}
}
