//go:build lab

package e2e

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// adviceCase brings a refusal about, and follows its next step. It returns how the last command ended.
type adviceCase struct {
	code   codes.Code
	follow func(operator) ending
}

// adviceStory is cases that share a lab. Between them, hosts that were removed join again.
type adviceStory struct {
	name string
	spec lab.Spec
	// slow stories run only under `make test-full`.
	slow  bool
	cases []adviceCase
}

func TestAdviceLeadsToTheGoal(t *testing.T) {
	t.Parallel()
	for _, story := range adviceStories() {
		t.Run(story.name, func(t *testing.T) {
			if story.slow {
				slow(t)
			}
			s := newScene(t, story.spec)
			for _, each := range story.cases {
				s.run(string(each.code), func(s scene) {
					s.rejoinAll()
					var met []codes.Code
					each.follow(operator{s, &met}).succeeded()
					if len(met) == 0 || met[0] != each.code {
						s.t.Fatalf("the case met %v, and is about %s", met, each.code)
					}
				})
			}
		})
	}
}

func TestEveryRefusalCodeHasItsAdviceFollowed(t *testing.T) {
	followed := map[string]bool{}
	for _, story := range adviceStories() {
		for _, each := range story.cases {
			followed[string(each.code)] = true
		}
	}
	source, err := parser.ParseFile(token.NewFileSet(), "../../model/codes/codes.go", nil, 0)
	lab.Must(t, err)
	ast.Inspect(source, func(node ast.Node) bool {
		if constant, is := node.(*ast.ValueSpec); is && !followed[constant.Names[0].Name] {
			t.Errorf("no case in adviceStories follows the advice of %s", constant.Names[0].Name)
		}
		return true
	})
}

// operator does what refusals say, and nothing else. It notes their codes.
type operator struct {
	scene
	met *[]codes.Code
}

// advice is a refusal that an operator has read.
type advice struct {
	operator
	*op.Refusal
	args []string
}

// meets runs unseat, which must refuse. With -v it shows how long that took.
func (o operator) meets(code codes.Code, args ...string) advice {
	o.t.Helper()
	began := time.Now()
	ended := o.types(args...)
	o.t.Logf("%s came after %s", code, time.Since(began).Round(10*time.Millisecond))
	return o.reads(ended, code, args...)
}

// reads takes the advice of a command that has ended.
func (o operator) reads(ended ending, code codes.Code, args ...string) advice {
	o.t.Helper()
	refusal := ended.refused(code)
	if slices.Contains(*o.met, code) {
		o.t.Fatalf("the advice goes in a circle, through %v:\n%s", *o.met, ended.transcript)
	}
	*o.met = append(*o.met, code)
	return advice{o, refusal, args}
}

// types runs unseat, and consents to a removal.
func (o operator) types(args ...string) ending {
	o.t.Helper()
	if args[0] == "remove" && !slices.Contains(args, "--yes") {
		args = append(slices.Clone(args), "--yes")
	}
	if slices.Contains(args, "--kubeconfig") {
		return o.launch(args...).wait()
	}
	return o.unseat(args...)
}

// says does a thing, provided that the advice has these words for it.
func (a advice) says(words string, do func()) advice {
	a.t.Helper()
	a.wantText(a.Next, words)
	do()
	return a
}

// again runs the same command, provided that the advice says to.
func (a advice) again() ending {
	a.t.Helper()
	if !regexp.MustCompile(`(same command|run it|start the run) again`).MatchString(a.Next) {
		a.t.Fatalf("the advice does not say to run the command again: %s", a.Next)
	}
	return a.types(a.args...)
}

// corrected runs another command, provided that the advice has these words for the difference.
func (a advice) corrected(words string, args ...string) ending {
	a.t.Helper()
	a.wantText(a.Next, words)
	return a.types(args...)
}

// command returns the arguments of the first printed unseat command that has these words.
func (a advice) command(words string) []string {
	a.t.Helper()
	for line := range strings.Lines(a.Next) {
		if command, found := strings.CutPrefix(line, "unseat "); found && strings.Contains(command, words) {
			return strings.Fields(command)
		}
	}
	a.t.Fatalf("the advice has no command with %q: %s", words, a.Next)
	return nil
}

// pasted runs that command.
func (a advice) pasted(words string) ending {
	a.t.Helper()
	return a.types(a.command(words)...)
}
