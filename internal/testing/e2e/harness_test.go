//go:build lab

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

// full is true under `make test-full`.
var full = os.Getenv("UNSEAT_TEST_FULL") != ""

// slow keeps a test out of `make test`, which has to fit into CI on two cores.
func slow(t *testing.T) {
	t.Helper()
	if !full {
		t.Skip("this is one of the long cases: run make test-full")
	}
}

// scene is a lab, and a test that acts in it.
type scene struct {
	*lab.Lab
	t testing.TB
}

// newScene starts a lab for a test that runs beside others.
func newScene(t *testing.T, spec lab.Spec) scene {
	t.Helper()
	t.Parallel()
	return scene{lab.New(t, spec), t}
}

// run runs a subtest in the same lab.
func (s scene) run(name string, test func(scene)) {
	s.t.Helper()
	if !s.t.(*testing.T).Run(name, func(t *testing.T) { test(scene{s.Lab, t}) }) {
		s.t.FailNow() // the lab is not as the next subtest expects it
	}
}

func (s scene) must(err error) {
	s.t.Helper()
	lab.Must(s.t, err)
}

// id returns the ID of a host's latest member.
func (s scene) id(host string) raft.ID { return raft.ID(s.Host(host).MemberID()) }

// sh runs a command on a host.
func (s scene) sh(host, command string) string {
	s.t.Helper()
	output, err := s.Host(host).Run(command)
	s.must(err)
	return output
}

// hold catches the next service command on a host that has these words.
func (s scene) hold(host, words string) *lab.Hold {
	s.t.Helper()
	hold, err := s.Host(host).Hold(words)
	s.must(err)
	return hold
}

// inventoryOf writes an inventory of just these hosts.
func (s scene) inventoryOf(hosts ...string) string {
	s.t.Helper()
	var entries []lab.Entry
	for _, name := range hosts {
		entries = append(entries, s.Host(name).Entry())
	}
	path, err := s.WriteInventory(entries...)
	s.must(err)
	return path
}

// start starts unseat with -o json, and with the lab's inventory unless the arguments name a cluster.
func (s scene) start(args ...string) *process {
	s.t.Helper()
	if !slices.ContainsFunc(args, func(arg string) bool { return arg == "-c" || arg == "--cluster" }) {
		args = append(slices.Clone(args), "-c", s.Inventory())
	}
	return s.launch(args...)
}

// launch starts unseat with -o json, and with no inventory of its own accord.
func (s scene) launch(args ...string) *process {
	s.t.Helper()
	return s.piped(append(slices.Clone(args), "-o", "json")...)
}

// piped starts unseat with just these arguments, and no terminal.
func (s scene) piped(args ...string) *process {
	s.t.Helper()
	return startPiped(s.t, s.Command("unseat", args...))
}

// unseat runs unseat to its end.
func (s scene) unseat(args ...string) ending {
	s.t.Helper()
	return s.start(args...).wait()
}

// remove runs `unseat remove --yes`.
func (s scene) remove(args ...string) ending {
	s.t.Helper()
	return s.unseat(slices.Concat([]string{"remove", "--yes"}, args)...)
}

// follow runs the last command that a refusal suggests, with --yes if it is a removal.
func (s scene) follow(refusal *op.Refusal) ending {
	s.t.Helper()
	_, command, found := strings.Cut(refusal.Next[strings.LastIndex(refusal.Next, "\n")+1:], "unseat ")
	if !found {
		s.t.Fatalf("the refusal suggests no command: %s", refusal.Next)
	}
	args := strings.Fields(command)
	if args[0] == "remove" {
		args = append(args, "--yes")
	}
	return s.unseat(args...)
}

func (s scene) wantText(text string, mentions ...string) {
	s.t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			s.t.Fatalf("%q is missing from:\n%.6000s", mention, text)
		}
	}
}
