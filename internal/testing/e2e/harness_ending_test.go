//go:build lab

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

// wait returns how a run with -o json ends.
func (p *process) wait() ending {
	p.t.Helper()
	return p.waitFor(2 * lab.Patience)
}

func (p *process) waitFor(longest time.Duration) ending {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(longest):
		p.t.Fatalf("%v hangs:\n%s", p.cmd.Args, &p.stderr)
	}
	e := ending{t: p.t, status: p.cmd.ProcessState.ExitCode(), stdout: p.stdout.String()}
	e.transcript = fmt.Sprintf("$ %s\n%s%s(exit status %d)", strings.Join(p.cmd.Args, " "), &p.stderr, e.stdout, e.status)
	if err := json.Unmarshal([]byte(e.stdout), &e.Result); err != nil {
		if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); !otherShape {
			p.t.Fatalf("standard output is not one JSON document: %v\n%s", err, e.transcript)
		}
	}
	return e
}

// ending is how a run of unseat ended.
type ending struct {
	op.Result
	t          testing.TB
	status     int
	stdout     string
	transcript string
}

// succeeded checks for exit status 0.
func (e ending) succeeded() ending {
	e.t.Helper()
	if e.status != 0 || e.Refusal != nil {
		e.t.Fatalf("want success\n%s", e.transcript)
	}
	return e
}

// is checks for a successful outcome about one member.
func (e ending) is(outcome op.Outcome, member raft.ID) ending {
	e.t.Helper()
	if e.succeeded(); e.Outcome != outcome || e.MemberID != member {
		e.t.Fatalf("want %s of member %q\n%s", outcome, member, e.transcript)
	}
	return e
}

// refused checks the refusal's code and exit status, and that it mentions each of mentions.
func (e ending) refused(code codes.Code, mentions ...string) *op.Refusal {
	e.t.Helper()
	if e.Refusal == nil || e.Refusal.Code != code || e.status != explain.ExitStatus(code) {
		e.t.Fatalf("want refusal %s with exit status %d\n%s", code, explain.ExitStatus(code), e.transcript)
	}
	text := strings.Join(slices.Concat([]string{e.Refusal.Message, e.Refusal.Next}, e.Refusal.Evidence), "\n")
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			e.t.Fatalf("the refusal does not mention %q\n%s", mention, e.transcript)
		}
	}
	return e.Refusal
}

// says checks that the output has each of texts.
func (e ending) says(texts ...string) ending {
	e.t.Helper()
	for _, text := range texts {
		if !strings.Contains(e.stdout, text) {
			e.t.Fatalf("the output lacks %q\n%s", text, e.transcript)
		}
	}
	return e
}
